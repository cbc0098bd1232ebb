{{- $hasSecrets := or .Values.tls.secretName .Values.bearerToken.secretName -}}
{{- $checksum := dict "checksum/config" (include "pmu-exporter.config" . | sha256sum) -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "pmu-exporter.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pmu-exporter.labels" (list . nil) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "pmu-exporter.selector" . | nindent 6 }}
  {{- with .Values.updateStrategy }}
  updateStrategy:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  template:
    metadata:
      labels:
        {{- include "pmu-exporter.labels" (list . .Values.podLabels) | nindent 8 }}
      annotations:
        {{- merge $checksum (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "affinity" "tolerations" }}
      {{- if get $.Values $key }}
      {{- pick $.Values $key | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with .Values.podSecurityContext }}
      securityContext:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: pmu-exporter
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --web.listen-address=:{{ .Values.port }}
            - --log.level={{ .Values.logLevel }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          ports:
            - name: metrics
              containerPort: {{ .Values.port }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [{{ join ", " .Values.capabilities }}]
          startupProbe:
            {{- include "pmu-exporter.probe" (list . "/-/healthy") | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            {{- include "pmu-exporter.probe" (list . "/-/healthy") | nindent 12 }}
            periodSeconds: 30
          readinessProbe:
            {{- include "pmu-exporter.probe" (list . "/-/ready") | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          volumeMounts:
            - name: config
              mountPath: /etc/pmu_exporter
              readOnly: true
            {{- if .Values.hostPaths.cgroups }}
            - name: cgroups
              mountPath: /host/sys/fs/cgroup
              readOnly: true
            {{- end }}
            {{- if .Values.hostPaths.containerLogs }}
            - name: container-logs
              mountPath: /var/log/containers
              readOnly: true
            {{- end }}
            {{- if $hasSecrets }}
            - name: secrets
              mountPath: /etc/pmu_exporter-secrets
              readOnly: true
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "pmu-exporter.name" . }}
            items:
              - {key: config.json, path: config.json}
              {{- if .Values.example }}
              - {key: values.json, path: config.json.d/values.json}
              {{- end }}
        {{- with .Values.hostPaths.cgroups }}
        - name: cgroups
          hostPath: {path: {{ quote . }}, type: Directory}
        {{- end }}
        {{- with .Values.hostPaths.containerLogs }}
        - name: container-logs
          hostPath: {path: {{ quote . }}, type: Directory}
        {{- end }}
        {{- if $hasSecrets }}
        - name: secrets
          projected:
            defaultMode: 288  # 0440
            sources:
              {{- with .Values.tls.secretName }}
              - secret:
                  name: {{ quote . }}
                  items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
              {{- end }}
              {{- with .Values.tls.clientCASecretName }}
              - secret:
                  name: {{ quote . }}
                  items: [{key: ca.crt, path: client-ca.crt}]
              {{- end }}
              {{- with .Values.bearerToken.secretName }}
              - secret:
                  name: {{ quote . }}
                  items: [{key: {{ quote $.Values.bearerToken.key }}, path: token}]
              {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
