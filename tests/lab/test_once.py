"""`once` on counters that take turns, and where a host's state must be changed to test it."""

import json
import re

import pytest

from harness.exposition import Exposition
from harness.lab import DRAM

SCRIPT = """
preload sh
ask() {
    pmu_exporter once -M dram_read_ratio,remote_dram_read_ratio -e cycles --aggregate host "$@"
}
ask --strict --format json -- sh -c : >brief.json
ask --format table -- sh -c : >brief.txt
ask --strict --format table -- sleep 1 >table.txt
save_truth end
ask --duration 1s --format table >second.txt
ask -M 'wide=(r1c4 + r2c4 + r4c4 + r8c4 + r10c4) / r20c4' --duration 1ms >few.prom 2>few.log
pmu_exporter once --config.file rare.json --duration 1s >rare.prom 2>rare.log

pmu_exporter once --output /dev/stdout >stdout.txt 2>stdout.log || true
readlink /dev/stdout >stdout.link

set_online 3 0
start_daemon
scrape offline
stop_daemon
pmu_exporter once --config.file config.json --duration 10ms --strict >once.prom || echo $? >status
"""


@pytest.fixture(scope="module")
def run(lab):
    rare = {"duty": 0.01, "slice": "100ms"}
    return lab("haswell-ep", SCRIPT, config={"cpus": "3"}, files={"rare.json": rare})


def test_each_slot_has_a_turn_however_brief_the_command(run):
    answer = json.loads(run.text("brief.json"))
    assert answer["seconds"] < 0.1
    assert [it["status"] for it in answer["metrics"] + answer["events"]] == ["ok"] * 3


def test_a_missing_error_bar_has_its_reason(run):
    (value,) = json.loads(run.text("brief.json"))["metrics"][0]["values"]
    assert (value["standard_error"], value["standard_error_gap"]) == (None, "too_few_rounds")
    assert re.search(r"^dram_read_ratio +host +\S+ +too_few_rounds ", run.text("brief.txt"), re.M)


def test_the_table_gives_the_true_share(run):
    print(run.text("table.txt"))
    row = re.search(r"^remote_dram_read_ratio +host +(\S+) +(\S+) ", run.text("table.txt"), re.M)
    truth = run.traffic("end").share("remote_dram", DRAM, request="demand_read")
    assert float(row[1]) == pytest.approx(truth, abs=0.005) and float(row[2]) < 0.005


def test_a_short_run_gets_enough_rounds_for_an_error_bar(run):
    assert re.search(r"^remote_dram_read_ratio +host +\S+ +\d", run.text("second.txt"), re.M)


def test_a_run_that_is_too_short_for_a_metric_says_so(run):
    assert re.search("'custom_wide' has no value.*count for longer", run.text("few.log"))


def test_a_run_that_outlasts_its_duration_says_so_first(run):
    first_line = run.text("rare.log").splitlines()[0]
    announced = float(re.search(r"takes about (\d+) s and not 1 s", first_line)[1])
    taken = Exposition(run.text("rare.prom")).total(
        "pmu_event_running_seconds_total", event="page-faults"
    ) / len(run.traffic("end").cpus)
    assert 0.5 < taken / announced < 1.5


def test_dev_stdout_stays_a_link(run):
    assert "link" in run.text("stdout.log") and run.text("stdout.link") == "fd/1\n"


def test_all_selected_cpus_offline_is_an_error_that_is_logged(run):
    for name in "offline", "once":
        assert run.scrape(name).event_status("page-faults") == "error"
    assert "all selected CPUs are offline" in run.log and run.text("status") == "1\n"
