"""Services on different sockets each get their own remote share, under rotation."""

import pytest

from harness.lab import DRAM

CONFIG = {
    "metrics": ["dram_read_ratio", "remote_dram_read_ratio"],
    "aggregate": "host",
    "cgroups": {"match": ["/*.service"]},
    "slice": "100ms",  # Lab CPUs take turns, so a sweep over busy ones is slow.
    "window": "1h",  # So its length is the time that the totals cover.
}
CPUS = {"near": 0, "far": 3}
DATA_READS = ("demand_read", "prefetch_read")
# A lab CPU can lose its turn for milliseconds between the reads of two counters, while its traffic
# flows on. So a service must run for some hundred milliseconds in all.
PAUSES_US = {"sleeps often": 2000, "spins": 0}
SCRIPT = """
serve() {{
    mkdir "/sys/fs/cgroup/$1.service"
    taskset -c "$2" service {pause_us} &
    services+=($!)
    echo $! >"/sys/fs/cgroup/$1.service/cgroup.procs"
}}
preload taskset
taskset -pc 1 $$ >/dev/null
start_daemon
services=()
serve near {near}
serve far {far}
sleep 0.2
snapshot_after_round a
sleep 3
snapshot_after_round b
kill "${{services[@]}}"
stop_daemon
"""


def share_of_its_cpu(run, first, last, name):
    """The lab's traffic flows whoever runs, so a service gets it for the time that it runs."""
    before, after = run.scrape(first), run.scrape(last)
    truth = run.traffic(last) - run.traffic(first)
    rate = truth.count(supplier=DRAM, cpu=CPUS[name], request=DATA_READS) / truth.seconds
    labels = {"cgroup": f"/{name}.service", "metric": "remote_dram_read_ratio"}
    reads = growth(before, after, "pmu_cgroup_derived_denominator_total", **labels)
    return reads / rate / growth(before, after, "pmu_exporter_window_seconds")


def growth(before, after, family, **labels):
    return after.value(family, **labels) - before.value(family, **labels)


@pytest.mark.parametrize("work", PAUSES_US)
def test_each_service_gets_its_own_remote_share(lab, note_worst, work):
    pause_us = PAUSES_US[work]
    run = lab("haswell-ep", SCRIPT.format(pause_us=pause_us, **CPUS), config=CONFIG)
    before, after = run.scrape("a"), run.scrape("b")
    truth = run.traffic("b") - run.traffic("a")
    assert after.value("pmu_derived_coverage_ratio", metric="remote_dram_read_ratio") < 0.75
    assert after.value("pmu_cgroup_coverage_ratio") > 0.99

    least, most = (0.05, 0.8) if pause_us else (0.7, 1.3)
    for name, cpu in CPUS.items():
        labels = {"cgroup": f"/{name}.service", "metric": "remote_dram_read_ratio"}
        remote = growth(before, after, "pmu_cgroup_derived_numerator_total", **labels)
        share = remote / growth(before, after, "pmu_cgroup_derived_denominator_total", **labels)
        true_share = truth.share("remote_dram", DRAM, cpu=cpu, request=DATA_READS)
        note_worst(100 * abs(share - true_share), "points")
        assert share == pytest.approx(true_share, abs=0.01)
        of_its_cpu = share_of_its_cpu(run, "a", "b", name)
        print(f"{name} has {of_its_cpu:.3f} of its CPU's reads")
        assert least < of_its_cpu < most

    for side in ("numerator", "denominator"):
        parts = after.select(f"pmu_cgroup_derived_{side}_total", metric="remote_dram_read_ratio")
        whole = after.value(f"pmu_derived_{side}_total", metric="remote_dram_read_ratio")
        assert sum(part.value for part in parts) == pytest.approx(whole, abs=len(parts))


UPSETS = {
    "bounce": "set_online 3 0; set_online 3 1",
    "reload": "reload_daemon same.json",
    "pause": 'kill -USR1 "$DAEMON_PID"; sleep 0.3; kill -USR2 "$DAEMON_PID"',
}
UPSET_SCRIPT = """
preload taskset
taskset -pc 1 $$ >/dev/null
start_daemon
mkdir /sys/fs/cgroup/far.service
"""
UPSET_STEP = """
{command}
sleep 1
taskset -c 3 service 0 &
echo $! >/sys/fs/cgroup/far.service/cgroup.procs
snapshot_after_round {name}-a
sleep 0.6
snapshot_after_round {name}-b
kill $!
"""


def test_a_service_is_counted_after_a_hotplug_a_reload_and_a_pause(lab):
    steps = [UPSET_STEP.format(name=name, command=command) for name, command in UPSETS.items()]
    script = UPSET_SCRIPT + "".join(steps) + "stop_daemon"
    run = lab("haswell-ep", script, config=CONFIG, files={"same.json": CONFIG})
    family, metric = "derived_denominator_total", "remote_dram_read_ratio"
    earlier = run.scrape("bounce-a")
    for name in UPSETS:
        before, after = run.scrape(f"{name}-a"), run.scrape(f"{name}-b")
        assert not before.fallen_since(earlier), name
        earlier = after
        parts = after.select(f"pmu_cgroup_{family}", metric=metric)
        whole = after.value(f"pmu_{family}", metric=metric)
        assert sum(part.value for part in parts) == pytest.approx(whole, abs=len(parts)), name
        assert 0.5 < share_of_its_cpu(run, f"{name}-a", f"{name}-b", "far") < 1.5, name


# The lab's CPUs take turns on one clock, so a second busy CPU would stretch some stays by whole
# ticks. Hence the steady services share the last CPU with the daemon, and the spinner comes after
# them. Without favordynmods, a move may wait for milliseconds.
CROWDED_SCRIPT = """
serve() {
    mkdir "/sys/fs/cgroup/$1"
    faulters "/sys/fs/cgroup/$1" "$@" >>"$1"
}
preload taskset
busybox mount -o remount,favordynmods /sys/fs/cgroup
taskset -pc 63 $$ >/dev/null
start_daemon
sleep 0.5
serve busy
save_truth start

serve steady 5 &
sleep 1.3
scrape steady-a
sleep 3.6
scrape steady-b
wait $!

serve spin 2.6 &
sleep 0.1
snapshot_after_round spin-a
snapshot_after_round spin-b
wait $!
snapshot_after_round end
snapshot_after_round end
stop_daemon
"""
RESTLESS = {f"{name}.service" for name in ("sleeper", "left", "right", "brief")}
SERVICES = {"busy": RESTLESS | {"spinner.service"}, "steady": RESTLESS, "spin": {"spinner.service"}}
CPU_SECONDS = "pmu_cgroup_cpu_seconds_total"
SUPPLIERS = {"numerator": "remote_dram", "denominator": DRAM}


def true_usage(run, mode):
    """Yields each cgroup with its faults and seconds, as its task has had them from the kernel."""
    rows = [line.split() for line in run.text(mode).splitlines()]
    assert {name for name, _, _ in rows} == SERVICES[mode]
    for name, faults, ns in rows:
        yield f"/{mode}/{name}", int(faults), int(ns) / 1e9


def test_each_kind_of_service_gets_its_own_counts_on_64_cpus(lab, assert_near):
    metric = "remote_dram_read_ratio"
    config = {**CONFIG, "events": ["page-faults"], "slice": "400ms"}
    config["cgroups"] = {"match": ["/*/*.service"]}
    run = lab("icelake-sp", CROWDED_SCRIPT, config=config, cpus=64)
    scrape, traffic = run.scrape("end"), run.traffic("end") - run.traffic("start")
    assert scrape.value("pmu_derived_coverage_ratio", metric=metric) < 0.75
    assert scrape.value("pmu_cgroup_method_info", method="bpf") == 1
    assert scrape.value("pmu_cgroup_status", status="ok") == 1

    counted = scrape.by("cgroup", "pmu_cgroup_events_total", event="page-faults")
    for mode in SERVICES:
        for cgroup, faults, _ in true_usage(run, mode):
            assert_near(counted[cgroup], faults, 1, f"the faults of {cgroup}")
    assert sum(counted.values()) == scrape.value("pmu_events_total", event="page-faults")

    # Traffic flows at the CPU's own rate whoever runs, so a service's part follows from its time.
    # Only whole rounds can show that: when a service starts, each slot sees another part of it.
    for mode, cpu in ("steady", 63), ("spin", 62):
        before, after = run.scrape(f"{mode}-a"), run.scrape(f"{mode}-b")
        for cgroup, _, true_seconds in true_usage(run, mode):
            seconds = scrape.total(CPU_SECONDS, cgroup=cgroup)
            assert_near(seconds, true_seconds, 1, f"the time of {cgroup}")
            part = growth(before, after, CPU_SECONDS, cgroup=cgroup, numa_node=1) / seconds
            assert part > 0.1
            for side, suppliers in SUPPLIERS.items():
                reads = traffic.count(supplier=suppliers, cpu=cpu, request="demand_read")
                truth = reads / traffic.seconds * true_seconds * part
                family = f"pmu_cgroup_derived_{side}_total"
                estimate = growth(before, after, family, cgroup=cgroup, metric=metric)
                print(f"{cgroup} has {estimate / truth:.4f} of its {side}")
                assert_near(estimate, truth, 1, f"the {side} of {cgroup}")

    for side in SUPPLIERS:
        parts = scrape.select(f"pmu_cgroup_derived_{side}_total", metric=metric)
        whole = scrape.value(f"pmu_derived_{side}_total", metric=metric)
        assert sum(part.value for part in parts) == pytest.approx(whole, abs=len(parts))
