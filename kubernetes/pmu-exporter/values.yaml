# docs/kubernetes.md explains these values, and values.schema.json checks them.

image:
  # scripts/image builds the image. No public registry has it.
  repository: localhost/pmu-exporter
  tag: ""  # By default, the chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The config starts as this file of conf/examples, or with "" as the built-in defaults.
example: fleet
# Keys of pmu_exporter-config(5). They amend an example as a drop-in does, so lists are appended.
config: {}
#   metrics: [llc_misses_per_kilo_instruction]
#   cgroups: {max: 1000}

# Nodes with kernel.perf_event_paranoid above 2, such as Debian's, need [SYS_ADMIN] instead.
capabilities: [PERFMON, BPF]

# The node's folders that are mounted read-only. With "", one is left out.
hostPaths:
  cgroups: /sys/fs/cgroup
  # Only the names and targets of its links are read, and the logs themselves are not mounted.
  containerLogs: /var/log/containers

port: 10422
logLevel: info

tls:
  # A Secret with tls.crt and tls.key turns HTTPS on.
  secretName: ""
  # A Secret whose ca.crt must have signed each client's certificate.
  clientCASecretName: ""
bearerToken:
  # A Secret with the token that clients must send.
  secretName: ""
  key: token

# For the Prometheus Operator. Give both the labels that your Prometheus selects.
podMonitor:
  enabled: false
  labels: {}
  interval: 30s
  # With TLS: ca, serverName and, for a client certificate, cert and keySecret.
  tlsConfig: {}
  relabelings: []
  metricRelabelings: []
prometheusRule:
  enabled: false
  labels: {}
  # Where you serve docs/runbook.md. By default, the alerts link to the Debian package's file.
  runbookUrl: ""

# A ConfigMap for each dashboard, which Grafana's sidecar finds by these labels.
dashboards:
  enabled: false
  namespace: ""  # By default, the release's.
  labels:
    grafana_dashboard: "1"
  annotations: {}

# There is no CPU limit, since a throttled daemon would rotate the counters late.
resources:
  requests:
    cpu: 25m
    memory: 64Mi
  limits:
    memory: 384Mi

tolerations:
  - operator: Exists
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
priorityClassName: ""
updateStrategy:
  type: RollingUpdate
  rollingUpdate:
    maxUnavailable: 10%

podLabels: {}
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65534
  runAsGroup: 65534
  fsGroup: 65534
  seccompProfile:
    type: RuntimeDefault

# For event_sources, or for /sys/kernel/tracing.
extraVolumes: []
extraVolumeMounts: []
