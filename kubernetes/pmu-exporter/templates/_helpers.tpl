{{- define "pmu-exporter.name" -}}
{{- if contains .Chart.Name .Release.Name }}{{ .Release.Name }}
{{- else }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}
{{- end }}

{{- define "pmu-exporter.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes a list of the root context and further labels. */}}
{{- define "pmu-exporter.labels" -}}
{{- $root := first . }}
{{- $own := include "pmu-exporter.selector" $root | fromYaml }}
{{- $_ := set $own "app.kubernetes.io/version" $root.Chart.AppVersion }}
{{- merge $own (last . | default dict) | toYaml }}
{{- end }}

{{/* The ConfigMap's data. */}}
{{- define "pmu-exporter.config" -}}
{{- $owners := dict "listen" "port" "tls" "tls.secretName" "bearer_token_file" "bearerToken.secretName" }}
{{- $config := .Values.config | default dict | deepCopy }}
{{- range $key, $value := $owners }}
{{- if hasKey $config $key }}
{{- fail (printf "the pod's spec depends on config.%s; remove it, and set %s" $key $value) }}
{{- end }}
{{- end }}

{{- $folder := "/etc/pmu_exporter-secrets/" }}
{{- if .Values.tls.secretName }}
{{- $_ := set $config "tls" (dict "cert_file" (print $folder "tls.crt") "key_file" (print $folder "tls.key")) }}
{{- if .Values.tls.clientCASecretName }}
{{- $_ := set $config.tls "client_ca_file" (print $folder "client-ca.crt") }}
{{- end }}
{{- else if .Values.tls.clientCASecretName }}
{{- fail "tls.clientCASecretName needs HTTPS; set tls.secretName too" }}
{{- end }}
{{- if .Values.bearerToken.secretName }}
{{- $_ := set $config "bearer_token_file" (print $folder "token") }}
{{- end }}

{{- $text := print (toPrettyJson $config) "\n" }}
{{- if .Values.example }}
{{- $example := printf "conf/examples/%s.json" .Values.example | .Files.Get }}
{{- if not $example }}
{{- $names := list }}
{{- range $path, $_ := .Files.Glob "conf/examples/*.json" }}
{{- $names = append $names (base $path | trimSuffix ".json") }}
{{- end }}
{{- fail (printf "there is no example '%s'; set example to one of %s, or to \"\"" .Values.example (join ", " $names)) }}
{{- end }}
{{- dict "config.json" $example "values.json" $text | toYaml }}
{{- else }}
{{- dict "config.json" $text | toYaml }}
{{- end }}
{{- end }}

{{/* Takes a list of the root context and a path. The kubelet has no client certificate to show. */}}
{{- define "pmu-exporter.probe" -}}
{{- $tls := (first .).Values.tls }}
{{- if $tls.clientCASecretName -}}
tcpSocket:
  port: metrics
{{- else -}}
httpGet:
  port: metrics
  path: {{ last . }}
  scheme: {{ if $tls.secretName }}HTTPS{{ else }}HTTP{{ end }}
{{- end }}
timeoutSeconds: 5
{{- end }}
