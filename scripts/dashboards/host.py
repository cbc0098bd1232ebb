"""One host, by NUMA node and by service. Reads only the exporter's own series."""

from . import panels
from .layout import FLEET, HOST, INSTANCE_VARIABLE, SERVICE, Dashboard, multi_variable
from .panels import BYTES_PER_SECOND, COUNT, SECONDS, SHARE, WATTS, Column, Json
from .promql import DRAM, GRAPH, IPC, LATENCY, NOW, ON_HOST, REMOTE
from .promql import cgroup_rate, cgroup_ratio, live_rate, part_of_remote_reads, quotient

BAND = (
    " The band is two standard errors of the exporter's window. Where the exporter reports cores"
    " or CPUs, their errors are taken to add up in full, so the band errs on the wide side."
)
RETIRING = "topdown_retiring_ratio"
MEAN = " Where the exporter reports cores or CPUs, each counts alike, however busy it is."


def series(family: str, metric: str) -> str:
    return f'pmu_derived_{family}{{{ON_HOST}, metric="{metric}"}}'


def by_node(aggregator: str, expr: str) -> str:
    """Aggregates into a label `scope`, such as "node 1", whichever scope labels there are."""
    expr = f'label_replace({expr}, "scope", "host", "", "")'
    expr = f'label_replace({expr}, "scope", "socket $1", "socket", "(.+)")'
    expr = f'label_replace({expr}, "scope", "node $1", "numa_node", "(.+)")'
    expr = f'label_join({expr}, "scope", " ", "scope", "core_type")'
    return f'{aggregator} by (scope) (label_replace({expr}, "scope", "$1", "scope", "(.*) "))'


def rate(part: str, metric: str, span: str) -> str:
    return live_rate(series(f"{part}_total", metric), span)


def node_ratio(metric: str) -> str:
    return quotient(
        by_node("sum", rate("numerator", metric, GRAPH)),
        by_node("sum", rate("denominator", metric, GRAPH)),
    )


def host_ratio(metric: str) -> str:
    """A hybrid CPU's two kinds of core stay apart: they may count different requests."""
    return quotient(
        f"sum by (core_type) {rate('numerator', metric, NOW)}",
        f"sum by (core_type) {rate('denominator', metric, NOW)}",
    )


def only_its_node(expr: str) -> str:
    return expr + ' and on (scope) label_replace(vector(1), "scope", "$scope", "", "")'


def for_each_node(panel: Json) -> Json:
    return {**panel, "repeat": "scope", "repeatDirection": "h", "maxPerRow": 4}


def node_band(title: str, about: str, metric: str, colour: str) -> Json:
    """Grafana fills between named series only, so each node gets a panel of its own."""
    error, weight = series("standard_error", metric), rate("denominator", metric, GRAPH)
    mean_error = quotient(
        by_node("sum", f"{error} * {weight}"), by_node("sum", f"{weight} and {error}")
    )
    panel = panels.band_graph(
        f"{title}: $scope",
        about + BAND,
        SHARE,
        only_its_node(node_ratio(metric)),
        f"2 * {mean_error}",
        colour,
    )
    return for_each_node(panel)


def slot_share(part: str) -> str:
    """From the gauge, since most CPUs have totals for only some parts."""
    return by_node("avg", f"pmu_topdown_{part}_ratio{{{ON_HOST}}}")


def topdown() -> Json:
    parts = {
        "retiring": "green",
        "bad_speculation": "purple",
        "frontend_bound": "blue",
        "backend_bound": "orange",
    }
    panel = panels.graph(
        "Pipeline slots: $scope",
        "Needs `topdown` among the host's metrics. On AMD, the SMT sibling has the rest." + MEAN,
        SHARE,
        *((part.replace("_", " "), only_its_node(slot_share(part))) for part in parts),
    )
    defaults = panel["fieldConfig"]["defaults"]
    defaults["custom"].update(lineWidth=1, fillOpacity=70, stacking={"mode": "normal"})
    defaults["max"] = 1
    for part, colour in parts.items():
        fixed = {"color": {"mode": "fixed", "fixedColor": colour}}
        panels.override(panel, part.replace("_", " "), fixed)
    return for_each_node(panel)


def backend_causes() -> list[Json]:
    causes = {
        "memory_bound": "Slots that waited for data. Compare it with the node's remote share.",
        "core_bound": "Slots that waited for execution units, which no placement helps.",
    }
    return [
        panels.graph(
            part.replace("_", " ").capitalize(),
            about + MEAN,
            SHARE,
            ("{{scope}}", slot_share(part)),
        )
        for part, about in causes.items()
    ]


def headlines() -> list[Json]:
    core_type = "{{core_type}}"
    error = panels.stat(
        "Its error",
        "Two standard errors, on the worst scope.",
        f"2 * max by (core_type) ({series('standard_error', REMOTE)})",
        SHARE,
        core_type,
    )
    error["fieldConfig"]["defaults"]["decimals"] = 2
    return [
        panels.label_stat(
            "CPU", "", f"pmu_cpu_info{{{ON_HOST}}}", "{{microarchitecture}} ({{cpu_id}})"
        ),
        panels.stat(
            "Remote share",
            "Of the DRAM reads of the last five minutes.",
            host_ratio(REMOTE),
            SHARE,
            core_type,
            panels.REMOTE_SHARE_STEPS,
        ),
        error,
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
            f"sum by (core_type) {rate('numerator', DRAM, NOW)}",
            COUNT,
            core_type,
        ),
    ]


def services() -> Json:
    table = panels.table(
        "Services",
        "Over the last five minutes. Click a service to open it.",
        {"cgroup": "Service"},
        [
            Column("Remote reads/s", cgroup_rate("numerator", REMOTE, NOW), COUNT),
            Column("Part of all remote reads", part_of_remote_reads(NOW), SHARE),
            Column("Remote share", cgroup_ratio(REMOTE, NOW), SHARE),
            Column("DRAM share", cgroup_ratio(DRAM, NOW), SHARE),
            Column("IPC", cgroup_ratio(IPC, NOW), COUNT),
        ],
        "Set `cgroups` in this host's config.",
    )
    return panels.link(table, "cgroup", SERVICE, instance="${instance:percentencode}")


def bandwidth() -> Json:
    def line(way: str) -> tuple[str, str]:
        counter = f"pmu_memory_{way}_bytes_total{{{ON_HOST}}}"
        return "{{scope}} " + way, by_node("sum", live_rate(counter, GRAPH))

    return panels.graph(
        "Memory bandwidth",
        "From the memory controllers. Needs `memory_bandwidth` among the host's metrics.",
        BYTES_PER_SECOND,
        line("read"),
        line("written"),
    )


def sockets() -> list[Json]:
    def lines(family: str, label: str, *values: str) -> list[tuple[str, str]]:
        found = []
        for value in values:
            selector = f'{family}{{{ON_HOST}, {label}="{value}"}}'
            expr = live_rate(selector, GRAPH) if family.endswith("_total") else selector
            found.append(("{{scope}} " + value, by_node("sum", expr)))
        return found

    return [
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
            *lines("pmu_socket_link_bytes_total", "direction", "transmit", "receive"),
        ),
        panels.graph(
            "Power",
            "By the processor's own account. Needs `energy` among the host's metrics.",
            WATTS,
            *lines("pmu_energy_joules_total", "domain", "package", "dram"),
        ),
    ]


def definitions() -> Json:
    status, info = (f"pmu_derived_{family}{{{ON_HOST}}}" for family in ("status", "info"))
    on = "on (job, metric, core_type)"
    newest = f"topk by (job, metric, core_type) (1, timestamp({info}))"
    rows = f"{status} * {on} group_left (requests, bound, expr) {newest} or {on} {status}"
    table = panels.table(
        "Metrics",
        "What each metric covers on this CPU, or why it is missing.",
        {"metric": "Metric", "core_type": "Cores", "status": "Status"}
        | {"requests": "Requests", "bound": "Bound", "expr": "Formula"},
        [Column("", rows, COUNT)],
        "The host is not scraped.",
    )
    return panels.explain_status(table)


def build() -> Json:
    counted = (series("coverage_ratio", metric) for metric in (REMOTE, DRAM, RETIRING))
    scopes = by_node("group", " or ".join(counted))
    board = Dashboard(
        HOST,
        "Host",
        "One host's memory locality, by NUMA node and by service.",
        INSTANCE_VARIABLE,
        multi_variable("scope", "Node", f"query_result({scopes})", regex='/scope="([^"]+)"/'),
    )
    board.link_up("Fleet", FLEET)
    board.add(4, *headlines())

    board.heading("Locality by NUMA node")
    board.add(7, node_band("Remote share", "Of the node's DRAM reads.", REMOTE, "orange"))
    board.add(7, node_band("DRAM share", "Of the reads that left a core.", DRAM, "blue"))

    board.heading("Services")
    board.add(8, services())

    board.heading("Effects")
    board.add(
        8,
        panels.graph(
            "Read latency, in cycles",
            "Of all reads that left a core, those served by a cache included.",
            COUNT,
            ("{{scope}}", node_ratio(LATENCY)),
        ),
        panels.graph("Instructions per cycle", "", COUNT, ("{{scope}}", node_ratio(IPC))),
        bandwidth(),
    )

    board.heading("Sockets")
    board.add(8, *sockets())

    board.heading("Top-down")
    board.add(7, topdown())
    board.add(7, *backend_causes())

    board.heading("Trust")
    coverage = by_node("min", f"pmu_derived_coverage_ratio{{{ON_HOST}}}")
    board.add(
        8,
        panels.graph(
            "Coverage",
            "The share of the time that the node's least counted metric was on the counters. "
            "Rotation keeps it level; a fall means that someone else took counters.",
            SHARE,
            ("{{scope}}", coverage),
        ),
        definitions(),
    )
    return board.json
