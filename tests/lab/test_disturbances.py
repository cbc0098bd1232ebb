"""What operators do to a running daemon, while it rotates eight events over Westmere's MSRs."""

import re

import pytest

from harness.lab import assert_no_total_falls
from harness.lab_events import EIGHT_EVENTS, offcore_config, offcore_spec, true_count

pytestmark = pytest.mark.xdist_group("disturbances")

MACHINE = "westmere-ep"
CPUS = range(4)
RELOADS = 20

CONFIG = {
    **offcore_config(MACHINE, window="5s"),
    "metrics": [{"name": f"{event}_rate", "expr": f"{event} / seconds"} for event in EIGHT_EVENTS],
}
KEPT = list(EIGHT_EVENTS)[:5]
CHANGED = offcore_config(MACHINE, KEPT, window="5s")
CHANGED["events"].append({"name": "all_rfos", "event": offcore_spec(MACHINE, ["demand_read"])})

SCRIPT = f"""
preload strace date taskset prlimit
measure() {{
    sleep 1
    snapshot_after_round "$1.start"
    sleep 6
    snapshot_after_round "$1.end"
}}

start_daemon taskset -c 1
measure taskset
cat "/proc/$DAEMON_PID/status" >taskset.status

snapshot_after_round stop.before
sleep 0.1
kill -STOP "$DAEMON_PID"
sleep 59
scrape stop.waiting &
sleep 1
kill -CONT "$DAEMON_PID"
wait $!
save_truth stop.waiting
start_scraping stop
measure stop
stop_scraping

start_scraping clock
snapshot_after_round clock.before
date -s '+1 day'
sleep 2
date -s '-1 year'
measure clock
stop_scraping

start_scraping reload
snapshot_after_round reload.before
cat config.json >first.json
for ((i = 0; i < {RELOADS} / 2; i++)); do
    reload_daemon changed.json
    sleep 1.3
    scrape reload.changed
    reload_daemon first.json
    sleep 0.9
done
echo '{{"events": ["nonsense"]}}' >bad.json
reload_daemon bad.json
measure reload
stop_scraping
stop_daemon

cat first.json >config.json
start_daemon prlimit --nofile=16:
measure soft_limit
stop_daemon
start_daemon prlimit --nofile=40:40
measure hard_limit
stop_daemon
cat daemon.log >hard_limit.log
needed=$(grep -o 'at least [0-9]*' daemon.log)
start_daemon prlimit --nofile="${{needed##* }}:${{needed##* }}"
measure named_limit
stop_daemon

cat excluding.json >config.json
save_truth untouched.start
start_daemon strace -D -o daemon.strace -e trace=perf_event_open,sched_setaffinity
kill -HUP "$DAEMON_PID"
measure excluding
stop_daemon
strace -o check.strace -e trace=perf_event_open pmu_exporter check --config.file config.json
save_truth untouched.end
"""


@pytest.fixture(scope="module")
def run(lab):
    files = {"changed.json": CHANGED, "excluding.json": {**CONFIG, "exclude_cpus": "0,3"}}
    return lab(MACHINE, SCRIPT, config=CONFIG, files=files)


def check_counts(interval, assert_near, cpus=CPUS):
    for cpu in cpus:
        for event in EIGHT_EVENTS:
            truth = true_count(interval, event, cpu)
            assert_near(interval.count(event, cpu=cpu), truth, 2, (event, cpu))


def check_rates(run, name, assert_near):
    """Every rate of every scrape in a series."""
    interval = run.between(f"{name}.start", f"{name}.end")
    scrapes = run.series(name)
    assert_no_total_falls(scrapes)
    for cpu in CPUS:
        for event in EIGHT_EVENTS:
            truth = true_count(interval, event, cpu) / interval.traffic.seconds
            rates = [scrape.by("cpu", f"pmu_custom_{event}_rate") for scrape in scrapes]
            assert str(cpu) in rates[-1]
            for rate in (each[str(cpu)] for each in rates if each):
                assert_near(rate, truth, 2, (event, cpu))


def counted_seconds(interval, event, cpu):
    share = interval.count(event, cpu=cpu) / true_count(interval, event, cpu)
    return share * interval.traffic.seconds


def test_bound_to_one_cpu_it_measures_all(run, assert_near):
    assert "Cpus_allowed_list:\t1\n" in run.text("taskset.status")
    check_counts(run.between("taskset.start", "taskset.end"), assert_near)


def test_a_stop_of_a_minute_gives_no_spike(run, assert_near):
    across = run.between("stop.before", "stop.end")
    since = run.between("stop.waiting", "stop.end")
    assert across.traffic.seconds > 60
    for cpu in CPUS:
        for event in EIGHT_EVENTS:
            assert counted_seconds(across, event, cpu) < across.traffic.seconds + 0.2
            # The scrape that waited must already hold what was counted during the stop.
            if since.first.select("pmu_events_total", event=event, cpu=cpu):
                assert counted_seconds(since, event, cpu) < since.traffic.seconds + 0.2
    assert since.first.select("pmu_events_total")
    check_rates(run, "stop", assert_near)
    check_counts(run.between("stop.start", "stop.end"), assert_near)


def test_jumps_of_the_wall_clock_change_nothing(run, assert_near):
    check_rates(run, "clock", assert_near)
    check_counts(run.between("clock.before", "clock.end"), assert_near)


def test_unchanged_totals_carry_on_through_reloads(run, note_worst):
    across = run.between("reload.before", "reload.end")
    assert across.growth("pmu_exporter_config_reloads_total", result="success") == RELOADS
    for cpu in CPUS:
        for event in KEPT:
            lost = (across.traffic.seconds - counted_seconds(across, event, cpu)) / RELOADS
            assert abs(lost) < 0.01
            note_worst(lost, "s lost")
    for event in KEPT:
        totals = [each.total("pmu_events_total", event=event) for each in run.series("reload")]
        assert totals == sorted(totals)
    assert across.last.value("process_open_fds") == pytest.approx(
        across.first.value("process_open_fds"), abs=2  # The scrapers' own connections.
    )


def test_a_changed_definition_starts_from_zero(run):
    interval = run.between("reload.start", "reload.end")
    changed = run.scrape("reload.changed")
    for cpu in CPUS:
        per_second = true_count(interval, "reads", cpu) / interval.traffic.seconds
        assert 0.5 < changed.value("pmu_events_total", event="all_rfos", cpu=cpu) / per_second < 1.5


def test_a_bad_config_leaves_the_rotation_running(run, assert_near):
    interval = run.between("reload.start", "reload.end")
    assert interval.last.value("pmu_exporter_config_last_reload_successful") == 0
    check_counts(interval, assert_near)


@pytest.mark.parametrize("limit", ["soft_limit", "named_limit"])
def test_a_descriptor_limit_that_can_be_enough(run, limit, assert_near):
    check_counts(run.between(f"{limit}.start", f"{limit}.end"), assert_near)


def test_past_the_hard_limit_what_is_open_counts_and_the_rest_is_left_out(run, assert_near):
    interval = run.between("hard_limit.start", "hard_limit.end")
    counted = interval.last.select("pmu_events_total")
    assert 0 < len(counted) < len(EIGHT_EVENTS) * len(CPUS)
    for sample in counted:
        event, cpu = sample.labels["event"], int(sample.labels["cpu"])
        assert_near(interval.count(event, cpu=cpu), true_count(interval, event, cpu), 2, sample)
    assert interval.last.by("status", "pmu_event_status").keys() <= {"partial", "error"}
    assert run.text("hard_limit.log").count("(EMFILE)") == 1


def test_excluded_cpus_are_never_touched(run, assert_near):
    """Reads and ioctls need a descriptor, so no open means none of those."""
    for trace in (run.text("daemon.strace"), run.text("check.strace")):
        assert set(re.findall(r"perf_event_open\(\{.*\}, -1, (-?\d+),", trace)) == {"1", "2"}
        assert "sched_setaffinity" not in trace

    first, last = run.msr("untouched.start"), run.msr("untouched.end")
    for kind in ("reads", "writes"):
        assert {cpu for cpu in CPUS if last[cpu][kind] != first[cpu][kind]} == {1, 2}

    interval = run.between("excluding.start", "excluding.end")
    assert interval.last.by("cpu", "pmu_events_total").keys() == {"1", "2"}
    check_counts(interval, assert_near, cpus=(1, 2))
