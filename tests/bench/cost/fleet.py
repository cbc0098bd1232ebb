"""The recommended config on made-up hosts with many cgroups, where every call costs a real one."""

import statistics
import time

from bench.cost.budget import time_reloads
from bench.cost.stage import MIB, Usage, print_table
from harness.fleet import fleet_config

SIZES = (128, 125), (256, 250), (512, 500)  # CPUs and cgroups.
PAST_SECONDS = 200  # By then the slice has grown, and the window is full.
SCRAPE_PERIOD_SECONDS = 15
SCRAPES = 9
CALLS = r"after (\d+) real calls"  # A line for each new snapshot.


def start(stage, cpus, cgroups):
    """Returns the daemon, and the cells for its memory."""
    daemon = stage.made_up_exporter(fleet_config(), cpus, "mapped", PAST_SECONDS, cgroups)
    scrape = daemon.scrape()
    assert scrape.select("pmu_cgroup_method_info", method="bpf"), daemon.log
    assert scrape.select("pmu_cgroup_status", status="ok"), daemon.log
    assert len(scrape.select("pmu_cgroup_info", kind="service")) == cgroups
    n_series = sum(not line.startswith(b"#") for line in daemon.get().splitlines())
    daemon.get("gzip")
    (stated,) = daemon.logged(r"its totals take (\d+) bytes")
    private = daemon.mib("RssAnon")
    cells = f"{n_series:,}", stated / MIB, private, 1024 * private / cpus, daemon.mib()
    return daemon, (cpus, cgroups, *cells)


def measure_load(daemon):
    """Returns its share of a core with Prometheus's scrapes, and its real calls a second."""
    calls_before = daemon.logged(CALLS)[-1]
    usage = Usage(daemon)
    for _ in range(4):
        time.sleep(SCRAPE_PERIOD_SECONDS)
        daemon.get("gzip")
    share, seconds = usage.share(daemon), time.monotonic() - usage.start
    return share, (daemon.logged(CALLS)[-1] - calls_before) / seconds


def time_scrapes(daemon, floor, encoding):
    """Of bodies that are rendered for the scrape, as Prometheus gets them."""
    samples = []
    while len(samples) < SCRAPES:
        time.sleep(1.1)
        n_derived, before = len(daemon.logged(CALLS)), daemon.cpu_seconds()
        latency = daemon.latency(encoding)
        time.sleep(0.005)
        cpu_seconds = daemon.cpu_seconds() - before
        if len(daemon.logged(CALLS)) > n_derived:
            samples.append((latency, cpu_seconds, floor.cpu_per_scrape(encoding)))
    latency, ours, least = (1e3 * statistics.median(column) for column in zip(*samples))
    return len(daemon.get(encoding)) / 1e3, latency, ours, least, ours / least


def run(stage):
    rows = []
    for size in SIZES:
        daemon, row = start(stage, *size)
        rows.append(row)
        if size != SIZES[-1]:
            daemon.end()
    memory = "Stated, MiB", "Private, MiB", "Per CPU, KiB", "RSS, MiB"
    print_table(("CPUs", "Cgroups", "Series", *memory), rows)

    share, calls_per_second = measure_load(daemon)
    scrape = daemon.scrape()
    floor = stage.floor(daemon.get())
    bodies = ("plain", "identity"), ("gzip", "gzip")
    print_table(
        ("Body", "kB", "Latency, ms", "CPU time, ms", "Floor, ms", "Ratio"),
        [(name, *time_scrapes(daemon, floor, encoding)) for name, encoding in bodies],
    )
    time_reloads(daemon, fleet_config())

    daemon.end()
    (call_ns,) = daemon.logged(r"a bare call takes (\S+) ns")
    least = calls_per_second * call_ns / 1e9
    sweep_ms = 1e3 * scrape.value("pmu_exporter_sweep_seconds")
    slice_seconds = scrape.value("pmu_exporter_slice_seconds")
    print_table(
        ("Sweep, ms", "Slice, s", "Daemon, % of a core", "Its calls in a bare loop, %", "Ratio"),
        [(sweep_ms, slice_seconds, 100 * share, 100 * least, share / least)],
    )
