# scripts/manifests makes this file from the Helm chart. docs/kubernetes.md says what to adapt.
apiVersion: v1
kind: Namespace
metadata:
  name: pmu-exporter
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pmu-exporter
  namespace: "pmu-exporter"
  labels:
    app.kubernetes.io/instance: pmu-exporter
    app.kubernetes.io/name: pmu-exporter
    app.kubernetes.io/version: 2.0.0
data:
  config.json: |
    // The recommended config for a fleet: locality, workloads, sockets and top-down. Every panel, alert
    // and runbook step works with it. What a CPU cannot measure is "unsupported" there, and a virtual
    // machine without counters still gets each workload's placement.
    {
      // Loopback only, until you secure the port and write:
      // "listen": ":10422",
  
      "metrics": [
        // The alerts rest on these three. The second sees the other nodes of one socket too, and the
        // third gives the estimated cost.
        {"name": "remote_dram_read_ratio", "priority": "high"},
        {"name": "cross_node_dram_read_ratio", "priority": "high"},
        "memory_stall_ratio",
  
        "dram_read_ratio",
        "remote_dram_traffic_ratio",
        "read_latency_cycles",
        "instructions_per_cycle",
        "bus_locks_per_second",
        "memory_bandwidth",
        "dram_latency",
        "socket_link_traffic",
        "energy",
        "topdown",
      ],
  
      "events": ["context-switches", "cpu-migrations", "page-faults"],
  
      // Services, containers, pods, jobs and VMs are found by themselves. They make most of a host's
      // series, so only what the alerts and dashboards read is split among them.
      "cgroups": {
        "metrics": [
          "remote_dram_read_ratio",
          "cross_node_dram_read_ratio",
          "memory_stall_ratio",
          "dram_read_ratio",
          "read_latency_cycles",
          "instructions_per_cycle",
        ],
        "events": ["builtin.bus_locks", "page-faults"],
      },
    }
  values.json: |
    {}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pmu-exporter
  namespace: "pmu-exporter"
  labels:
    app.kubernetes.io/instance: pmu-exporter
    app.kubernetes.io/name: pmu-exporter
    app.kubernetes.io/version: 2.0.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pmu-exporter
      app.kubernetes.io/instance: "pmu-exporter"
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: pmu-exporter
        app.kubernetes.io/name: pmu-exporter
        app.kubernetes.io/version: 2.0.0
      annotations:
        checksum/config: 901bfecca0dd9ba162e3394909ee531ebb156ec4aaa00983eaf8ffabe4956e14
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      - operator: Exists
      securityContext:
        fsGroup: 65534
        runAsGroup: 65534
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: pmu-exporter
          image: "localhost/pmu-exporter:2.0.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --web.listen-address=:10422
            - --log.level=info
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          ports:
            - name: metrics
              containerPort: 10422
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [PERFMON, BPF]
          startupProbe:
            httpGet:
              port: metrics
              path: /-/healthy
              scheme: HTTP
            timeoutSeconds: 5
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet:
              port: metrics
              path: /-/healthy
              scheme: HTTP
            timeoutSeconds: 5
            periodSeconds: 30
          readinessProbe:
            httpGet:
              port: metrics
              path: /-/ready
              scheme: HTTP
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 384Mi
            requests:
              cpu: 25m
              memory: 64Mi
          volumeMounts:
            - name: config
              mountPath: /etc/pmu_exporter
              readOnly: true
            - name: cgroups
              mountPath: /host/sys/fs/cgroup
              readOnly: true
            - name: container-logs
              mountPath: /var/log/containers
              readOnly: true
      volumes:
        - name: config
          configMap:
            name: pmu-exporter
            items:
              - {key: config.json, path: config.json}
              - {key: values.json, path: config.json.d/values.json}
        - name: cgroups
          hostPath: {path: "/sys/fs/cgroup", type: Directory}
        - name: container-logs
          hostPath: {path: "/var/log/containers", type: Directory}
