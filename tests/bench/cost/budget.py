"""The default config on 512 made-up CPUs, where every call costs a real one on another CPU."""

import signal
import statistics
import time

from bench.cost.stage import Usage, latency_cells, print_table
from harness import wait_until
from harness.daemon import with_free_port
from harness.process import write_file

CPUS = 512
ROUNDS = "pmu_exporter_rounds_total"
N_RELOADS = 4


def wait_for_rounds(daemon, count):
    """Returns the first scrape after that many rounds have ended."""
    goal = daemon.scrape().value(ROUNDS) + count
    wait_until(lambda: daemon.scrape().value(ROUNDS) >= goal, "the rounds", 300, interval=0.25)
    return daemon.scrape()


def time_scrapes(daemon, seconds):
    """Returns the latencies of scrapes between sweeps, and of those that met one."""
    between, during = [], []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        before = daemon.cpu_seconds()
        latency = daemon.latency()
        time.sleep(0.004)
        (during if daemon.cpu_seconds() - before > 0.0009 else between).append(latency)
    return between, during


def time_reload(daemon, config):
    """Returns how long it took, and how long requests that cost nothing had to wait meanwhile."""
    write_file(daemon.config_file, with_free_port(config))
    n_reloads, start, waits = daemon.log.count("reloaded the config"), time.monotonic(), []
    daemon.send_signal(signal.SIGHUP)
    while daemon.log.count("reloaded the config") == n_reloads:
        assert "reload failed" not in daemon.log, daemon.log
        waits.append(daemon.latency(path="/-/healthy"))
        time.sleep(0.001)
    return time.monotonic() - start, waits


def time_reloads(daemon, config):
    rows = []
    changed = {**config, "guests": "exclude"}
    for name, configs in ("No group", [config] * 2), ("Every hardware group", [changed, config]):
        seconds, waits = [], []
        for each in configs * (N_RELOADS // 2):
            time.sleep(1)
            took, more_waits = time_reload(daemon, each)
            seconds.append(took)
            waits += more_waits
        steps = daemon.logged(r"the longest step took (\S+) ms")[-N_RELOADS:]
        rows.append((name, 1e3 * statistics.median(seconds), max(steps), *latency_cells(waits)))
    waits = "A request's median wait, ms", "99th percentile, ms", "Worst, ms"
    print_table(("A reload changes", "It takes, ms", "Longest step, ms of CPU time", *waits), rows)


def run(stage):
    daemon = stage.made_up_exporter({}, CPUS, "mapped", past_seconds=0)
    wait_for_rounds(daemon, 5)  # The slice doubles in each, until it is long enough.
    usage = Usage(daemon)
    scrape = wait_for_rounds(daemon, 8)
    share = usage.share(daemon)
    slice_seconds = scrape.value("pmu_exporter_slice_seconds")
    print_table(
        ("CPUs", "Sweep, ms of CPU time", "Slice in force, s", "Daemon, % of a core", "RSS, MiB"),
        [
            (
                CPUS,
                1e3 * scrape.value("pmu_exporter_sweep_seconds"),
                *(slice_seconds, 100 * share, daemon.mib()),
            )
        ],
    )

    between, during = time_scrapes(daemon, 6 * slice_seconds)
    cases = ("Between sweeps", between), ("During a sweep", during)
    print_table(
        ("Scrape", "Count", "Median, ms", "99th percentile, ms", "Worst, ms"),
        [(name, len(latencies), *latency_cells(latencies)) for name, latencies in cases],
    )
    time_reloads(daemon, {})
