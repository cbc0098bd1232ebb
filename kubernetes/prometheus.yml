# Finds the DaemonSet without the Prometheus Operator. Copy the job into a Prometheus that may list
# and watch pods, and give it the files conf/prometheus/rules.yml and alerts.yml.
scrape_configs:
  # PmuExporterDown and the fleet dashboard find the exporters by this name.
  - job_name: pmu_exporter
    scrape_interval: 30s
    kubernetes_sd_configs:
      - role: pod
        selectors:
          - role: pod
            label: app.kubernetes.io/name=pmu-exporter
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: metrics
        action: keep
      # The series are the node's, and must go on when the exporter's pod is replaced.
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: instance
