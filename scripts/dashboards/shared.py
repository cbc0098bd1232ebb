"""The tables of alerts and of workloads, which several dashboards have."""

from typing import Sequence

from . import tables
from .layout import HOST, WORKLOAD
from .panels import COUNT, SHARE, Json
from .promql import WORKLOADS
from .tables import Column, cell

MEASURED = "cgroup:pmu_measured_remote_ratio:rate5m"
PREDICTED = "pmu_cgroup_expected_remote_ratio"
COST = "pmu_cgroup_estimated_remote_stall_ratio"
REMOTE_READS = "cgroup:pmu_derived_numerator:rate5m"

MEASURED_IS = "The PMU's count of the workload's DRAM reads that another node served."
PREDICTED_IS = (
    "The share that is expected from where it runs and where its pages are, if it read them all"
    " evenly. No PMU."
)
COST_IS = "An estimate of the share of its cycles that local memory would save."
COLUMNS_ARE = f" Measured: {MEASURED_IS} Predicted: {PREDICTED_IS} Cost: {COST_IS}"


def link_hosts(table: Json) -> Json:
    return tables.link(table, "instance", HOST, instance=cell("instance"))


def link_workloads(table: Json) -> Json:
    return tables.link(
        table, "workload", WORKLOAD, instance=cell("instance"), cgroup=cell("cgroup")
    )


def alerts(where: str, host_column: str) -> Json:
    chosen = f'ALERTS{{alertname=~"Pmu.*"{where and ", " + where}}}'
    names = f"topk by (instance, cgroup) (1, {WORKLOADS}{{{where}}})"
    named = f"{chosen} * on (instance, cgroup) group_left (workload) {names}"
    rows = f"{named} or ignoring (workload) {chosen}"
    labels = "alertname, alertstate, instance, numa_node, cgroup, workload"
    table = tables.table(
        "Alerts",
        "pmu_exporter's alerts, from Prometheus's series ALERTS. Click a host or a workload to"
        " open it. docs/runbook.md has a section for each alert.",
        f"alertname alertstate {host_column} numa_node workload -cgroup",
        [Column("", f"group by ({labels}) ({rows})")],
        "No alert is pending or firing.",
    )
    table["options"]["sortBy"] = [{"displayName": "State", "desc": False}]
    return link_workloads(link_hosts(table) if host_column == "instance" else table)


class WorkloadColumns:
    """The columns for some workloads: those that `where` selects, and `among` has a series for."""

    def __init__(self, where: str, among: str = "") -> None:
        self.where = where
        self.among = f" and on (instance, cgroup) {among}" if among else ""

    def _of(self, series: str, labels: str = "") -> str:
        return f"max by (instance, cgroup{labels}) ({series}{{{self.where}}}{self.among})"

    def remote_reads(self, labels: str = "") -> Column:
        return Column("Remote reads/s", self._of(REMOTE_READS, labels), COUNT)

    def measured(self) -> Column:
        return Column("Measured", self._of(MEASURED), SHARE)

    def predicted(self) -> Column:
        return Column("Predicted", self._of(PREDICTED), SHARE)

    def cost(self) -> Column:
        return Column("Cost", self._of(COST), SHARE)

    def cpus(self) -> Column:
        time = f"rate(pmu_cgroup_cpu_seconds_total{{{self.where}}}[5m])"
        live = f"{time} and pmu_cgroup_cpu_seconds_total{{{self.where}}}"
        return Column("CPUs", f"sum by (instance, cgroup) ({live}{self.among})", COUNT, 2)

    def table(
        self, title: str, about: str, labels: str, columns: Sequence[Column], empty: str
    ) -> Json:
        names = Column("", self._of(WORKLOADS, ", workload"))
        verdicts = Column("", self._of("pmu_cgroup_placement_info", ", verdict"))
        table = tables.table(title, about, f"{labels} -cgroup", [names, verdicts, *columns], empty)
        return link_workloads(link_hosts(table) if "instance" in labels.split() else table)
