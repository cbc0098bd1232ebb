{{- if .Values.podMonitor.enabled }}
{{- if and .Values.tls.secretName (not .Values.podMonitor.tlsConfig) }}
{{- fail "with tls.secretName, Prometheus must know whom to trust; set ca and serverName in podMonitor.tlsConfig" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "pmu-exporter.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pmu-exporter.labels" (list . .Values.podMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "pmu-exporter.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.podMonitor.interval }}
      {{- if .Values.tls.secretName }}
      scheme: https
      tlsConfig:
        {{- toYaml .Values.podMonitor.tlsConfig | nindent 8 }}
      {{- end }}
      {{- with .Values.bearerToken.secretName }}
      authorization:
        credentials:
          name: {{ quote . }}
          key: {{ quote $.Values.bearerToken.key }}
      {{- end }}
      relabelings:
        # PmuExporterDown and the fleet dashboard find the exporters by this name.
        - {action: replace, targetLabel: job, replacement: pmu_exporter}
        # The series are the node's, and must go on when the exporter's pod is replaced.
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name]}
        - {action: labeldrop, regex: pod|container|endpoint}
        {{- with .Values.podMonitor.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.podMonitor.metricRelabelings }}
      metricRelabelings:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
