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


# The lab's traffic flows whoever runs, so a service's true count goes by the kernel's CPU time.
TWO_SERVICES = """
start_in() {
    mkdir "/sys/fs/cgroup/$1.service"
    service "$2" &
    echo $! >"/sys/fs/cgroup/$1.service/cgroup.procs"
}
look() {
    snapshot_after_round "$1"
    grep usage_usec /sys/fs/cgroup/{steady,bursty}.service/cpu.stat >"$1.usage"
}
start_daemon
start_in steady 20000
steady=$!
start_in bursty 3000
bursty=$!
while kill -STOP $bursty && sleep 0.3 && kill -CONT $bursty; do sleep 0.13; done &
sleep 3
look start
sleep 12
look end
kill -KILL $! $steady $bursty
stop_daemon
"""


def test_each_cgroup_is_corrected_by_its_own_load(lab, assert_near):
    """Scaled by time alone, the bursty one's counts have a standard deviation of over 20 %."""
    config = offcore_config(MACHINE, cgroups={"match": ["/*.service"]})
    run = lab(MACHINE, TWO_SERVICES, config=config, cpus=1)
    interval = run.between("start", "end")
    usages = [run.text(f"{name}.usage").split()[1::2] for name in ("start", "end")]
    for event in EIGHT_EVENTS:
        rate = true_count(interval, event, 0) / interval.traffic.seconds
        before, after = (
            run.scrape(name).by("cgroup", "pmu_cgroup_events_total", event=event)
            for name in ("start", "end")
        )
        for name, first_us, last_us in zip(("/steady.service", "/bursty.service"), *usages):
            truth = rate * (int(last_us) - int(first_us)) / 1e6
            assert_near(after[name] - before[name], truth, 3, f"{event} of {name}")
        whole = run.scrape("end").value("pmu_events_total", event=event)
        assert sum(after.values()) == pytest.approx(whole, abs=len(after))
