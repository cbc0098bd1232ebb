apiVersion: v2
name: pmu-exporter
description: Prometheus exporter for hardware counters, which tells which pods read remote memory
type: application
# scripts/manifests copies these two from meson.build.
version: 2.0.0
appVersion: 2.0.0
keywords: [prometheus, exporter, numa, perf]
