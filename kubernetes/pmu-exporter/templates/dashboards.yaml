{{- if .Values.dashboards.enabled }}
{{- range $path, $text := .Files.Glob "conf/grafana/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "pmu-exporter.name" $ }}-dashboard-{{ base $path | trimPrefix "pmu-" | trimSuffix ".json" }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "pmu-exporter.labels" (list $ $.Values.dashboards.labels) | nindent 4 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* Without white space, since `kubectl apply` repeats it in an annotation of 256 KiB at most. */}}
  {{- dict (base $path) (toString $text | mustFromJson | toRawJson) | toYaml | nindent 2 }}
{{- end }}
{{- end }}
