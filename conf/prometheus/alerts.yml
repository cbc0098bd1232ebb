# Alerts for pmu_exporter. They need rules.yml. None is meant to wake anyone: bad locality makes a
# host slow, not dead. "Real traffic" is a million DRAM reads a second, or 64 MB/s.
#
# Each runbook_url leads to the copy of docs/runbook.md that the Debian package installs. To use one
# on a web server of yours, replace what comes before "/runbook.md".
groups:
  - name: pmu_exporter_locality
    rules:
      # An unpinned host reads (N - 1) / N of its memory remotely by chance, so the limit lies three
      # tenths of the way from there to 1: at 65 % on two sockets. On Knights Landing and Mill,
      # "remote" is another quadrant of one chip, and most reads are.
      - alert: PmuRemoteDramShareHigh
        expr: |
          round(numa_node:pmu_derived:ratio_rate5m{metric="remote_dram_read_ratio"}, 0.01)
          > ignoring (metric, requests, bound, socket, numa_node, core_type) group_left ()
          (0.3 + 0.7 * instance:pmu_interleaved_remote_ratio:expected)
          and numa_node:pmu_derived_denominator:rate5m{metric="remote_dram_read_ratio"} > 1e6
          unless ignoring (metric, requests, bound)
          numa_node:pmu_estimated_remote_stall_ratio:rate5m < 0.02
          unless ignoring (metric, requests, bound, socket, numa_node, core_type, microarchitecture)
          instance:pmu_cpu_info:latest{microarchitecture=~"knights.*"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ if $labels.numa_node }}Node {{ $labels.numa_node }} of
            {{ else if $labels.socket }}Socket {{ $labels.socket }} of
            {{ end }}{{ $labels.instance }} reads mostly remote memory
          # A workload's reads are divided among the nodes as its CPU time is.
          description: >-
            {{ $host := printf "job=%q,instance=%q" $labels.job $labels.instance -}}
            {{ $node := printf "%s,numa_node=~%q" $host (or $labels.numa_node ".*") -}}
            {{ $cpus := "sum by (cgroup) (rate(pmu_cgroup_cpu_seconds_total{%s}[5m]))" -}}
            {{ $reads := printf "sum by (cgroup) (cgroup:pmu_derived_numerator:rate5m{%s})"
            $host -}}
            {{ $here := printf "(%s * (%s / (%s > 0) or %s ^ 0))"
            $reads (printf $cpus $node) (printf $cpus $host) $reads -}}
            {{ $parts := printf "100 * %s / scalar(sum(%s))" $here $here -}}
            {{ $rest := printf "cgroup:pmu_derived_numerator:rate5m{%s,cgroup='other'}" $host -}}
            {{ $value | humanizePercentage | reReplaceAll "%" " %" }} of its DRAM reads are remote
            (requests: {{ $labels.requests }}, bound: {{ $labels.bound }}).
            {{- range printf "100 * numa_node:pmu_estimated_remote_stall_ratio:rate5m{%s,socket=%q}"
            $node (or $labels.socket "") | query }} That costs an estimated
            {{ printf "%.0f" .Value }} % of its cycles.{{ end }}
            {{- range printf "topk(1, %s > 1 unless on (cgroup) %s)" $parts $rest | query }}
            {{- $name := .Labels.cgroup }}
            {{- range printf "pmu_cgroup_info{%s,cgroup=%q}" $host $name | query }}
            {{- $name = .Labels.name }}{{ end }} About {{ printf "%.0f" .Value }} % of the remote
            reads come from {{ $name }}.{{ end }}
            {{- range printf "%s > 50 and on (cgroup) %s" $parts $rest | query }} Most remote
            reads come from cgroups without series; the status page lists the largest.{{ end }}
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmuremotedramsharehigh
          runbook: >-
            Run pmu_top on the host, or in the exporter's pod with kubectl exec -it. It says for
            each workload where it runs, where its pages are, and what to do, as does the status
            page. Without `cgroups`, compare numastat -p PID with taskset -cp PID for the NUMA
            node's busiest processes, and move their pages with migratepages.

      # Measured. An unpinned workload spans nodes, so that verdict counts only well above chance.
      # Where the CPU cannot measure the cost, the share decides.
      - alert: PmuWorkloadMisplaced
        expr: |
          pmu_cgroup_info
          * ignoring (verdict, kind, name, k8s_namespace, k8s_pod, k8s_container)
          group_left (verdict) (
            (
              cgroup:pmu_cgroup_placement_info:misplaced2m
              or ignoring (verdict) pmu_cgroup_placement_info{verdict="spans_nodes"}
              and ignoring (verdict) cgroup:pmu_measured_remote_ratio:rate5m
              > 1 - 0.7 / count without (numa_node) (pmu_cgroup_cpu_seconds_total)
            )
            and ignoring (verdict, metric) rate(pmu_cgroup_derived_denominator_total{
              metric=~"(remote|cross_node)_dram_read_ratio"
            }[5m]) > 1e6
            and ignoring (verdict) (
              avg_over_time(pmu_cgroup_estimated_remote_stall_ratio[5m]) > 0.02
              or cgroup:pmu_measured_remote_ratio:rate5m > 0.4
              unless avg_over_time(pmu_cgroup_estimated_remote_stall_ratio[5m])
            )
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} on {{ $labels.instance }} runs away from its memory"
          description: &finding >-
            {{ $it := printf "job=%q,instance=%q,cgroup=%q"
            $labels.job $labels.instance $labels.cgroup -}}
            {{ $pages := printf "sum by (numa_node) (pmu_cgroup_memory_bytes{%s})" $it -}}
            {{ $shares := printf "100 * %s / scalar(sum(%s) > 0) > 0" $pages $pages -}}
            {{ $spans := eq $labels.verdict "spans_nodes" -}}
            {{ $home := "N" }}{{ $from := "all" -}}
            {{ if not $spans -}}
            {{ range printf "topk(1, rate(pmu_cgroup_cpu_seconds_total{%s}[5m]))" $it | query -}}
            {{ $home = .Labels.numa_node }}{{ end }}{{ end -}}
            {{ $labels.name }} runs on
            {{ if $spans }}several nodes{{ else }}node {{ $home }}{{ end }}
            {{- range printf "topk(1, %s)" $shares | query }},
            {{- if lt .Value 60.0 }} its pages are on several nodes
            {{- else }}
            {{- if eq .Labels.numa_node $home }} only {{ else }} {{ $from = .Labels.numa_node }}
            {{- end }}{{ printf "%.0f" .Value }} % of its pages are on node {{ .Labels.numa_node }}
            {{- end }}
            {{- end }}
            {{- range printf "100 * cgroup:pmu_measured_remote_ratio:rate5m{%s}" $it | query }}, and
            {{ printf "%.0f" .Value }} % of its DRAM reads are remote.
            {{- else }}
            {{- range printf "100 * pmu_cgroup_expected_remote_ratio{%s}" $it | query }}, so
            {{ printf "%.0f" .Value }} % of its DRAM reads are expected to be remote
            {{- end }}. That is not measured.
            {{- end }}
            {{- range printf "100 * avg_over_time(pmu_cgroup_estimated_remote_stall_ratio{%s}[5m])"
            $it | query }} That costs an estimated {{ printf "%.0f" .Value }} % of its cycles.
            {{- end }}
            {{- if $spans }} Keep each thread on the node of its data, or run one instance on each
            node.
            {{- else if eq $labels.verdict "node_full" }} Node {{ $home }} has no room for its
            pages: make room there, or run it where its pages are.
            {{- else }} Move its pages now with `migratepages PID {{ $from }} {{ $home }}`.
            {{- end }} To keep it on one node N,
            {{- if eq $labels.kind "service" }} set NUMAPolicy=preferred, NUMAMask=N and
            CPUAffinity=numa in its unit.
            {{- else if eq $labels.kind "pod" }} make the pod Guaranteed with whole CPUs, and give
            the kubelet the static CPU and memory managers and the topology policy single-numa-node.
            {{- else if eq $labels.kind "container" }} run it with --cpuset-mems=N and that node's
            --cpuset-cpus.
            {{- else if eq $labels.kind "job" }} start its steps with
            `srun --cpu-bind=ldoms --mem-bind=local`.
            {{- else if eq $labels.kind "vm" }} use `virsh numatune --nodeset N`, and
            `virsh vcpupin` with that node's CPUs.
            {{- else }} start it under `numactl --cpunodebind=N --preferred=N`.
            {{- end }}
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmuworkloadmisplaced
          runbook: >-
            The description has the remedy. Run migratepages as root on the host, for a pod or a
            container too, with each PID in the cgroup's cgroup.procs. pmu_top and the exporter's
            status page show whether it worked. If the workload interleaves its memory on purpose,
            silence this alert for its name.

      # Predicted from CPU time and pages where reads are not measured, as in most VMs.
      - alert: PmuWorkloadMisplacementPredicted
        expr: |
          pmu_cgroup_info
          * ignoring (verdict, kind, name, k8s_namespace, k8s_pod, k8s_container)
          group_left (verdict) (
            cgroup:pmu_cgroup_placement_info:misplaced2m
            and ignoring (verdict) avg_over_time(pmu_cgroup_expected_remote_ratio[5m]) > 0.65
            and ignoring (verdict)
            sum without (numa_node) (rate(pmu_cgroup_cpu_seconds_total[5m])) > 0.5
            unless ignoring (verdict, metric)
            pmu_cgroup_derived_denominator_total{metric=~"(remote|cross_node)_dram_read_ratio"}
          )
        for: 30m
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $labels.name }} on {{ $labels.instance }} is predicted to read mostly remote memory
          description: *finding
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmuworkloadmisplacementpredicted
          runbook: >-
            This host does not measure reads, and the prediction takes a workload to read all of its
            pages evenly. Unless the far pages are a cold page cache, the description has the
            remedy.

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
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmulocalityregression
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
            / ignoring (socket, numa_node, core, cpu) group_left () (
              rate(pmu_event_covered_seconds_total{event="builtin.bus_locks"}[5m]) > 0
              and pmu_event_covered_seconds_total{event="builtin.bus_locks"}
              and pmu_event_covered_seconds_total{event="builtin.bus_locks"} offset 5m
              or group without (socket, numa_node, core, cpu) (
                pmu_events_total{event="builtin.bus_locks"}
              )
            )
          ) > 1000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is stalled by bus locks"
          description: >-
            {{ $host := printf "job=%q,instance=%q" $labels.job $labels.instance -}}
            {{ $locks := printf "pmu_cgroup_events_total{%s,event=%q,cgroup!='other'}"
            $host "builtin.bus_locks" -}}
            It takes {{ $value | humanize }} bus locks a second; each holds up every core.
            {{- range printf "topk(1, rate(%s[5m]) > 100)" $locks | query }}
            {{- $name := .Labels.cgroup }}
            {{- range printf "pmu_cgroup_info{%s,cgroup=%q}" $host $name | query }}
            {{- $name = .Labels.name }}{{ end }} {{ $name }} takes {{ .Value | humanize }}.{{ end }}
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmubuslockstorm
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
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmucountersstarved
          runbook: >-
            Another program holds counters or the offcore registers. Look for perf, a profiler or a
            second exporter: as root on the host, not in a pod, find /proc/*/fd -lname
            '*perf_event*' lists who has events open. Stop it, or measure less. Counting resumes by
            itself. The status "partial" has other causes too, such as a counter that stands still
            on some CPUs. pmu_top and the exporter's status page name the cause.

      - alert: PmuCountersDenied
        expr: count without (event, status, core_type) (pmu_event_status{status="denied"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} is not allowed to count"
          description: "Events that the kernel refuses: {{ $value }}."
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmucountersdenied
          runbook: >-
            The exporter needs CAP_PERFMON, or CAP_SYS_ADMIN where kernel.perf_event_paranoid is
            above 2, as on Debian. The unit grants them, and for a pod the chart's `capabilities`.
            In a container, the seccomp filter must also allow perf_event_open. The status page and
            the log (journalctl -u pmu_exporter, or kubectl logs) give the remedy for this host.

      - alert: PmuCountersFailing
        expr: |
          count without (event, status, core_type) (pmu_event_status{status=~"error|implausible"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} cannot count some events"
          description: "Events that fail: {{ $value }}."
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmucountersfailing
          runbook: >-
            The status page and the log (journalctl -u pmu_exporter, or kubectl logs) name the
            event, the CPU, the error and the remedy. The status "implausible" means that a counter
            stands still on a busy CPU: in a virtual machine, have the PMU passed through, and
            elsewhere run pmu_exporter verify as root on the host. To try a mended config, run
            pmu_exporter check on the host, or in the pod with kubectl exec.

      - alert: PmuConfigReloadFailed
        expr: pmu_exporter_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} refused its new config"
          description: "It runs on the old config, and would not come back from a restart."
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmuconfigreloadfailed
          runbook: >-
            The log (journalctl -u pmu_exporter, or kubectl logs) says what is wrong, and where.
            Mend that, then run systemctl reload pmu_exporter. For a pod, run helm upgrade with a
            mended config, or mend its Secret and delete the pod.

      - alert: PmuExporterPaused
        expr: pmu_exporter_paused == 1
        for: 6h
        labels:
          severity: info
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} was left paused"
          description: "It has counted nothing for six hours."
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmuexporterpaused
          runbook: >-
            Someone paused it with SIGUSR1 to have the counters for perf. If they are done, run
            systemctl kill -s SIGUSR2 pmu_exporter, or delete the exporter's pod.

      - alert: PmuCgroupsIncomplete
        expr: |
          group without () (pmu_cgroup_coverage_ratio < 0.9 or pmu_exporter_cgroups_overflow > 0)
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} cannot tell all services apart"
          description: "Some services' counts are too low, or are part of the cgroup \"other\"."
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmucgroupsincomplete
          runbook: >-
            If pmu_exporter_cgroups_overflow is above 0, raise cgroups.max or narrow cgroups.match.
            If pmu_cgroup_coverage_ratio is low and pmu_cgroup_method_info says "records", give the
            exporter CAP_BPF in its unit, or for a pod BPF among the chart's `capabilities`. The
            host's own figures are not affected.

      - alert: PmuExporterDown
        expr: up{job="pmu_exporter"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "pmu_exporter on {{ $labels.instance }} does not answer"
          description: "Prometheus has not scraped it for ten minutes."
          runbook_url: file:///usr/share/doc/pmu-exporter/docs/runbook.md#pmuexporterdown
          runbook: >-
            Prometheus's targets page gives the error. On the host, run systemctl status
            pmu_exporter: the service listens on loopback only, until `listen` says otherwise. For a
            pod, run kubectl describe pod, and look for a NetworkPolicy that keeps Prometheus out.
