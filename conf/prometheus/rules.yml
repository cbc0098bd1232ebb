# Recording rules for pmu_exporter. The alerts and the fleet dashboard need them.
#
# Ratios are never averaged: each level sums numerators and denominators, then divides. Every
# ratio carries `requests` and `bound`, and no sum drops them, so only like is added to like.
# Up to the host, the rules name the labels to drop, so your own target labels pass through.
#
# `rate(x[5m]) and x` ends a rate as soon as its counter is no longer measured.
#
# Totals move once a round, so rate() jitters by a round's share of its span. The covered time moves
# with them, and dividing by its rate cancels that. Where it is absent, or too young to fill the
# span as just after an upgrade, the divisor is 1.
#
# In vmalert and Thanos Ruler, a rule sees only the last results of the rules above it. So a rule
# reads either scraped series alone, or rules that do, even if that repeats an expression.
groups:
  # One group, so that in Prometheus a rule reads this evaluation's results.
  - name: pmu_exporter
    rules:
      # What each metric means on each host. Absent while a 5 m rate would mix two definitions,
      # which also keeps joins from failing on two matches.
      - record: instance:pmu_derived_info:unchanged5m
        expr: |
          max without (expr) (pmu_derived_info)
          unless ignoring (requests, bound)
          count without (expr, requests, bound) (last_over_time(pmu_derived_info[5m])) > 1

      # One series per host, also just after its CPU was replaced.
      - record: instance:pmu_cpu_info:latest
        expr: |
          group without (cpu_id, model_name) (
            topk without (cpu_id, model_name, microarchitecture) (1, timestamp(pmu_cpu_info))
          )

      # Per NUMA node and core type. A host with a coarser `aggregate` keeps the scope that it has.
      - record: numa_node:pmu_derived_numerator:rate5m
        expr: |
          sum without (core, cpu) (
            rate(pmu_derived_numerator_total[5m]) and pmu_derived_numerator_total
          )
          / ignoring (socket, numa_node) group_left () (
            rate(pmu_derived_covered_seconds_total[5m]) > 0
            and pmu_derived_covered_seconds_total and pmu_derived_covered_seconds_total offset 5m
            or group without (expr, requests, bound) (pmu_derived_info)
          )
          * ignoring (socket, numa_node, requests, bound) group_left (requests, bound) (
            max without (expr) (pmu_derived_info)
            unless ignoring (requests, bound)
            count without (expr, requests, bound) (last_over_time(pmu_derived_info[5m])) > 1
          )
      - record: numa_node:pmu_derived_denominator:rate5m
        expr: |
          sum without (core, cpu) (
            rate(pmu_derived_denominator_total[5m]) and pmu_derived_denominator_total
          )
          / ignoring (socket, numa_node) group_left () (
            rate(pmu_derived_covered_seconds_total[5m]) > 0
            and pmu_derived_covered_seconds_total and pmu_derived_covered_seconds_total offset 5m
            or group without (expr, requests, bound) (pmu_derived_info)
          )
          * ignoring (socket, numa_node, requests, bound) group_left (requests, bound) (
            max without (expr) (pmu_derived_info)
            unless ignoring (requests, bound)
            count without (expr, requests, bound) (last_over_time(pmu_derived_info[5m])) > 1
          )
      - record: numa_node:pmu_derived:ratio_rate5m
        expr: |
          numa_node:pmu_derived_numerator:rate5m / (numa_node:pmu_derived_denominator:rate5m > 0)

      # Per host. A hybrid CPU's two kinds of core stay apart if they count different requests.
      - record: instance:pmu_derived_numerator:rate5m
        expr: sum without (socket, numa_node, core_type) (numa_node:pmu_derived_numerator:rate5m)
      - record: instance:pmu_derived_denominator:rate5m
        expr: sum without (socket, numa_node, core_type) (numa_node:pmu_derived_denominator:rate5m)
      - record: instance:pmu_derived:ratio_rate5m
        expr: |
          sum without (socket, numa_node, core_type) (numa_node:pmu_derived_numerator:rate5m)
          / (
            sum without (socket, numa_node, core_type) (numa_node:pmu_derived_denominator:rate5m)
            > 0
          )

      # How far to trust it: the host's worst scope.
      - record: instance:pmu_derived_standard_error:max
        expr: max without (socket, numa_node, core, cpu, core_type) (pmu_derived_standard_error)
      - record: instance:pmu_derived_coverage_ratio:min
        expr: min without (socket, numa_node, core, cpu, core_type) (pmu_derived_coverage_ratio)

      # Per microarchitecture.
      - record: microarchitecture:pmu_derived_numerator:rate5m
        expr: |
          sum by (microarchitecture, metric, requests, bound) (
            sum without (socket, numa_node, core_type) (numa_node:pmu_derived_numerator:rate5m)
            * ignoring (metric, requests, bound, microarchitecture) group_left (microarchitecture)
            instance:pmu_cpu_info:latest
          )
      - record: microarchitecture:pmu_derived_denominator:rate5m
        expr: |
          sum by (microarchitecture, metric, requests, bound) (
            sum without (socket, numa_node, core_type) (numa_node:pmu_derived_denominator:rate5m)
            * ignoring (metric, requests, bound, microarchitecture) group_left (microarchitecture)
            instance:pmu_cpu_info:latest
          )
      - record: microarchitecture:pmu_derived:ratio_rate5m
        expr: |
          sum by (microarchitecture, metric, requests, bound) (
            sum without (socket, numa_node, core_type) (numa_node:pmu_derived_numerator:rate5m)
            * ignoring (metric, requests, bound, microarchitecture) group_left (microarchitecture)
            instance:pmu_cpu_info:latest
          )
          / (sum by (microarchitecture, metric, requests, bound) (
            sum without (socket, numa_node, core_type) (numa_node:pmu_derived_denominator:rate5m)
            * ignoring (metric, requests, bound, microarchitecture) group_left (microarchitecture)
            instance:pmu_cpu_info:latest
          ) > 0)

      # The fleet: one series for each set of comparable hosts.
      - record: fleet:pmu_derived_numerator:rate5m
        expr: sum by (metric, requests, bound) (numa_node:pmu_derived_numerator:rate5m)
      - record: fleet:pmu_derived_denominator:rate5m
        expr: sum by (metric, requests, bound) (numa_node:pmu_derived_denominator:rate5m)
      - record: fleet:pmu_derived:ratio_rate5m
        expr: |
          sum by (metric, requests, bound) (numa_node:pmu_derived_numerator:rate5m)
          / (sum by (metric, requests, bound) (numa_node:pmu_derived_denominator:rate5m) > 0)

      # The remote share that the host would have if its memory were interleaved, or nothing were
      # pinned: (N - 1) / N. N counts the sockets, or the nodes where the bound is `upper`, since
      # a socket's other nodes are remote there. It is 2 if the `aggregate` hides them.
      - record: instance:pmu_interleaved_remote_ratio:expected
        expr: |
          1 - 1 / clamp_min(
            count without (socket, numa_node) (
              group without (metric, requests, bound, core_type) (
                numa_node:pmu_derived_denominator:rate5m{
                  metric="remote_dram_read_ratio", bound="upper"
                }
              )
            )
            or count without (socket) (
              group without (metric, requests, bound, core_type, numa_node) (
                numa_node:pmu_derived_denominator:rate5m{metric="remote_dram_read_ratio"}
              )
            ),
            2
          )

      # An estimate of the share of a node's cycles that local memory would save: s r / (1 + r), for
      # the stalled share s and the remote share r. It takes a remote read to last twice as long.
      - record: numa_node:pmu_estimated_remote_stall_ratio:rate5m
        expr: |
          sum without (metric, requests, bound) (
            numa_node:pmu_derived_numerator:rate5m{metric="memory_stall_ratio"}
            / (numa_node:pmu_derived_denominator:rate5m{metric="memory_stall_ratio"} > 0)
          )
          * sum without (metric, requests, bound) (
            numa_node:pmu_derived_numerator:rate5m{metric="remote_dram_read_ratio"}
            / (
              numa_node:pmu_derived_numerator:rate5m{metric="remote_dram_read_ratio"}
              + numa_node:pmu_derived_denominator:rate5m{metric="remote_dram_read_ratio"} > 0
            )
          )

      # Per service and host. Only the remote share is recorded, because cgroups are many. A hybrid
      # CPU's cgroups mix both kinds of core, so they are left out unless the two are comparable.
      - record: instance:pmu_cgroup_derived_info:unchanged5m
        expr: |
          (
            max without (core_type, expr) (pmu_derived_info{metric="remote_dram_read_ratio"})
            unless ignoring (requests, bound)
            count without (requests, bound) (
              group without (core_type, expr) (
                last_over_time(pmu_derived_info{metric="remote_dram_read_ratio"}[5m])
              )
            ) > 1
          )
          and ignoring (metric, requests, bound, status) pmu_cgroup_status
      - record: cgroup:pmu_derived_numerator:rate5m
        expr: |
          (
            rate(pmu_cgroup_derived_numerator_total{metric="remote_dram_read_ratio"}[5m])
            and pmu_cgroup_derived_numerator_total{metric="remote_dram_read_ratio"}
          )
          / ignoring (cgroup) group_left () (
            avg without (core_type) (
              rate(pmu_derived_covered_seconds_total{metric="remote_dram_read_ratio"}[5m]) > 0
              and pmu_derived_covered_seconds_total{metric="remote_dram_read_ratio"}
              and pmu_derived_covered_seconds_total{metric="remote_dram_read_ratio"} offset 5m
            )
            or group without (core_type, expr, requests, bound) (
              pmu_derived_info{metric="remote_dram_read_ratio"}
            )
          )
          * ignoring (cgroup, requests, bound) group_left (requests, bound) (
            max without (core_type, expr) (pmu_derived_info{metric="remote_dram_read_ratio"})
            unless ignoring (requests, bound)
            count without (requests, bound) (
              group without (core_type, expr) (
                last_over_time(pmu_derived_info{metric="remote_dram_read_ratio"}[5m])
              )
            ) > 1
          )
      - record: cgroup:pmu_derived_denominator:rate5m
        expr: |
          (
            rate(pmu_cgroup_derived_denominator_total{metric="remote_dram_read_ratio"}[5m])
            and pmu_cgroup_derived_denominator_total{metric="remote_dram_read_ratio"}
          )
          / ignoring (cgroup) group_left () (
            avg without (core_type) (
              rate(pmu_derived_covered_seconds_total{metric="remote_dram_read_ratio"}[5m]) > 0
              and pmu_derived_covered_seconds_total{metric="remote_dram_read_ratio"}
              and pmu_derived_covered_seconds_total{metric="remote_dram_read_ratio"} offset 5m
            )
            or group without (core_type, expr, requests, bound) (
              pmu_derived_info{metric="remote_dram_read_ratio"}
            )
          )
          * ignoring (cgroup, requests, bound) group_left (requests, bound) (
            max without (core_type, expr) (pmu_derived_info{metric="remote_dram_read_ratio"})
            unless ignoring (requests, bound)
            count without (requests, bound) (
              group without (core_type, expr) (
                last_over_time(pmu_derived_info{metric="remote_dram_read_ratio"}[5m])
              )
            ) > 1
          )
      - record: cgroup:pmu_derived:ratio_rate5m
        expr: cgroup:pmu_derived_numerator:rate5m / (cgroup:pmu_derived_denominator:rate5m > 0)

      # The share that a workload's verdict goes by: reads from any other node, where those are
      # counted. As in the exporter, it takes 10,000 DRAM reads a second.
      - record: cgroup:pmu_measured_remote_ratio:rate5m
        expr: |
          max without (metric) (
            rate(pmu_cgroup_derived_numerator_total{
              metric=~"(remote|cross_node)_dram_read_ratio"
            }[5m])
            / (
              rate(pmu_cgroup_derived_denominator_total{
                metric=~"(remote|cross_node)_dram_read_ratio"
              }[5m]) > 1e4
            )
            and pmu_cgroup_derived_denominator_total{metric=~"(remote|cross_node)_dram_read_ratio"}
          )

      # The workloads that ran on one node with their memory on another in the last two minutes. A
      # node that is nearly full makes the verdict flap, so `node_full` wins for ten minutes.
      - record: cgroup:pmu_cgroup_placement_info:misplaced2m
        expr: |
          (
            last_over_time(pmu_cgroup_placement_info{verdict="node_full"}[10m])
            or ignoring (verdict)
            last_over_time(pmu_cgroup_placement_info{verdict="memory_elsewhere"}[2m])
          )
          and ignoring (verdict)
          last_over_time(pmu_cgroup_placement_info{verdict=~"memory_elsewhere|node_full"}[2m])

      # Memory bandwidth, in bytes a second. Memory controllers have no scope finer than `socket`.
      - record: socket:pmu_memory_read_bytes:rate5m
        expr: |
          (rate(pmu_memory_read_bytes_total[5m]) and pmu_memory_read_bytes_total)
          / ignoring (socket, metric) group_left () (
            rate(pmu_derived_covered_seconds_total{metric="memory_bandwidth"}[5m]) > 0
            and pmu_derived_covered_seconds_total{metric="memory_bandwidth"}
            and pmu_derived_covered_seconds_total{metric="memory_bandwidth"} offset 5m
            or ignoring (metric) group without (socket) (pmu_memory_read_bytes_total)
          )
      - record: socket:pmu_memory_written_bytes:rate5m
        expr: |
          (rate(pmu_memory_written_bytes_total[5m]) and pmu_memory_written_bytes_total)
          / ignoring (socket, metric) group_left () (
            rate(pmu_derived_covered_seconds_total{metric="memory_bandwidth"}[5m]) > 0
            and pmu_derived_covered_seconds_total{metric="memory_bandwidth"}
            and pmu_derived_covered_seconds_total{metric="memory_bandwidth"} offset 5m
            or ignoring (metric) group without (socket) (pmu_memory_written_bytes_total)
          )
      - record: instance:pmu_memory_read_bytes:rate5m
        expr: sum without (socket) (socket:pmu_memory_read_bytes:rate5m)
      - record: instance:pmu_memory_written_bytes:rate5m
        expr: sum without (socket) (socket:pmu_memory_written_bytes:rate5m)

  # Reads a day of samples per host, so it has a group of its own that cannot delay the others.
  - name: pmu_exporter_baseline
    interval: 2m
    rules:
      # The host's own past: its remote share over the day that ended an hour ago. Absent unless
      # that past reaches back six hours and had real traffic.
      - record: instance:pmu_derived:ratio_rate1d_offset1h
        expr: |
          avg_over_time(
            instance:pmu_derived_numerator:rate5m{metric="remote_dram_read_ratio"}[1d] offset 1h
          )
          / (
            avg_over_time(
              instance:pmu_derived_denominator:rate5m{metric="remote_dram_read_ratio"}[1d] offset 1h
            ) > 1e6
          )
          and present_over_time(
            instance:pmu_derived_denominator:rate5m{metric="remote_dram_read_ratio"}[1h] offset 6h
          )

  # What the dashboards would otherwise repeat in each query.
  - name: pmu_exporter_dashboards
    rules:
      # Adds `scope`, such as "node 1", "socket 0" or "node 0 efficiency", for titles and legends.
      - record: numa_node:pmu_scope_info:named
        expr: |
          label_replace(
            label_join(
              label_replace(label_replace(label_replace(
                group without (metric, core, cpu) (pmu_derived_coverage_ratio),
                "scope", "host", "", ""),
                "scope", "socket $1", "socket", "(.+)"),
                "scope", "node $1", "numa_node", "(.+)"),
              "scope", " ", "scope", "core_type"
            ),
            "scope", "$1", "scope", "(.*) "
          )

      # Replicas share a `name`, so this adds `workload`, which has a pod's full name. A cgroup that
      # the exporter does not name, as before an upgrade, goes by its path.
      - record: cgroup:pmu_cgroup_info:named
        expr: |
          group without (k8s_namespace, k8s_pod, k8s_container) (
            label_join(
              pmu_cgroup_info{k8s_pod!=""},
              "workload", "/", "k8s_namespace", "k8s_pod", "k8s_container"
            )
            or label_join(pmu_cgroup_info{k8s_pod=""}, "workload", "", "name")
          )
          or ignoring (kind, name, workload) label_join(
            label_join(
              group without (event, numa_node) (
                pmu_cgroup_events_total or pmu_cgroup_cpu_seconds_total
              ),
              "name", "", "cgroup"
            ),
            "workload", "", "cgroup"
          )

      # The errors of a node's cores or CPUs are taken to add up in full, which errs on the wide side.
      - record: numa_node:pmu_derived_standard_error:mean5m
        expr: |
          sum without (core, cpu) (
            pmu_derived_standard_error{metric=~".*dram_read_ratio"}
            * rate(pmu_derived_denominator_total{metric=~".*dram_read_ratio"}[5m])
          )
          / (sum without (core, cpu) (
            rate(pmu_derived_denominator_total{metric=~".*dram_read_ratio"}[5m])
            and pmu_derived_standard_error{metric=~".*dram_read_ratio"}
          ) > 0)

      # Watts and bytes a second, with the `metric` of pmu_derived_status.
      - record: socket:pmu_energy_joules:rate5m
        expr: |
          label_replace(
            rate(pmu_energy_joules_total[5m]) and pmu_energy_joules_total,
            "metric", "energy_$1", "domain", "(.+)"
          )
          / ignoring (socket, domain) group_left ()
            (rate(pmu_derived_covered_seconds_total{metric=~"energy_.*"}[5m]) > 0)
      - record: socket:pmu_socket_link_bytes:rate5m
        expr: |
          label_replace(
            rate(pmu_socket_link_bytes_total[5m]) and pmu_socket_link_bytes_total,
            "metric", "socket_link_traffic_$1", "direction", "(.+)"
          )
          / ignoring (socket, direction) group_left ()
            (rate(pmu_derived_covered_seconds_total{metric=~"socket_link_.*"}[5m]) > 0)

      # The sockets' built-in metrics by `metric`, since their families have other names.
      - record: socket:pmu_derived:rate5m
        expr: |
          socket:pmu_energy_joules:rate5m
          or socket:pmu_socket_link_bytes:rate5m
          or label_replace(
            socket:pmu_memory_read_bytes:rate5m + socket:pmu_memory_written_bytes:rate5m,
            "metric", "memory_bandwidth", "", ""
          )
      - record: socket:pmu_dram_read_latency_seconds:named
        expr: |
          label_replace(
            pmu_dram_read_latency_seconds, "metric", "dram_latency_$1", "locality", "(.+)"
          )
