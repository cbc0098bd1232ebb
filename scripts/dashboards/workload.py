"""One workload on one host, and beside its namesakes on all hosts."""

from . import panels, shared, tables
from .layout import FLEET, HOST, METRIC, WORKLOAD, Dashboard, query_variable
from .panels import BYTES, COUNT, SHARE, Json
from .promql import CROSS_NODE, DRAM, GRAPH, IPC, LATENCY, ON_HOST, REMOTE, STALLS, WORKLOADS
from .promql import cgroup_ratio, covered_rate, live_rate, part_of_remote_reads, with_workload
from .shared import COST, MEASURED, PREDICTED
from .tables import Column, Label

HERE = f'{ON_HOST}, cgroup="$cgroup"'
NAMESAKES = f'{WORKLOADS}{{name="$same_name"}}'

REMEDIES = {
    "idle": "Idle: it uses less than 0.01 CPUs.",
    "local": "Local: its memory is where it runs.",
    "spans_nodes": "Spans nodes: bind it to one node, run one instance on each, or keep each thread"
    " with its data.",
    "node_full": "Node full: its node has no room for its pages. Make room, or run it where they"
    " are.",
    "memory_elsewhere": "Memory elsewhere: move its pages with migratepages, and bind it to one"
    " node.",
}


def variables() -> list[Json]:
    """A link needs only the host and the cgroup. A name narrows the hosts to those that run it."""
    named = f'{WORKLOADS}{{name=~"$name"}}'
    on_host = f'group by (cgroup, workload) ({WORKLOADS}{{name=~"$name", {ON_HOST}}})'
    return [
        query_variable(
            "name",
            "Name",
            f"label_values({WORKLOADS}, name)",
            includeAll=True,
            allValue=".*",
            current={"text": "All", "value": "$__all"},
        ),
        query_variable("instance", "Host", f"label_values({named}, instance)"),
        query_variable(
            "cgroup",
            "Workload",
            # The subquery also finds what has ended since.
            f"query_result(last_over_time(({on_host})[$__range:1m]) or {on_host})",
            regex='/cgroup="(?<value>.*)", ?workload="(?<text>.*)"/',
        ),
        query_variable("same_name", "", f"label_values({WORKLOADS}{{{HERE}}}, name)", hide=2),
    ]


def verdict() -> Json:
    remedies = tables.words(REMEDIES, **tables.VERDICT_COLOURS)
    return tables.table(
        "Placement",
        "The verdict goes by the measured remote share, and without one by the predicted share.",
        "workload kind verdict -cgroup",
        [
            Column("", f"group by (cgroup, workload, kind) ({WORKLOADS}{{{HERE}}})"),
            Column("", f"group by (cgroup, verdict) (pmu_cgroup_placement_info{{{HERE}}})"),
        ],
        "This workload is not running now.",
        verdict=Label("Verdict", 720, remedies),
    )


def headlines() -> list[Json]:
    def share(title: str, about: str, series: str, missing: str, coloured: bool = False) -> Json:
        steps = panels.REMOTE_SHARE_STEPS if coloured else None
        stat = panels.stat(title, about, f"max({series}{{{HERE}}})", SHARE, steps=steps)
        return panels.configure(stat, noValue=missing)

    return [
        share("Measured remote", shared.MEASURED_IS, MEASURED, "none", coloured=True),
        share("Predicted remote", shared.PREDICTED_IS, PREDICTED, "none"),
        share("Estimated cost", shared.COST_IS, COST, "none"),
        panels.stat(
            "Part of remote reads", "Of all on its host.", part_of_remote_reads(HERE), SHARE
        ),
        panels.stat(
            "DRAM reads/s",
            "Below a million, the shares hardly matter.",
            f"sum(cgroup:pmu_derived_denominator:rate5m{{{HERE}}})",
            COUNT,
        ),
        panels.stat(
            "Coverage",
            "The share of the host's counts whose cgroup is known.",
            f"min(pmu_cgroup_coverage_ratio{{{ON_HOST}}})",
            SHARE,
        ),
    ]


def ratio(metric: str) -> str:
    return cgroup_ratio(metric, GRAPH, HERE)


def shares() -> list[Json]:
    measured = panels.graph(
        "Measured remote share",
        "Of its DRAM reads. The two lines differ where a socket has several nodes.",
        SHARE,
        ("remote", ratio(REMOTE)),
        ("any other node", ratio(CROSS_NODE)),
    )
    predicted = panels.graph(
        "Predicted remote share",
        shared.PREDICTED_IS,
        SHARE,
        ("predicted", f"max({PREDICTED}{{{HERE}}})"),
    )
    dashed = {"color": {"mode": "fixed", "fixedColor": "purple"}}
    panels.override(predicted, "predicted", dashed | {"custom.lineStyle": {"fill": "dash"}})
    panels.configure(predicted, noValue="no pages are known")
    return [panels.configure(panel, max=1) for panel in (measured, predicted)]


def places() -> list[Json]:
    time = live_rate(f"pmu_cgroup_cpu_seconds_total{{{HERE}}}", GRAPH)
    pages = f"pmu_cgroup_memory_bytes{{{HERE}}}"
    node = "node {{numa_node}}"
    graphs = (
        panels.graph("Where it runs, in CPUs", "", COUNT, (node, f"sum by (numa_node) {time}")),
        panels.graph("Where its pages are", "", BYTES, (node, f"sum by (numa_node) ({pages})")),
    )
    return [panels.stacked(graph, {}) for graph in graphs]


def effects() -> list[Json]:
    return [
        panels.graph(
            "Read latency, in cycles",
            "Of its reads that left a core.",
            COUNT,
            ("latency", ratio(LATENCY)),
        ),
        panels.graph("Instructions per cycle", "", COUNT, ("IPC", ratio(IPC))),
        panels.graph(
            "DRAM share and stalls",
            "DRAM's share of its reads that left a core, and the share of its cycles that waited"
            " for a miss of the last cache.",
            SHARE,
            ("DRAM share", ratio(DRAM)),
            ("stalled cycles", ratio(STALLS)),
        ),
    ]


def events() -> Json:
    counts = f"pmu_cgroup_events_total{{{HERE}}}"
    rates = covered_rate(counts, f"pmu_event_covered_seconds_total{{{ON_HOST}}}", GRAPH, "event")
    graph = panels.graph(
        "Events a second",
        "Not for dividing: two events may be counted at different times.",
        COUNT,
        ("{{event}}", f"sum by (event) {rates}"),
    )
    return panels.logarithmic(graph)


def on_every_host() -> list[Json]:
    columns = shared.WorkloadColumns("", NAMESAKES)
    table = columns.table(
        "$same_name on every host",
        "One that stands out has a placement problem; if all are alike, the workload has one."
        " Compare two hosts only if their requests and bound agree." + shared.COLUMNS_ARE,
        "workload instance verdict requests bound",
        [columns.measured(), columns.predicted(), columns.remote_reads(", requests, bound")],
        "It is not running now.",
    )
    worst = f"topk(10, {MEASURED} and on (instance, cgroup) {NAMESAKES})"
    graph = panels.graph(
        "Measured remote share of $same_name",
        "The ten highest at each time.",
        SHARE,
        ("{{instance}} {{workload}}", with_workload(worst, 'name="$same_name"')),
    )
    return [table, panels.configure(graph, max=1)]


def path() -> Json:
    row = Column("", f"group by (cgroup) ({WORKLOADS}{{{HERE}}})")
    return tables.table("Path", "Below /sys/fs/cgroup.", "cgroup", [row], "It is not running now.")


def build() -> Json:
    board = Dashboard(
        WORKLOAD,
        "Workload",
        "One workload's memory locality. Needs `cgroups` in the host's config.",
        *variables(),
    )
    board.link_to("Fleet", FLEET)
    board.link_to("Host", HOST, "instance")
    board.link_to("Any metric", METRIC, "instance")
    board.add(4, verdict())
    board.add(3, *headlines())
    board.add(7, *shares())
    board.add(7, *places())

    board.heading("The same name on every host")
    table, graph = on_every_host()
    board.add(9, table)
    board.add(9, graph)

    board.heading("Effects")
    board.add(7, *effects())
    board.add(7, events())
    board.add(4, path())
    return board.json
