"""The daemon on Debian's own kernels. The names of daemons and stages are guest-init's."""

import re

import pytest

from harness import ROOT

EXAMPLES = ["config", *sorted(path.stem for path in ROOT.glob("conf/examples/*.json"))]
# What one call of guest-init's work() does on CPU 1, which is alone in its NUMA node.
PAGES = {"/system.slice/a.service": 10_000, "/system.slice/b.service": 5_000}
SLEEPS = 200
FAULTS_TO_START_A_SERVICE = 200

# The stages before and after each call of work() that is counted.
each_spell = pytest.mark.parametrize(
    "before, after",
    [
        pytest.param("started", "worked", id="start"),
        pytest.param("reloaded", "worked-after-reload", id="reload"),
        pytest.param("resumed", "worked-after-pause", id="pause"),
        pytest.param("online", "worked-after-hotplug", id="hotplug"),
        pytest.param("bounced", "worked-after-bounce", id="unseen-hotplug"),
        pytest.param("worked-after-bounce", "worked-while-throttled", id="throttled"),
    ],
)


def growth(before, after, name, **labels):
    return after.total(name, **labels) - sum(s.value for s in before.select(name, **labels))


def assert_host_counts_the_work(before, after):
    assert after.event_status("page-faults") == "ok"
    faults = growth(before, after, "pmu_events_total", event="page-faults", numa_node=1)
    assert 0 <= faults - sum(PAGES.values()) <= FAULTS_TO_START_A_SERVICE * len(PAGES)


def assert_services_get_their_work(before, after, event="page-faults", method="bpf"):
    assert after.value("pmu_cgroup_status", status="ok") == 1
    assert after.value("pmu_cgroup_method_info", method=method) == 1
    for cgroup, pages in PAGES.items():
        faults = growth(before, after, "pmu_cgroup_events_total", event=event, cgroup=cgroup)
        assert 0 <= faults - pages <= FAULTS_TO_START_A_SERVICE, cgroup
    parts = after.total("pmu_cgroup_events_total", event=event)
    assert parts == pytest.approx(after.total("pmu_events_total", event=event))


def test_the_kernel_complains_of_nothing(guest):
    _, log = guest.files["dmesg"].split("the tests begin\n")
    assert not re.findall(r"^<[0-4]>.*", log, re.M), log
    assert guest.files["tainted"] == "0\n"


def test_every_daemon_ends_cleanly(guest):
    daemons = [name.removesuffix(".log") for name in guest.files if name.endswith(".log")]
    assert len(daemons) > len(EXAMPLES)
    for daemon in daemons:
        assert guest.files[f"{daemon}.status"] == "0\n", guest.files[f"{daemon}.log"]


@pytest.mark.parametrize("example", EXAMPLES)
def test_example(guest, example):
    before, after = (guest.scrape(f"example-{example}", stage) for stage in ("started", "worked"))
    statuses = after.by("status", "pmu_derived_status")
    lack = "unsupported" if example == "sockets" else "no_pmu"  # That one needs only the uncore.
    assert lack in statuses and statuses.keys() <= {"no_pmu", "unsupported", "ok"}
    assert after.by("status", "pmu_event_status").keys() <= {"no_pmu", "unsupported", "ok"}
    assert after.value("pmu_exporter_read_errors_total") == 0

    text = next(ROOT.glob(f"conf/**/{example}.json")).read_text()
    settings = re.sub(r"//.*", "", text)
    if '"page-faults"' in settings:
        assert_host_counts_the_work(before, after)
    if '"context-switches"' in settings:
        switches = growth(before, after, "pmu_events_total", event="context-switches", numa_node=1)
        assert switches >= SLEEPS
    if '"cgroups"' in settings:
        assert after.value("pmu_cgroup_status", status="ok") == 1
        for cgroup in PAGES:
            assert growth(before, after, "pmu_cgroup_cpu_seconds_total", cgroup=cgroup) > 0
    if '"cgroups"' in settings and '"page-faults"' in settings:
        assert_services_get_their_work(before, after)


@each_spell
def test_the_host_is_counted(guest, before, after):
    for daemon in "host", "cgroups", "rotating":
        first, last = guest.scrape(daemon, before), guest.scrape(daemon, after)
        assert_host_counts_the_work(first, last)
        assert growth(first, last, "pmu_events_total", event="context-switches", cpu=1) >= SLEEPS
    assert guest.scrape("host", after).value("pmu_custom_minor_share", cpu=1) == 1


@each_spell
def test_services_are_counted(guest, before, after):
    scrapes = guest.scrape("cgroups", before), guest.scrape("cgroups", after)
    assert_services_get_their_work(*scrapes)


@each_spell
def test_a_group_that_is_on_for_half_the_time_is_scaled_up(guest, before, after):
    first, last = guest.scrape("rotating", before), guest.scrape("rotating", after)
    labels = {"event": "cpu/event=1/", "cpu": 1}
    estimated = growth(first, last, "pmu_events_total", **labels) / 1e9
    counted = growth(first, last, "pmu_event_running_seconds_total", **labels)
    # This event is always on. The other is on for just half of a round only if that is whole.
    elapsed = growth(first, last, "pmu_event_running_seconds_total", event="page-faults", cpu=1)
    assert 0.25 * elapsed < counted < 0.75 * elapsed
    assert estimated == pytest.approx(elapsed, rel=0.01)
    assert last.value("pmu_custom_clock", cpu=1) == pytest.approx(1e9, rel=0.01)


def test_services_are_counted_in_two_groups_at_once(guest):
    scrapes = guest.scrape("two-groups", "started"), guest.scrape("two-groups", "worked")
    for event in "page-faults", "cpu/event=2/":
        assert_services_get_their_work(*scrapes, event)


def test_services_are_counted_without_bpf(guest):
    scrapes = guest.scrape("records", "started"), guest.scrape("records", "worked")
    assert_services_get_their_work(*scrapes, method="records")


@pytest.mark.parametrize("event", ["cpu-clock", "task-clock"])
def test_once_counts_a_clock_to_its_end(guest, event):
    """Linux 6.16 drops the unread count of a cpu-clock that is disabled."""
    scrape = guest.scrape(f"once-{event}", "once")
    seconds = {cpu: ns / 1e9 for cpu, ns in scrape.by("cpu", "pmu_events_total").items()}
    assert seconds == pytest.approx({"0": 1, "1": 1}, rel=0.02)


def test_totals_outlast_a_reload_a_pause_and_hotplug(guest):
    for daemon in "host", "cgroups", "rotating":
        stages = [name.split(".")[1] for name in guest.files if name.startswith(f"{daemon}.")]
        scrapes = [guest.scrape(daemon, s) for s in stages if s not in ("status", "log")]
        for earlier, later in zip(scrapes, scrapes[1:]):
            assert not later.fallen_since(earlier)
        assert scrapes[-1].event_status("major-faults") == "ok"
        assert scrapes[-1].value("pmu_exporter_config_reloads_total", result="success") == 1


def test_nothing_is_counted_while_paused(guest):
    for daemon in "host", "cgroups", "rotating":
        assert guest.scrape(daemon, "paused").event_status("page-faults") == "paused"
        scrapes = guest.scrape(daemon, "worked-after-reload"), guest.scrape(daemon, "resumed")
        assert growth(*scrapes, "pmu_events_total", event="page-faults", cpu=1) == 0


def test_one_cpu_is_counted_while_the_other_is_offline(guest):
    for daemon in "host", "cgroups", "rotating":
        scrapes = guest.scrape(daemon, "worked-after-pause"), guest.scrape(daemon, "offline")
        assert scrapes[1].event_status("page-faults") == "ok"
        assert growth(*scrapes, "pmu_events_total", event="page-faults", cpu=0) > 0
