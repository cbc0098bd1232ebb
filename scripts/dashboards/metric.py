"""Any metric or event that a host exports: built-in, a vendor's or the user's own."""

from . import panels, tables
from .layout import FLEET, HOST, INSTANCE_VARIABLE, METRIC, Dashboard, query_variable
from .panels import COUNT, SHARE, Json
from .promql import GRAPH, ON_HOST, REMOTE
from .promql import cgroup_ratio, covered_rate, node_ratio, per_node, with_microarchitecture
from .promql import with_scope, with_workload
from .tables import Column, cell

CHOSEN = 'metric="$metric"'
VALUE_IS = (
    "In the unit above, where 1 is 100 % of a ratio. A total is given per second. A gauge without"
    " totals is the mean of what the exporter reports, such as its CPUs, however busy each is."
)


def gauges(where: str) -> str:
    chosen = f"{where and where + ', '}{CHOSEN}"
    return f"pmu_$metric{{{where}}} or socket:pmu_dram_read_latency_seconds:named{{{chosen}}}"


def rates(where: str, span: str) -> str:
    """Of the metrics that are totals."""
    chosen = f"{where and where + ', '}{CHOSEN}"
    total = f"rate(pmu_${{metric}}_total{{{where}}}[{span}])"
    covered = f"(rate(pmu_derived_covered_seconds_total{{{chosen}}}[{span}]) > 0)"
    own = f"{total} / on (job, instance, core_type) group_left () {covered}"
    return f"{own} or socket:pmu_derived:rate5m{{{chosen}}}"


def on_this_host() -> Json:
    ratio = node_ratio("$metric")
    others = f"{per_node('avg', gauges(ON_HOST))} or {per_node('sum', rates(ON_HOST, GRAPH))}"
    values = with_scope(f"({ratio} or {others})")
    return panels.graph("$metric", VALUE_IS, COUNT, ("{{scope}}", values))


def on_every_host() -> Json:
    ratios = f"max by (instance, requests, bound) (instance:pmu_derived:ratio_rate5m{{{CHOSEN}}})"
    values = (
        f"{ratios} or on (instance) avg by (instance) ({gauges('')})"
        f" or on (instance) sum by (instance) ({rates('', '5m')})"
    )
    table = tables.table(
        "Hosts",
        "The 50 highest. A ratio or a total covers five minutes, and a gauge is the mean of the"
        " host's scopes. A vendor's or custom name need not mean the same on two hosts.",
        "instance microarchitecture requests bound",
        [Column("Value", with_microarchitecture(f"topk(50, {values})"), COUNT)],
        "No host measures it.",
    )
    variables = {"instance": cell("instance"), "metric": "${metric:percentencode}"}
    return tables.link(table, "instance", METRIC, **variables)


def definition() -> Json:
    def newest(family: str, labels: str) -> Column:
        series = f"timestamp(pmu_derived_{family}{{{ON_HOST}, {CHOSEN}}})"
        rows = f"topk by (core_type) (1, {series})"
        return Column("", f"group by (metric, core_type, {labels}) ({rows})")

    return tables.table(
        "Definition",
        "What the metric is on this CPU, or why it is missing.",
        "core_type status unit method expr -metric",
        [newest("status", "status"), newest("method_info", "unit, method"), newest("info", "expr")],
        "It is not among this host's metrics.",
    )


def quality() -> list[Json]:
    def worst(aggregator: str, family: str) -> str:
        return with_scope(per_node(aggregator, f"pmu_derived_{family}{{{ON_HOST}, {CHOSEN}}}"))

    error = panels.graph(
        "Its error",
        "Two standard errors of the exporter's window, in the metric's unit, on the worst CPU.",
        COUNT,
        ("{{scope}}", f"2 * {worst('max', 'standard_error')}"),
    )
    coverage = panels.graph(
        "Its coverage",
        "The share of the time that was really counted.",
        SHARE,
        ("{{scope}}", worst("min", "coverage_ratio")),
    )
    return [panels.configure(error, noValue="not known"), panels.configure(coverage, max=1)]


def by_workload() -> Json:
    highest = with_workload(f"topk(10, {cgroup_ratio('$metric', GRAPH)})")
    graph = panels.graph(
        "By workload", "The ten highest at each time.", COUNT, ("{{workload}}", highest)
    )
    return panels.configure(graph, noValue="not among this host's cgroups.metrics")


def event() -> Json:
    chosen = f'{{{ON_HOST}, event="$event"}}'
    counts = covered_rate(
        f"pmu_events_total{chosen}", f"pmu_event_covered_seconds_total{chosen}", GRAPH, "core_type"
    )
    summed = f"sum by (socket, numa_node, core_type) {counts}"
    # Not by scope: an event's PMU may have no metric, and so no scope with a name.
    legend = f'label_replace({summed}, "socket", "socket $1", "socket", "(.+)")'
    legend = f'label_replace({legend}, "numa_node", "node $1", "numa_node", "(.+)")'
    line = "$event {{socket}} {{numa_node}} {{core_type}}"
    return panels.graph("$event, a second", "", COUNT, (line, legend))


def build() -> Json:
    board = Dashboard(
        METRIC,
        "Any metric",
        "Plots any metric or event: built-in, a vendor's or your own.",
        INSTANCE_VARIABLE,
        query_variable(
            "metric",
            "Metric",
            f"label_values(pmu_derived_status{{{ON_HOST}}}, metric)",
            current={"text": REMOTE, "value": REMOTE},
        ),
        query_variable("event", "Event", f"label_values(pmu_event_status{{{ON_HOST}}}, event)"),
    )
    board.link_to("Fleet", FLEET)
    board.link_to("Host", HOST, "instance")
    board.add(5, definition())
    values = on_this_host()
    del values["fieldConfig"]["defaults"]["min"]  # A formula may be negative.
    values["fieldConfig"]["defaults"]["custom"]["axisSoftMin"] = 0
    board.add(8, values)
    board.add(7, *quality())
    board.add(8, by_workload())
    board.add(9, on_every_host())
    board.heading("Events")
    board.add(8, event())
    return board.json
