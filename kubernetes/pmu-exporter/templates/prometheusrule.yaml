{{- if .Values.prometheusRule.enabled }}
{{- $groups := list }}
{{- range list "rules" "alerts" }}
{{- $file := printf "conf/prometheus/%s.yml" . | $.Files.Get | fromYaml }}
{{- $groups = concat $groups (required "the chart's link conf leads to no rules; use the whole checkout, or `helm package`" $file.groups) }}
{{- end }}
{{- with $url := .Values.prometheusRule.runbookUrl }}
{{- range $groups }}
{{- range .rules }}
{{- with .annotations }}
{{- $_ := set . "runbook_url" (print $url (regexFind "#.*" .runbook_url)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "pmu-exporter.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pmu-exporter.labels" (list . .Values.prometheusRule.labels) | nindent 4 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
