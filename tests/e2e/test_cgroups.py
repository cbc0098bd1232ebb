"""Page faults per cgroup, on this host's kernel."""

import contextlib
import json
import mmap
import os
import pathlib
import re
import signal
import struct
import time

import pytest

from harness import host, wait_until
from harness.cgroups import CONFIG, CPU, CPU_SECONDS, EVENTS
from harness.process import run

# One at a time: a flood of switches on the workers' CPU would fill another daemon's ring.
pytestmark = pytest.mark.xdist_group("context-switches")

MAP_FULL = "pmu_exporter_cgroup_map_full_total"


@pytest.fixture(params=["bpf", "records"])
def method(request):
    return request.param


def only(method):
    return pytest.mark.parametrize("method", [method])


@pytest.fixture
def prefix(method):
    if method == "records":
        return host.without_bpf()
    host.require_bpf()
    return ()


@pytest.fixture
def start(start_daemon, method, prefix):
    def start_counting(config):
        daemon = start_daemon(config, prefix=prefix)
        scrape = daemon.scrape_until(lambda scrape: scrape.value("pmu_exporter_rounds_total"))
        assert scrape.value("pmu_cgroup_method_info", method=method) == 1
        # Records may be lost to whatever else this host runs.
        assert status_of(scrape) in (["ok"] if method == "bpf" else ["ok", "partial"]), daemon.log
        return daemon

    return start_counting


def status_of(scrape):
    return scrape.one("pmu_cgroup_status").labels["status"]


def assert_adds_up(scrape):
    parts = scrape.by("cgroup", EVENTS, event="page-faults")
    assert "other" in parts
    assert sum(parts.values()) == scrape.total("pmu_events_total", event="page-faults")


def unsampled_faults(work):
    """Calls work(), and returns the faults on the workers' CPU that no observer can place.

    Some kernels count the switches of certain tasks, but neither write a sample nor call BPF for
    them, so the owner of the faults up to the next sample is unknown. On the others, this is 0.
    """
    ring_bytes, head_offset, sample = 16 << 20, 1024, struct.Struct("16xQQ")
    with contextlib.ExitStack() as stack:
        leader = host.open_event(host.SOFTWARE, host.CONTEXT_SWITCHES, CPU, period=1)
        stack.callback(os.close, leader)
        ring = stack.enter_context(mmap.mmap(leader, mmap.PAGESIZE + ring_bytes))
        member = host.open_event(host.SOFTWARE, host.PAGE_FAULTS, CPU, leader=leader)
        stack.callback(os.close, member)

        def read():
            counts = struct.unpack("8xQQ", os.read(leader, 24))
            return mmap.PAGESIZE + struct.unpack_from("Q", ring, head_offset)[0], counts

        start, first = read()
        work()
        end, last = read()
        assert end - mmap.PAGESIZE < ring_bytes - sample.size, "the test's own ring is full"
        points = [first, *sample.iter_unpack(ring[start:end]), last]
    return sum(
        max(later[1] - earlier[1], 0)
        for earlier, later in zip(points, points[1:])
        if later[0] - earlier[0] > (0 if later is last else 1)
    )


def assert_work_is_credited(daemon, services, work, pages):
    """work() touches so many pages in each service. Returns the scrape after it."""
    before = daemon.scrape().by("cgroup", EVENTS, event="page-faults")
    unsampled = unsampled_faults(work)
    scrape = daemon.next_round()
    assert_adds_up(scrape)
    missing = 0
    for name, expected in pages.items():
        faults = services.faults(scrape, name) - before.get(f"{services.path}/{name}", 0)
        print(f"{name}: {faults:.0f} faults for {expected} pages; {unsampled} were not sampled")
        assert faults < 1.01 * expected
        missing += max(0.99 * expected - faults, 0)
    assert missing <= unsampled
    if missing and scrape.select("pmu_cgroup_method_info", method="records"):
        assert scrape.value("pmu_cgroup_coverage_ratio") < 1
    return scrape


def test_two_services_on_one_cpu_get_their_own_faults(services, start):
    sleeper, spinner = services.worker("a.service"), services.worker("b.service/child/worker")
    services.make("idle.service")

    def work():
        for worker in [sleeper.start("touch", 20_000, 0.001), spinner.start("touch", 50_000)]:
            worker.wait()

    pages = {"a.service": 20_000, "b.service": 50_000}
    scrape = assert_work_is_credited(start(services.config()), services, work, pages)
    assert services.faults(scrape, "idle.service") == 0
    labels = {"metric": "custom_minor_ratio", "cgroup": f"{services.path}/b.service"}
    for side in ("numerator", "denominator"):
        total = scrape.value(f"pmu_cgroup_derived_{side}_total", **labels)
        assert total == pytest.approx(services.faults(scrape, "b.service"), rel=0.02)


def test_a_starting_service_gets_nothing_of_its_old_neighbours(services, start):
    daemon = start(services.config())
    neighbour, starter = services.worker("shell"), services.worker("shell")
    neighbour.start("touch", 10**9, 0.001)

    def work():
        starter.start("join_and_touch", services.make("a.service"), 20_000).wait()
        services.move(starter, "shell")

    assert_work_is_credited(daemon, services, work, {"a.service": 20_000})


def test_a_series_outlives_a_restart_a_reload_and_a_pause(services, start):
    daemon = start(services.config())

    def work():
        services.worker("a.service").start("touch", 20_000).wait()
        services.clear()  # Gone before any scan could see it.

    def run_once_more():
        scrape = assert_work_is_credited(daemon, services, work, {"a.service": 20_000})
        return services.faults(scrape, "a.service")

    faults = run_once_more()
    config = services.config()
    scrape = daemon.reload({**config, "events": ["cs", *config["events"]]})
    assert services.faults(scrape, "a.service") == faults
    faults = run_once_more()

    daemon.send_signal(signal.SIGUSR1)
    daemon.scrape_until(lambda scrape: scrape.select("pmu_cgroup_status", status="paused"))
    daemon.send_signal(signal.SIGUSR2)
    daemon.scrape_until(lambda scrape: status_of(scrape) in ("ok", "partial"))
    assert services.faults(daemon.scrape(), "a.service") == faults
    run_once_more()


def test_reloads_take_no_count_or_time_from_a_service(services, start, method):
    config = services.config()
    daemon = start(config)
    path = f"{services.path}/a.service"
    worker = services.worker("a.service")
    start_time = time.monotonic()

    def work():
        worker.start("touch", 20_000, 0.001)
        for index in range(12):
            daemon.reload({**config, "window": f"{10 + index}s"})
        worker.wait()

    # Records do not tell whose the moments of a reload are.
    pages = {"a.service": 20_000} if method == "bpf" else {}
    scrape = assert_work_is_credited(daemon, services, work, pages)
    unknown = scrape.value(EVENTS, cgroup="other", event="page-faults")
    assert 20_000 - unknown <= services.faults(scrape, "a.service") < 20_200
    assert 0 < scrape.total(CPU_SECONDS, cgroup=path) < time.monotonic() - start_time


@only("bpf")
def test_check_passes_where_the_daemon_counts(services, start, exporter, config_file):
    start(services.config()).stop()
    text = exporter("check", "--config.file", config_file(services.config())).stdout
    assert text.endswith("This host counts all that is planned.\n")


def test_past_max_and_odd_names(services, start):
    services.make(os.fsdecode(b'\xff"\\ {}.service'))
    daemon = start(services.config(max=1))
    services.worker("late.service").start("touch", 5_000).wait()

    scrape = daemon.next_round()
    odd = f'{services.path}/\ufffdff"\\ {{}}.service'
    by_path = scrape.by("cgroup", EVENTS, event="page-faults")
    faults = {path.lower(): count for path, count in by_path.items()}
    assert faults.keys() == {odd, "other"} and faults[odd] == 0
    assert scrape.value("pmu_exporter_cgroups_overflow") == 1
    assert "raise cgroups.max" in daemon.log
    assert_adds_up(scrape)


def test_workloads_are_found_and_named_without_patterns(services, start, exporter, config_file):
    container = "0123456789abcdef" * 4
    names = {
        "system-postgresql.slice/postgresql@15-main.service": ("service", "postgresql@15-main"),
        f"docker-{container}.scope": ("container", container[:12]),
        "machine-qemu\\x2d1\\x2dweb\\x1b.scope": ("vm", "web\ufffd1b"),
    }
    for name in names:
        services.make(name)
    config = {**CONFIG, "cgroups": {"events": ["page-faults"], "metrics": []}}
    daemon = start(config)
    services.worker(f"docker-{container}.scope/inner").start("touch", 5_000).wait()
    services.worker("stray").start("touch", 50_000).wait()

    scrape = daemon.next_round()
    for path, (kind, name) in names.items():
        labels = scrape.one("pmu_cgroup_info", cgroup=f"{services.path}/{path}").labels
        assert (labels["kind"], labels["name"].lower()) == (kind, name)
    assert services.faults(scrape, f"docker-{container}.scope") > 0
    assert scrape.by("event", EVENTS).keys() == {"page-faults"}
    assert "pmu_cgroup_derived_numerator_total" not in scrape.names
    assert f"{services.path}/stray</th>" in daemon.get("/")[2].decode()

    result = exporter("check", "--config.file", config_file(config), "--format", "json")
    assert "web\x1b" in [row["name"] for row in json.loads(result.stdout)["cgroups"]["tracked"]]
    text = exporter("check", "--config.file", config_file(config)).stdout
    assert f"web\\x1b  {services.path}/" in text


@only("records")
def test_lost_records_lower_coverage_and_go_to_no_service(services, start):
    talker, toucher = services.worker("a.service"), services.worker("c.service")
    daemon = start(services.config())
    before = daemon.next_round()
    with stopped(daemon):
        talker.start("ping_pong", 10_000, services.make("b.service")).wait()
        toucher.start("touch", 50_000).wait()

    scrape = daemon.next_round()
    assert scrape.value("pmu_exporter_cgroup_lost_records_total") > 10_000
    assert status_of(scrape) == "partial" and "CAP_BPF" in daemon.log
    known = 1 - 50_000 / scrape.total("pmu_events_total", event="page-faults")
    assert scrape.value("pmu_cgroup_coverage_ratio") < known + 0.01
    assert services.faults(scrape, "c.service") < 500
    # The fork makes some faults of its own.
    assert services.faults(scrape, "a.service") + services.faults(scrape, "b.service") < 3_000
    other = {"cgroup": "other", "event": "page-faults"}
    assert scrape.value(EVENTS, **other) - before.value(EVENTS, **other) > 50_000
    assert_adds_up(scrape)


@contextlib.contextmanager
def stopped(daemon):
    daemon.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        daemon.send_signal(signal.SIGCONT)


@only("bpf")
@pytest.mark.parametrize("partner", ["cache.service", "api.service", "api.service/child"])
def test_no_rate_of_switches_loses_counts(services, start, tmp_path, partner):
    api, cache = services.worker("api.service"), services.worker(partner)
    batch = services.worker("batch.service")
    there, back, turns = tmp_path / "there", tmp_path / "back", 60_000
    os.mkfifo(there)
    os.mkfifo(back)
    daemon = start(services.config())

    def work():
        with stopped(daemon), open(there, "r+b", buffering=0) as first, open(back, "r+b", 0):
            first.write(b"x")
            api.start("relay", turns, 1, there, back)
            cache.start("relay", turns, 4, back, there)
            batch.start("touch", 20_000, 0.001)
            for worker in api, cache, batch:
                worker.wait()

    pages = {"api.service": turns, "cache.service": 0, "batch.service": 20_000}
    pages[partner.partition("/")[0]] += turns // 4
    pages = {name: count for name, count in pages.items() if count}
    scrape = assert_work_is_credited(daemon, services, work, pages)
    assert status_of(scrape) == "ok", scrape.by("map", MAP_FULL)


def stolen_seconds():
    """What a hypervisor has taken from the workers' CPU. The scheduler leaves that out."""
    line = re.search(rf"cpu{CPU} .*", pathlib.Path("/proc/stat").read_text())[0]
    return int(line.split()[8]) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("events", [["page-faults"], []], ids=["an event", "no event"])
def test_cpu_time_is_the_schedulers(services, start, events):
    spinner = services.worker("a.service")
    services.worker("idle.service")
    daemon = start({**services.config(), "events": events, "metrics": []})
    before, stolen = services.true_cpu_seconds("a.service"), stolen_seconds()
    while services.true_cpu_seconds("a.service") < before + 0.3:
        spinner.start("spin", 0.1).wait()
        time.sleep(0.05)
    truth = services.true_cpu_seconds("a.service") - before

    scrape = daemon.reload()
    seconds = services.cpu_seconds(scrape, "a.service")
    assert seconds < 1.05 * truth + stolen_seconds() - stolen + 0.01
    assert seconds > 0.9 * truth or scrape.value("pmu_exporter_cgroup_lost_records_total") > 0
    assert services.cpu_seconds(scrape, "idle.service") == 0
    assert all(sample.labels["numa_node"] for sample in scrape.select(CPU_SECONDS))


def test_idle_time_is_nobodys(services, start, method):
    def idle_seconds():
        fields = pathlib.Path("/proc/stat").read_text().split()
        return (int(fields[4]) + int(fields[5])) / os.sysconf("SC_CLK_TCK")

    start_time, idle = time.monotonic(), idle_seconds()
    scrape = start(services.config()).next_round()
    busy = (time.monotonic() - start_time) * len(host.online_cpus()) - (idle_seconds() - idle)
    other = scrape.select(CPU_SECONDS, cgroup="other")
    if method == "bpf":
        assert 0 < sum(sample.value for sample in other) < busy + 0.1 * len(host.online_cpus())
    else:
        assert not other


@contextlib.contextmanager
def on_the_first_cpu():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@only("bpf")
def test_a_task_that_another_moves_is_followed(services, start):
    spinner = services.worker("shell")
    daemon = start(services.config())
    spinner.start("spin", 600)
    stays, stolen = {"long.service": 0.04, "short.service": 0.01}, stolen_seconds()
    with on_the_first_cpu():  # So that no move makes the spinner leave its own.
        for turn in range(20):
            for name, seconds in stays.items():
                services.move(spinner, name)
                # Stays that lock to the tick would add up the scheduler's own error.
                time.sleep(seconds + turn * 0.0005)
        services.move(spinner, "shell")
    stolen = stolen_seconds() - stolen
    scrape = daemon.next_round()
    for name in stays:
        # The scheduler itself follows a move only at its next tick, up to 10 ms later.
        error = services.cpu_seconds(scrape, name) - services.true_cpu_seconds(name)
        assert -0.05 < error < 0.05 + stolen


@only("bpf")
def test_an_excluded_cpu_counts_nothing_but_may_make_cgroups(services, start):
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("needs two CPUs")
    excluded, brief = services.worker("excluded.service"), services.worker("shell")
    os.sched_setaffinity(excluded.process.pid, {min(allowed)})
    daemon = start({**services.config(), "exclude_cpus": str(min(allowed))})
    excluded.start("touch", 5_000).wait()

    def work():
        with stopped(daemon):
            with on_the_first_cpu():
                folder = services.make("brief.service")
            brief.start("join_and_touch", folder, 20_000).wait()
            services.move(brief, "shell")
            folder.rmdir()

    scrape = assert_work_is_credited(daemon, services, work, {"brief.service": 20_000})
    assert services.faults(scrape, "excluded.service") == 0
    assert services.cpu_seconds(scrape, "excluded.service") == 0


@only("bpf")
def test_full_maps_show_and_lose_nothing_of_the_host(services, start):
    tourist = services.worker("shell")
    daemon = start(services.config())
    assert daemon.scrape().by("map", MAP_FULL) == {"counts": 0, "names": 0}
    with stopped(daemon):
        for number in range(1100):
            services.make(f"many/{number:0150}")
        tourist.start("tour", services.folder / "many").wait()
        tourist.start("touch", 50_000).wait()
    scrape = daemon.next_round()
    assert min(scrape.by("map", MAP_FULL).values()) > 50
    assert status_of(scrape) == "partial" and MAP_FULL in daemon.log
    assert_adds_up(scrape)


@only("bpf")
def test_a_table_is_emptied_within_a_round_before_it_is_full(services, start):
    tourist = services.worker("shell")
    for number in range(1200):
        services.make(f"many/{number // 600}/{number}")
    daemon = start(services.config())
    daemon.next_round()
    for half in "01":
        tourist.start("tour", services.folder / "many" / half).wait()
        time.sleep(0.3)
    assert daemon.next_round().value(MAP_FULL, map="counts") == 0


def test_a_kernel_without_btf_gives_the_same_counts(services, start_daemon):
    host.require_bpf()
    if not os.path.isdir("/sys/kernel/btf"):
        pytest.skip("this kernel has no BTF, so all tests run without it")
    api, brief = services.worker("api.service"), services.worker("shell")
    prefix = host.after_mounts("mount -t tmpfs none /sys/kernel/btf")
    daemon = start_daemon(services.config(), prefix=prefix)
    assert daemon.next_round().value("pmu_cgroup_method_info", method="bpf") == 1

    def work():
        api.start("touch", 30_000, 0.001)
        brief.start("join_and_touch", services.make("new.service"), 20_000).wait()
        api.wait()

    assert_work_is_credited(daemon, services, work, {"api.service": 30_000, "new.service": 20_000})


def test_more_events_than_the_program_reads_are_split_by_records(services, start_daemon):
    host.require_bpf()
    config = services.config()
    config["events"] = ["page-faults"] + [
        {"name": f"faults_{i}", "event": f"software/config=2,config1={i}/"} for i in range(1, 65)
    ]
    scrape = start_daemon(config).next_round()
    assert scrape.value("pmu_cgroup_method_info", method="records") == 1
    assert_adds_up(scrape)


@only("bpf")
def test_nothing_stays_in_the_kernel_after_a_crash(services, start):
    daemon = start(services.config())
    text = run("sh", "-c", f"cat /proc/{daemon.pid}/fdinfo/*", status=None).stdout
    commands = {"prog": host.BPF_PROG_GET_FD_BY_ID, "map": host.BPF_MAP_GET_FD_BY_ID}
    objects = set(re.findall(r"(prog|map)_id:\s*(\d+)", text))

    def exists(kind, number):
        with contextlib.suppress(FileNotFoundError):
            os.close(host.bpf(commands[kind], struct.pack("I", int(number))))
            return True
        return False

    assert len(objects) >= 10 and all(exists(*found) for found in objects)
    daemon.stop(signal.SIGKILL, -signal.SIGKILL)
    wait_until(lambda: not any(exists(*found) for found in objects), "the kernel to free them")
