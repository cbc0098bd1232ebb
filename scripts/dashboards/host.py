"""One host, by NUMA node and by workload."""

from . import panels, shared, tables
from .layout import FLEET, HOST, INSTANCE_VARIABLE, METRIC, Dashboard, multi_variable
from .panels import BYTES, BYTES_PER_SECOND, COUNT, SECONDS, SHARE, WATTS, Json
from .promql import DRAM, IPC, LATENCY, NOW, ON_HOST, REMOTE, SCOPE_LABELS, SCOPES, STALLS
from .promql import cgroup_ratio, covered_rate, node_ratio, part_of_remote_reads, per_node, ratio
from .promql import with_scope, with_workload
from .tables import Column, cell

ITS_NODE = f'{ON_HOST}, scope="$scope"'
BAND = (
    " The band is two standard errors of the exporter's window. Where the exporter reports cores"
    " or CPUs, their errors are taken to add up in full, so the band errs on the wide side."
)
RETIRING = "topdown_retiring_ratio"
MEAN = " Where the exporter reports cores or CPUs, each counts alike, however busy it is."


def series(family: str, metric: str) -> str:
    return f'pmu_derived_{family}{{{ON_HOST}, metric="{metric}"}}'


def host_ratio(metric: str) -> str:
    """A hybrid CPU's two kinds of core stay apart: they may count different requests."""
    return ratio("pmu_derived", f'{ON_HOST}, metric="{metric}"', NOW, "core_type")


def for_each_node(panel: Json) -> Json:
    return {**panel, "repeat": "scope", "repeatDirection": "h", "maxPerRow": 4}


def node_band(title: str, about: str, metric: str, colour: str) -> Json:
    """Grafana fills between named series only, so each node gets a panel of its own."""
    error = f'numa_node:pmu_derived_standard_error:mean5m{{{ON_HOST}, metric="{metric}"}}'
    value = with_scope(node_ratio(metric), ITS_NODE)
    margin = "2 * " + with_scope(per_node("max", error), ITS_NODE)
    return for_each_node(panels.band_graph(f"{title}: $scope", about + BAND, value, margin, colour))


def slot_share(part: str, where: str = ON_HOST) -> str:
    """From the gauge, since most CPUs have totals for only some parts."""
    return with_scope(per_node("avg", f"pmu_topdown_{part}_ratio{{{ON_HOST}}}"), where)


def topdown() -> Json:
    parts = {
        "retiring": "green",
        "bad speculation": "purple",
        "frontend bound": "blue",
        "backend bound": "orange",
    }
    panel = panels.graph(
        "Pipeline slots: $scope",
        "Needs `topdown` among the host's metrics. On AMD, the SMT sibling has the rest." + MEAN,
        SHARE,
        *((part, slot_share(part.replace(" ", "_"), ITS_NODE)) for part in parts),
    )
    return for_each_node(panels.configure(panels.stacked(panel, parts), max=1))


def backend_causes() -> list[Json]:
    causes = {
        "memory_bound": "Slots that waited for data. Compare it with the node's remote share.",
        "core_bound": "Slots that waited for execution units, which no placement helps.",
    }
    graphs = (
        panels.graph(
            part.replace("_", " ").capitalize(),
            about + MEAN,
            SHARE,
            ("{{scope}}", slot_share(part)),
        )
        for part, about in causes.items()
    )
    return [panels.configure(graph, max=1) for graph in graphs]


def headlines() -> list[Json]:
    core_type = "{{core_type}}"
    error = panels.stat(
        "Its error",
        "Two standard errors, on the worst scope.",
        f"2 * max by (core_type) ({series('standard_error', REMOTE)})",
        SHARE,
        core_type,
    )
    reads = covered_rate(
        series("numerator_total", DRAM), series("covered_seconds_total", DRAM), NOW, "core_type"
    )
    return [
        panels.label_stat("CPU", "", f"pmu_cpu_info{{{ON_HOST}}}", "{{microarchitecture}}"),
        panels.stat(
            "Remote share",
            "Of the DRAM reads of the last five minutes.",
            host_ratio(REMOTE),
            SHARE,
            core_type,
            panels.REMOTE_SHARE_STEPS,
        ),
        panels.configure(error, decimals=2),
        panels.stat(
            "Its coverage",
            "The share of the time that was really counted, on the worst CPU.",
            f"min by (core_type) ({series('coverage_ratio', REMOTE)})",
            SHARE,
            core_type,
        ),
        panels.stat(
            "DRAM share",
            "Of the reads that left a core in the last five minutes.",
            host_ratio(DRAM),
            SHARE,
            core_type,
        ),
        panels.stat(
            "DRAM reads/s",
            "Below a million, the shares hardly matter.",
            f"sum by (core_type) {reads}",
            COUNT,
            core_type,
        ),
    ]


def workloads() -> Json:
    columns = shared.WorkloadColumns(ON_HOST)
    return columns.table(
        "Workloads",
        "Click one to open it. Part: of all the host's remote reads." + shared.COLUMNS_ARE,
        "workload -instance verdict",
        [
            columns.remote_reads(),
            Column("Part", part_of_remote_reads(), SHARE),
            columns.measured(),
            columns.predicted(),
            columns.cost(),
            columns.cpus(),
            Column("IPC", cgroup_ratio(IPC, NOW), COUNT, 2),
        ],
        "Set cgroups in this host's config.",
    )


def workloads_over_time() -> list[Json]:
    most = with_workload(f"topk(5, {shared.REMOTE_READS}{{{ON_HOST}}})")
    free = f'pmu_numa_node_memory_bytes{{{ON_HOST}, state="free"}}'
    return [
        panels.graph(
            "Remote reads a second", "The five most at each time.", COUNT, ("{{workload}}", most)
        ),
        panels.graph(
            "Free memory",
            "A node without room sends its workloads' new pages to the others.",
            BYTES,
            ("node {{numa_node}}", f"max by (numa_node) ({free})"),
        ),
    ]


def effects() -> list[Json]:
    def graph(title: str, about: str, unit: str, metric: str) -> Json:
        return panels.graph(title, about, unit, ("{{scope}}", with_scope(node_ratio(metric))))

    return [
        graph(
            "Read latency, in cycles",
            "Of all reads that left a core, those served by a cache included.",
            COUNT,
            LATENCY,
        ),
        graph("Stalled cycles", "They wait for a miss of the last cache.", SHARE, STALLS),
        graph("Instructions per cycle", "", COUNT, IPC),
    ]


def sockets() -> list[Json]:
    def lines(name: str, label: str, *values: str) -> list[tuple[str, str]]:
        selectors = (f'{name}{{{ON_HOST}, {label}="{value.lower()}"}}' for value in values)
        return [("{{scope}} " + value, with_scope(it)) for value, it in zip(values, selectors)]

    bandwidth = (
        ("{{scope}} " + way, with_scope(f"socket:pmu_memory_{way}_bytes:rate5m{{{ON_HOST}}}"))
        for way in ("read", "written")
    )
    return [
        panels.graph(
            "Memory bandwidth",
            "From the memory controllers. Needs `memory_bandwidth` among the host's metrics.",
            BYTES_PER_SECOND,
            *bandwidth,
        ),
        panels.graph(
            "DRAM latency",
            "From a miss of the last cache to its data, for the socket whose cores asked. It rises"
            " as the memory or the links fill. Needs `dram_latency` among the host's metrics.",
            SECONDS,
            *lines("pmu_dram_read_latency_seconds", "locality", "local", "remote"),
        ),
        panels.graph(
            "Traffic between sockets",
            "Data on UPI, QPI or xGMI. Needs `socket_link_traffic` among the host's metrics.",
            BYTES_PER_SECOND,
            *lines("socket:pmu_socket_link_bytes:rate5m", "direction", "transmit", "receive"),
        ),
        panels.graph(
            "Power",
            "By the processor's own account. Needs `energy` among the host's metrics.",
            WATTS,
            *lines("socket:pmu_energy_joules:rate5m", "domain", "package", "DRAM"),
        ),
    ]


def coverage() -> Json:
    graph = panels.graph(
        "Coverage",
        "The share of the time that the least counted metric was on the counters. "
        "Rotation keeps it level; a fall means that someone else took counters.",
        SHARE,
        ("{{scope}}", with_scope(per_node("min", f"pmu_derived_coverage_ratio{{{ON_HOST}}}"))),
    )
    return panels.configure(graph, max=1)


def definitions() -> Json:
    status, info = (f"pmu_derived_{family}{{{ON_HOST}}}" for family in ("status", "info"))
    on = "on (job, metric, core_type)"
    newest = f"topk by (job, metric, core_type) (1, timestamp({info}))"
    rows = f"{status} * {on} group_left (requests, bound) {newest} or {on} {status}"
    table = tables.table(
        "Metrics",
        "What each metric covers on this CPU, or why it is missing. Click one to plot it.",
        "metric core_type status requests bound",
        [Column("", rows)],
        "The host is not scraped.",
    )
    table["options"]["sortBy"] = [{"displayName": "Metric", "desc": False}]
    variables = {"instance": "${instance:percentencode}", "metric": cell("metric")}
    return tables.link(table, "metric", METRIC, **variables)


def build() -> Json:
    of_cores = f'pmu_derived_coverage_ratio{{{ON_HOST}, metric=~"{REMOTE}|{DRAM}|{RETIRING}"}}'
    scopes = f"{SCOPES}{{{ON_HOST}}} and on ({SCOPE_LABELS}) {of_cores}"
    board = Dashboard(
        HOST,
        "Host",
        "One host's memory locality, by NUMA node and by workload.",
        INSTANCE_VARIABLE,
        multi_variable("scope", "Node", f"query_result({scopes})", regex='/scope="([^"]+)"/'),
    )
    board.link_to("Fleet", FLEET)
    board.link_to("Any metric", METRIC, "instance")
    board.add(4, *headlines())
    board.add(5, shared.alerts(ON_HOST, "-instance"))
    board.add(7, node_band("Remote share", "Of the node's DRAM reads.", REMOTE, "orange"))

    board.heading("Workloads")
    board.add(8, workloads())
    board.add(7, *workloads_over_time(), widths=(16, 8))

    board.heading("Effects")
    board.add(7, *effects())
    board.add(7, node_band("DRAM share", "Of the reads that left a core.", DRAM, "blue"))

    board.heading("Sockets")
    of_sockets = sockets()
    board.add(7, *of_sockets[:2])
    board.add(7, *of_sockets[2:])

    board.heading("Top-down")
    board.add(7, topdown())
    board.add(7, *backend_causes())

    board.heading("Trust")
    board.add(6, coverage())
    board.add(12, definitions())
    return board.json
