"""One cgroup on one host. Only the comparison with other hosts needs the recording rules."""

from . import panels
from .layout import FLEET, HOST, INSTANCE_VARIABLE, SERVICE, Dashboard, query_variable
from .panels import COUNT, SHARE, Column, Json
from .promql import DRAM, GRAPH, IPC, LATENCY, NOW, ON_HOST, REMOTE
from .promql import cgroup_rate, cgroup_ratio, live_rate, part_of_remote_reads

HERE = f'{ON_HOST}, cgroup="$cgroup"'


def ratio_graph(title: str, about: str, metric: str, unit: str) -> Json:
    return panels.graph(title, about, unit, ("{{cgroup}}", cgroup_ratio(metric, GRAPH, HERE)))


def on_other_hosts() -> Json:
    def recorded(name: str) -> str:
        return f'max by (instance, requests, bound) (cgroup:pmu_derived{name}{{cgroup="$cgroup"}})'

    table = panels.table(
        "The same service on every host",
        "A host that stands out has a placement problem; if all are alike, the service has one. "
        "Compare two hosts only if their requests and bound agree.",
        {"instance": "Host", "requests": "Requests", "bound": "Bound"},
        [
            Column("Remote share", recorded(":ratio_rate5m"), SHARE),
            Column("Remote reads/s", recorded("_numerator:rate5m"), COUNT),
        ],
        "No data. Are the recording rules loaded?",
    )
    return panels.link(table, "instance", SERVICE, cgroup="${cgroup:percentencode}")


def build() -> Json:
    events = f"pmu_cgroup_events_total{{{ON_HOST}}}"
    board = Dashboard(
        SERVICE,
        "Service",
        "One cgroup's memory locality. Needs `cgroups` in the host's config.",
        INSTANCE_VARIABLE,
        query_variable("cgroup", "Service", f"label_values({events}, cgroup)"),
    )
    board.link_up("Fleet", FLEET)
    board.link_up("Host", HOST)
    board.add(
        4,
        panels.stat(
            "Remote share",
            "Of the service's DRAM reads of the last five minutes.",
            cgroup_ratio(REMOTE, NOW, HERE),
            SHARE,
            steps=panels.REMOTE_SHARE_STEPS,
        ),
        panels.stat("Part of the host's remote reads", "", part_of_remote_reads(NOW, HERE), SHARE),
        panels.stat(
            "DRAM reads/s",
            "Below a million, the shares hardly matter.",
            cgroup_rate("numerator", DRAM, NOW, HERE),
            COUNT,
        ),
        panels.stat(
            "Coverage",
            "The share of the host's counts whose cgroup is known.",
            f"min(pmu_cgroup_coverage_ratio{{{ON_HOST}}})",
            SHARE,
        ),
    )
    board.add(
        8,
        ratio_graph("Remote share", "Of the service's DRAM reads.", REMOTE, SHARE),
        ratio_graph("DRAM share", "Of its reads that left a core.", DRAM, SHARE),
    )
    counts = live_rate(f"pmu_cgroup_events_total{{{HERE}}}", GRAPH)
    rates = panels.graph(
        "Events a second",
        "Not for dividing: two events may be counted at different times.",
        COUNT,
        ("{{event}}", f"sum by (event) {counts}"),
    )
    defaults = rates["fieldConfig"]["defaults"]
    defaults["custom"]["scaleDistribution"] = {"type": "log", "log": 10}
    del defaults["min"]
    board.add(
        8,
        ratio_graph("Read latency, in cycles", "Of its reads that left a core.", LATENCY, COUNT),
        ratio_graph("Instructions per cycle", "", IPC, COUNT),
        rates,
    )
    board.add(9, on_other_hosts())
    return board.json
