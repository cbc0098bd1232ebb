# Alerts for pmu_exporter. They need rules.yml. None is meant to wake anyone: bad locality makes a
# host slow, not dead. "Real traffic" is a million DRAM reads a second, or 64 MB/s.
groups:
  - name: pmu_exporter_locality
    rules:
      # On Knights Landing and Mill, "remote" is another quadrant of one chip, and most reads are.
      - alert: PmuRemoteDramShareHigh
        expr: |
          instance:pmu_derived:ratio_rate5m{metric="remote_dram_read_ratio"} > 0.4
          and instance:pmu_derived_denominator:rate5m{metric="remote_dram_read_ratio"} > 1e6
          unless ignoring (metric, requests, bound, microarchitecture)
          instance:pmu_cpu_info:latest{microarchitecture=~"knights.*"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} reads much of its memory from another socket"
          description: >-
            {{ $value | humanizePercentage }} of its DRAM reads are remote
            (requests: {{ $labels.requests }}, bound: {{ $labels.bound }}).
            {{- range printf "topk(1, cgroup:pmu_derived_numerator:rate5m{instance=%q} > 0)"
            $labels.instance | query }} The cgroup with most is {{ .Labels.cgroup }}.{{ end }}
          runbook: >-
            With `cgroups` on, the exporter's status page says for each workload where it runs, where
            its pages are, and what to do. Else compare numastat -p PID with taskset -cp PID. Put both on
            one node with CPUAffinity=, NUMAPolicy= and NUMAMask= in its unit, or move the pages
            with migratepages. If it interleaves its memory on purpose, half is normal on two
            sockets: silence this alert for the host.

      # Needs `cgroups`, but no PMU. Most unbound services span nodes, and many keep each thread with
      # its data, so that verdict counts only with a high measured share.
      - alert: PmuWorkloadMisplaced
        expr: |
          (
            pmu_cgroup_placement_info{verdict=~"memory_elsewhere|node_full"}
            or pmu_cgroup_placement_info{verdict="spans_nodes"}
            and ignoring (verdict, metric, requests, bound) cgroup:pmu_derived:ratio_rate5m > 0.4
          )
          * ignoring (verdict, kind, name, k8s_namespace, k8s_pod, k8s_container)
          group_left (kind, name) pmu_cgroup_info
          and ignoring (verdict, kind, name)
          sum without (numa_node) (rate(pmu_cgroup_cpu_seconds_total[5m])) > 0.5
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "A workload on {{ $labels.instance }} runs away from its memory"
          description: >-
            {{ $it := printf "{instance=%q,cgroup=%q}" $labels.instance $labels.cgroup -}}
            {{ $pages := printf "sum by (numa_node) (pmu_cgroup_memory_bytes%s)" $it -}}
            {{ $labels.name }} runs on
            {{- if eq $labels.verdict "spans_nodes" }} several nodes
            {{- else }}
            {{- range printf "topk(1, rate(pmu_cgroup_cpu_seconds_total%s[5m]))" $it | query }}
            node {{ .Labels.numa_node }}{{ end }}
            {{- end }}
            {{- range printf "topk(1, %s / scalar(sum(%s)))" $pages $pages | query }},
            {{ .Value | humanizePercentage }} of its pages are on node {{ .Labels.numa_node }}
            {{- end }}
            {{- range printf "cgroup:pmu_derived:ratio_rate5m%s" $it | query }}, and
            {{ .Value | humanizePercentage }} of its DRAM reads are remote.
            {{- else }}
            {{- range printf "pmu_cgroup_expected_remote_ratio%s" $it | query }}, so
            {{ .Value | humanizePercentage }} of its DRAM reads are expected to be remote{{ end }}.
            {{- end }}
            {{- range printf "pmu_cgroup_estimated_remote_stall_ratio%s" $it | query }} That costs
            an estimated {{ .Value | humanizePercentage }} of its cycles.{{ end }}
            {{- if eq $labels.verdict "node_full" }} Its node is full: make room there, or run it
            where its pages are.
            {{- else if eq $labels.verdict "spans_nodes" }} If it fits no single node, run one
            instance on each.
            {{- else }} Move its pages with migratepages.
            {{- end }} To keep it on one node,
            {{- if eq $labels.kind "service" }} set NUMAPolicy=, NUMAMask= and CPUAffinity= in its unit.
            {{- else if eq $labels.kind "pod" }} make it Guaranteed, under the kubelet's topology
            policy single-numa-node.
            {{- else if eq $labels.kind "container" }} run it with --cpuset-cpus and --cpuset-mems.
            {{- else if eq $labels.kind "job" }} use srun --cpu-bind=ldoms --mem-bind=local.
            {{- else if eq $labels.kind "vm" }} use virsh numatune and virsh vcpupin.
            {{- else }} start it under numactl --cpunodebind and --preferred.
            {{- end }}
          runbook: >-
            The exporter's status page has the commands for this workload. If it interleaves its
            memory on purpose, silence this alert for its name.

      - alert: PmuLocalityRegression
        expr: |
          instance:pmu_derived:ratio_rate5m{metric="remote_dram_read_ratio"}
          - instance:pmu_derived:ratio_rate1d_offset1h > 0.15
          and instance:pmu_derived_denominator:rate5m{metric="remote_dram_read_ratio"} > 1e6
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} reads more remote memory than it used to"
          description: >-
            A further {{ $value | humanizePercentage }} of its DRAM reads are remote, compared with
            the day before.
          runbook: >-
            Find the time of the step on the host dashboard, and what changed then: a deploy, a
            restart that put a service on the other node, new CPU pinning, a node that ran out of
            free memory (numastat -m), or kernel.numa_balancing. The alert ends within a day even
            if nothing is mended, because the new level becomes the host's past.

      # Needs bus_locks_per_second among the exporter's `metrics`.
      - alert: PmuBusLockStorm
        expr: |
          sum without (event, socket, numa_node, core, cpu, core_type) (
            rate(pmu_events_total{event="builtin.bus_locks"}[5m])
          ) > 1000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is stalled by bus locks"
          description: "It takes {{ $value | humanize }} bus locks a second; each holds up every core."
          runbook: >-
            Some program does atomic operations across two cache lines, or on uncached memory. With
            `cgroups` on, topk(3, rate(pmu_cgroup_events_total{event="builtin.bus_locks"}[5m]))
            names it; else look for "split lock" or "bus lock" in the kernel's log. Align the
            variable. Until then, booting with split_lock_detect=ratelimit:N slows the offender
            on CPUs that can detect bus locks.

  - name: pmu_exporter_health
    rules:
      # Counted over both statuses, so that a flap between the two does not restart the wait.
      - alert: PmuCountersStarved
        expr: |
          count without (event, metric, status, core_type) (
            pmu_event_status{status=~"starved|partial"}
            or pmu_derived_status{status=~"starved|partial"}
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} does not get the counters"
          description: "Events and metrics that miss some or all CPUs: {{ $value }}."
          runbook: >-
            Another program holds counters or the offcore registers. Look for perf, a profiler or
            a second exporter: find /proc/*/fd -lname '*perf_event*' lists who has events open.
            Stop it, or measure less. Counting resumes by itself. The status "partial" has other
            causes too, such as a counter that stands still on some CPUs. The exporter's status
            page names the cause.

      - alert: PmuCountersDenied
        expr: count without (event, status, core_type) (pmu_event_status{status="denied"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} is not allowed to count"
          description: "Events that the kernel refuses: {{ $value }}."
          runbook: >-
            The exporter needs CAP_PERFMON, or CAP_SYS_ADMIN where kernel.perf_event_paranoid is
            above 2, as on Debian. In a container, the seccomp filter must also allow
            perf_event_open. The status page and the journal give the remedy for this host.

      - alert: PmuCountersFailing
        expr: |
          count without (event, status, core_type) (pmu_event_status{status=~"error|implausible"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} cannot count some events"
          description: "Events that fail: {{ $value }}."
          runbook: >-
            The status page and journalctl -u pmu_exporter name the event, the CPU, the error and
            the remedy. Run pmu_exporter check on the host to try a mended config. The status
            "implausible" means that a counter stands still on a busy CPU: in a virtual machine,
            have the PMU passed through, and elsewhere run pmu_exporter verify.

      - alert: PmuConfigReloadFailed
        expr: pmu_exporter_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} refused its new config"
          description: "It runs on the old config, and would not come back from a restart."
          runbook: >-
            Run pmu_exporter check on the host: it names the line and what is wrong. Mend the file,
            then run systemctl reload pmu_exporter.

      - alert: PmuExporterPaused
        expr: pmu_exporter_paused == 1
        for: 6h
        labels:
          severity: info
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} was left paused"
          description: "It has counted nothing for six hours."
          runbook: >-
            Someone paused it with SIGUSR1 to have the counters for perf. If they are done, run
            systemctl kill -s SIGUSR2 pmu_exporter.

      - alert: PmuCgroupsIncomplete
        expr: |
          group without () (pmu_cgroup_coverage_ratio < 0.9 or pmu_exporter_cgroups_overflow > 0)
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} cannot tell all services apart"
          description: "Some services' counts are too low, or are part of the cgroup \"other\"."
          runbook: >-
            If pmu_exporter_cgroups_overflow is above 0, raise cgroups.max or narrow cgroups.match.
            If pmu_cgroup_coverage_ratio is low, the host switches between cgroups faster than the
            exporter reads the records. The host's own figures are not affected.

      - alert: PmuExporterDown
        expr: up{job="pmu_exporter"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} does not answer"
          description: "Prometheus has not scraped it for ten minutes."
          runbook: >-
            Prometheus's targets page gives the error. On the host, run systemctl status
            pmu_exporter. The exporter listens on loopback only, until `listen` says otherwise.
