"""Which hosts and workloads read remote DRAM most, and can that be trusted?"""

from . import panels, shared, tables
from .layout import FLEET, METRIC, WORKLOAD, Dashboard, multi_variable, query_variable
from .panels import BYTES_PER_SECOND, COUNT, SHARE, Json
from .promql import REMOTE, with_microarchitecture
from .shared import link_hosts
from .tables import Column

CHOSEN = '{metric="$metric", requests=~"$requests", bound=~"$bound"}'
KIND = "{{requests}}, {{bound}} bound"
BUSY_HOSTS = (
    f"(instance:pmu_derived:ratio_rate5m{CHOSEN}"
    f" and instance:pmu_derived_denominator:rate5m{CHOSEN} >= $min_reads)"
)
WORST_HOSTS = f"topk(20, {BUSY_HOSTS})"
STATUS = 'pmu_derived_status{metric="$metric"}'
NOT_MEASURING = (
    'group by (instance, status) (pmu_derived_status{metric="$metric", status!="ok"}'
    f' or label_replace(pmu_cpu_info unless on (instance) {STATUS},'
    ' "status", "not_configured", "", "")'
    ' or label_replace(up{job="pmu_exporter"} == 0, "status", "down", "", ""))'
)


def variables() -> list[Json]:
    info = 'instance:pmu_derived_info:unchanged5m{metric="$metric"}'
    return [
        query_variable(
            "metric",
            "Metric",
            "label_values(pmu_derived_status, metric)",
            regex="/^(.*_(?:read|traffic)_ratio)$/",
            current={"text": REMOTE, "value": REMOTE},
        ),
        multi_variable("requests", "Requests", f"label_values({info}, requests)", allValue=".*"),
        multi_variable("bound", "Bound", f"label_values({info}, bound)", allValue=".*"),
        {
            "type": "textbox",
            "name": "min_reads",
            "label": "Least reads/s",
            "description": "Hosts with less traffic are idle, and their share does not matter.",
            "query": "1000000",
            "current": {"text": "1000000", "value": "1000000"},
        },
    ]


def worst_hosts() -> Json:
    def of_worst(series: str, labels: str = "instance") -> str:
        return f"max by ({labels}) ({series} and on ({labels}) {WORST_HOSTS})"

    kind = "instance, requests, bound"
    error = 'instance:pmu_derived_standard_error:max{metric="$metric"}'
    coverage = 'instance:pmu_derived_coverage_ratio:min{metric="$metric"}'
    # Every column has the same labels, so that a hybrid CPU's two rows are not mixed up.
    rows = f"* on (instance) group_right () group by ({kind}) ({WORST_HOSTS})"
    table = tables.table(
        "Worst hosts",
        "The 20 highest shares over five minutes, among hosts with real traffic. Compare two hosts "
        "only if their requests and bound agree. The error is two standard errors of a 30 s "
        "window on the host's worst scope. Such reads are those in the share's numerator. Click a "
        "host to open it.",
        "instance microarchitecture requests bound",
        [
            Column("Share", with_microarchitecture(f"max by ({kind}) ({WORST_HOSTS})"), SHARE),
            Column("Error", f"2 * {of_worst(error)} {rows}", SHARE, 2),
            Column("Coverage", f"{of_worst(coverage)} {rows}", SHARE),
            Column(
                "Such reads/s",
                of_worst(f"instance:pmu_derived_numerator:rate5m{CHOSEN}", kind),
                COUNT,
            ),
        ],
        "No host has data. Are the recording rules loaded?",
    )
    bar = {
        "min": 0,
        "max": 1,
        "color": {"mode": "fixed", "fixedColor": "orange"},
        "custom.cellOptions": {"type": "gauge", "mode": "basic"},
        "custom.width": 180,
    }
    panels.override(table, "Value #A", bar)
    return link_hosts(table)


def worst_workloads() -> Json:
    columns = shared.WorkloadColumns("", f"topk(20, {shared.REMOTE_READS} > 0)")
    return columns.table(
        "Workloads with the most remote DRAM reads",
        "The top 20. Click one to open it, and to compare it across hosts." + shared.COLUMNS_ARE,
        "workload instance verdict",
        [columns.remote_reads(), columns.measured(), columns.predicted(), columns.cost()],
        "No host measures its workloads' reads.",
    )


def predicted_workloads() -> Json:
    time = "sum by (instance, cgroup) (rate(pmu_cgroup_cpu_seconds_total[5m]))"
    remote_time = f"{time} * max by (instance, cgroup) ({shared.PREDICTED}) > 0.01"
    unmeasured = f"{remote_time} unless on (instance, cgroup) {shared.REMOTE_READS}"
    columns = shared.WorkloadColumns("", f"topk(20, {unmeasured})")
    return columns.table(
        "Workloads that are only predicted to read remote DRAM",
        "Where reads are not measured, as in most virtual machines: the top 20 by CPUs times"
        " predicted share. Predicted: " + shared.PREDICTED_IS,
        "workload instance verdict",
        [columns.predicted(), columns.cpus()],
        "None.",
    )


def busiest_memory() -> Json:
    read, written = (f"instance:pmu_memory_{way}_bytes:rate5m" for way in ("read", "written"))
    busiest = f"topk(20, {read} + {written})"
    table = tables.table(
        "Busiest memory",
        "From hosts with `memory_bandwidth` among their metrics.",
        "instance",
        [
            Column("Total", f"max by (instance) ({busiest})", BYTES_PER_SECOND),
            Column("Read", f"max by (instance) ({read} and {busiest})", BYTES_PER_SECOND),
            Column("Written", f"max by (instance) ({written} and {busiest})", BYTES_PER_SECOND),
        ],
        "No host measures memory bandwidth.",
    )
    for value in "ABC":
        panels.override(table, f"Value #{value}", {"custom.width": 110})
    return link_hosts(table)


def hosts_that_cannot_measure() -> Json:
    rows = f"{with_microarchitecture(NOT_MEASURING)} or on (instance) {NOT_MEASURING}"
    table = tables.table(
        "Hosts that cannot measure",
        "These hosts are missing from the other panels, or only partly in them.",
        "instance microarchitecture status",
        [Column("", rows)],
        "Every host measures it.",
        status=tables.LABELS["status"]._replace(title="Why", width=None),
    )
    return link_hosts(table)


def fleets_share() -> Json:
    kind = "requests, bound"
    return tables.table(
        "Fleet's share",
        "Numerators over denominators, for each set of comparable hosts.",
        "requests bound",
        [
            Column("Hosts", f"count by ({kind}) (instance:pmu_derived:ratio_rate5m{CHOSEN})"),
            Column(
                "Share",
                f"sum by ({kind}) (fleet:pmu_derived_numerator:rate5m{CHOSEN})"
                f" / (sum by ({kind}) (fleet:pmu_derived_denominator:rate5m{CHOSEN}) > 0)",
                SHARE,
            ),
        ],
        "not measured",
        requests=tables.LABELS["requests"]._replace(width=None),
    )


def hosts_by_status() -> Json:
    measuring = 'group by (instance, status) (pmu_derived_status{metric="$metric", status="ok"})'
    count = f"count by (status) ({measuring} or {NOT_MEASURING})"
    stat = panels.stat("Hosts", "By the status of the chosen metric.", count, COUNT, "{{status}}")
    stat["options"]["textMode"] = "value_and_name"
    return panels.in_words(stat)


def hosts_by_share() -> Json:
    bands = {
        "below 10 %": (0, 0.1, "green"),
        "10 to 40 %": (0.1, 0.4, "orange"),
        "40 to 65 %": (0.4, 0.65, "red"),
        "above 65 %": (0.65, 2, "purple"),
    }
    counts = (
        (band, f"sum(({BUSY_HOSTS} >= bool {low}) - ({BUSY_HOSTS} >= bool {high}))")
        for band, (low, high, _) in bands.items()
    )
    graph = panels.graph(
        "Hosts by share",
        "Hosts with real traffic. Choose requests and bound to see comparable ones only.",
        COUNT,
        *counts,
    )
    colours = {band: colour for band, (_, _, colour) in bands.items()}
    return panels.configure(panels.stacked(graph, colours), decimals=0)


def distribution() -> list[Json]:
    quantiles = panels.graph(
        "Median and worst tenth",
        "Of the hosts with real traffic, for each set of comparable hosts.",
        SHARE,
        (f"median: {KIND}", f"quantile by (requests, bound) (0.5, {BUSY_HOSTS})"),
        (f"90th percentile: {KIND}", f"quantile by (requests, bound) (0.9, {BUSY_HOSTS})"),
    )
    by_cpu = panels.graph(
        "By microarchitecture",
        "Numerators over denominators. Lines are comparable if requests and bound agree.",
        SHARE,
        ("{{microarchitecture}}: " + KIND, f"microarchitecture:pmu_derived:ratio_rate5m{CHOSEN}"),
    )
    return [panels.configure(panels.in_words(graph), max=1) for graph in (quantiles, by_cpu)]


def build() -> Json:
    board = Dashboard(
        FLEET,
        "Fleet",
        "Which hosts and workloads read remote DRAM most. Needs pmu_exporter's recording rules.",
        *variables(),
    )
    board.link_to("Workload by name", WORKLOAD)
    board.link_to("Any metric", METRIC)
    board.add(5, fleets_share(), hosts_by_status())
    board.add(8, shared.alerts("", "instance"))
    board.add(10, worst_hosts())

    board.heading("Workloads")
    board.add(10, worst_workloads())
    board.add(6, predicted_workloads())

    board.heading("Distribution")
    board.add(9, *distribution())
    board.add(9, hosts_by_share(), busiest_memory())
    board.heading("Not measured")
    board.add(8, hosts_that_cannot_measure())
    return board.json
