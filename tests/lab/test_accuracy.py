"""Counts under the loads that ruin a fixed rotation of four slots: by 82 %, as long as they run."""

import pytest

from harness.lab_events import EIGHT_EVENTS, offcore_config, true_count

MACHINE = "elkhartlake"
LOADS = {"the_kernels_round": "square:16", "our_round": "bursts:400", "slow": "square:1100"}

STAGE = """
set_load {load}
sleep 2
snapshot_after_round {name}.start
sleep 20
snapshot_after_round {name}.end
"""


@pytest.mark.parametrize("keys", [{}, {"cgroups": {}}], ids=["alone", "with cgroups"])
def test_no_load_locks_to_the_rotation(lab, assert_near, keys):
    """Scaled by time alone, 20 s of the last two loads have a standard deviation of 8 %."""
    stages = "".join(STAGE.format(name=name, load=load) for name, load in LOADS.items())
    config = offcore_config(MACHINE, **keys)
    run = lab(MACHINE, f"start_daemon{stages}stop_daemon", config=config, cpus=1)
    for name, load in LOADS.items():
        interval = run.between(f"{name}.start", f"{name}.end")
        for event in EIGHT_EVENTS:
            truth = true_count(interval, event, 0)
            assert_near(interval.count(event), truth, 3, f"{event} under {load}")


TWO_SERVICES = """
start_in() {
    mkdir "/sys/fs/cgroup/$1.service"
    : >"$1.out"
    (echo 0 >"/sys/fs/cgroup/$1.service/cgroup.procs" && exec stdbuf -oL reader "$2" >"$1.out") &
    until [[ -s $1.out ]]; do sleep 0.01; done
}
preload taskset stdbuf
taskset -pc 0 $$ >/dev/null
start_daemon
start_in steady 2
steady=$!
start_in bursty 3
bursty=$!
while kill -STOP $bursty && sleep 0.3 && kill -CONT $bursty; do sleep 0.13; done &
sleep 4
snapshot_after_round start
sleep 20
snapshot_after_round end
kill -KILL $! $steady $bursty
stop_daemon
"""


def test_each_cgroup_is_corrected_by_its_own_load(lab, assert_near):
    config = offcore_config("haswell-ep", aggregate="host", cgroups={"match": ["/*.service"]})
    run = lab("haswell-ep", TWO_SERVICES, config=config, load="tasks")
    interval = run.between("start", "end")
    before, after = (
        run.scrape(name).by("cgroup", "pmu_cgroup_events_total", event="reads")
        for name in ("start", "end")
    )
    for name, cpu in ("/steady.service", 2), ("/bursty.service", 3):
        assert_near(after[name] - before[name], true_count(interval, "reads", cpu), 5, name)
    whole = run.scrape("end").value("pmu_events_total", event="reads")
    assert sum(after.values()) == pytest.approx(whole, abs=len(after))
