"""Pieces of PromQL that more than one dashboard needs."""

REMOTE = "remote_dram_read_ratio"
CROSS_NODE = "cross_node_dram_read_ratio"
DRAM = "dram_read_ratio"
STALLS = "memory_stall_ratio"
IPC = "instructions_per_cycle"
LATENCY = "read_latency_cycles"

ON_HOST = 'instance="$instance"'
GRAPH, NOW = "$__rate_interval", "5m"

SCOPES = "numa_node:pmu_scope_info:named"
SCOPE_LABELS = "job, socket, numa_node, core_type"
WORKLOADS = "cgroup:pmu_cgroup_info:named"


def live_rate(counter: str, span: str) -> str:
    """Ends when the counter does, not a whole span later."""
    return f"(rate({counter}[{span}]) and {counter})"


def covered_rate(counter: str, covered: str, span: str, labels: str) -> str:
    """Per second of covered time, as in rules.yml. A quotient of two rates does not need that."""
    time = f"avg by ({labels}) (rate({covered}[{span}]) > 0 and {covered} offset {span})"
    divisor = f"({time} or group by ({labels}) ({counter}))"
    return f"({live_rate(counter, span)} / on ({labels}) group_left () {divisor})"


def quotient(numerator: str, denominator: str) -> str:
    """Leaves out what has no traffic."""
    return f"({numerator} / ({denominator} > 0))"


def ratio(family: str, selector: str, span: str, labels: str) -> str:
    """Sums the numerators and denominators by some labels, and divides."""
    numerator, denominator = (
        f"sum by ({labels}) {live_rate(f'{family}_{part}_total{{{selector}}}', span)}"
        for part in ("numerator", "denominator")
    )
    return quotient(numerator, denominator)


def node_ratio(metric: str) -> str:
    return ratio("pmu_derived", f'{ON_HOST}, metric="{metric}"', GRAPH, SCOPE_LABELS)


def cgroup_ratio(metric: str, span: str, where: str = ON_HOST) -> str:
    return ratio("pmu_cgroup_derived", f'{where}, metric="{metric}"', span, "instance, cgroup")


def per_node(aggregator: str, expr: str) -> str:
    return f"{aggregator} by ({SCOPE_LABELS}) ({expr})"


def with_scope(expr: str, where: str = ON_HOST) -> str:
    """Adds a label `scope`, such as "node 1"."""
    return f"{expr} * on ({SCOPE_LABELS}) group_left (scope) {SCOPES}{{{where}}}"


def with_workload(expr: str, where: str = ON_HOST) -> str:
    """Adds a label `workload`."""
    names = f"topk by (instance, cgroup) (1, {WORKLOADS}{{{where}}})"
    return f"{expr} * on (instance, cgroup) group_left (workload) {names}"


def with_microarchitecture(expr: str) -> str:
    cpus = "topk by (instance) (1, instance:pmu_cpu_info:latest)"
    return f"{expr} * on (instance) group_left (microarchitecture) {cpus}"


def part_of_remote_reads(where: str = ON_HOST) -> str:
    """Each cgroup's part of its host's remote reads."""
    reads = "cgroup:pmu_derived_numerator:rate5m"
    of_all = f"(sum({reads}{{{ON_HOST}}}) > 0)"
    return f"sum by (instance, cgroup) ({reads}{{{where}}}) / on () group_left () {of_all}"
