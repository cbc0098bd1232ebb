"""Every panel and every query of the runbook has data, on a lab machine with fleet.json."""

import re

import pytest

from harness import ROOT
from harness.fleet import Recording, fleet_config, write_storage
from harness.grafana import OpenDashboard
from harness.prometheus import Prometheus
from harness.rules import FILES

pytestmark = pytest.mark.xdist_group("recommended")

HOST, CGROUP = "db-17", "/db.service"
QUERIES = re.findall(r"```promql\n(.*?)```", (ROOT / "docs/runbook.md").read_text(), re.S)
ONLY_FOR_FAULTS = {
    "Alerts",
    "Hosts that cannot measure",
    "Workloads that are only predicted to read remote DRAM",
}
# Its service is idle. test_dashboard_pictures.py has busy ones, from a recording.
NEED_BUSY_WORKLOADS = {"Workloads", "Workloads with the most remote DRAM reads"}

SERVICE = f"""
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup{CGROUP}
(
    echo 0 >/sys/fs/cgroup{CGROUP}/cgroup.procs
    exec busybox sh -c 'while sleep 1; do :; done'
) &>/dev/null &
start_daemon
"""


@pytest.fixture(scope="module")
def prometheus(lab, tmp_path_factory):
    recording = Recording(lab, "icelake-sp", SERVICE, n_scrapes=3, config=fleet_config())
    folder = tmp_path_factory.mktemp("recommended")
    config = {"global": {"evaluation_interval": "1s"}, "rule_files": [str(it) for it in FILES]}
    up = [(age, text + "up 1\n") for age, text in recording.scrapes]
    server = Prometheus(folder, config, write_storage(folder, {HOST: up}))
    try:
        server.wait_until_listening()
        server.wait_for("count_over_time(instance:pmu_memory_written_bytes:rate5m[1m]) > 2")
        yield server
    finally:
        server.stop()


@pytest.mark.parametrize("uid", ["pmu-fleet", "pmu-host", "pmu-metric"])
def test_every_panel_has_data(prometheus, uid):
    ((_, now),) = prometheus.query("vector(time())")
    board = OpenDashboard(prometheus, now, uid)
    assert board.lacking_data() <= ONLY_FOR_FAULTS | NEED_BUSY_WORKLOADS


def test_every_query_of_the_runbook_has_an_answer(prometheus):
    filled = [query.replace("HOST", HOST).replace("CGROUP", CGROUP) for query in QUERIES]
    assert len(filled) > 5 and [query for query in filled if not prometheus.query(query)] == []
