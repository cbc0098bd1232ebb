apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "pmu-exporter.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pmu-exporter.labels" (list . nil) | nindent 4 }}
data:
  {{- include "pmu-exporter.config" . | nindent 2 }}
