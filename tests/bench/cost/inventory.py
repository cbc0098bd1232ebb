"""What it costs to know of many cgroups, and to read where their pages are."""

import os
import pathlib
import time

from bench.cost.stage import Usage, latency_cells, print_table
from harness import wait_until

SECONDS = 50
CASES = (500, 0), (10_000, 50)  # Cgroups, and new ones a second.


def find_mounts():
    """The cgroup2 mount, and that of cgroup v1's memory controller if there is one."""
    mounts = [line.split() for line in pathlib.Path("/proc/mounts").read_text().splitlines()]
    unified = next(path for _, path, kind, *_ in mounts if kind == "cgroup2")
    v1 = [path for _, path, kind, flags, *_ in mounts if kind == "cgroup" and "memory" in flags]
    return [pathlib.Path(path) for path in (unified, *v1[:1])]


def make(stage, folder):
    folder.mkdir()
    stage.stack.callback(folder.rmdir)


def churn(parent, new_per_second):
    """Yields ten times a second, for SECONDS."""
    for _ in range(10 * SECONDS):
        for _ in range(new_per_second // 10):
            folder = parent / f"brief{time.monotonic_ns()}"
            folder.mkdir()
            folder.rmdir()
        time.sleep(0.1)
        yield


def wait_for_reply(subject):
    start = time.monotonic()
    subject.get(path="/-/healthy")
    return time.monotonic() - start


def measure(stage, parent, n_cgroups, new_per_second):
    subject = stage.exporter({"metrics": [], "cgroups": {"match": [f"/{parent.name}/*"]}})
    wait_until(lambda: subject.scrape().value("pmu_exporter_rounds_total") > 0, "a round")
    usage = Usage(subject)
    list(churn(parent, new_per_second))
    share = usage.share(subject)
    subject.connect()  # The idle connection may have been closed.
    waits = [wait_for_reply(subject) for _ in churn(parent, new_per_second)]
    scrape = subject.scrape()
    seconds = scrape.value("pmu_exporter_placement_seconds_total")
    per_read = seconds / scrape.value("pmu_exporter_placement_reads_total")
    row = [n_cgroups, new_per_second, 100 * share, subject.mib("RssAnon"), 1e6 * per_read]
    subject.end()
    return row + latency_cells(waits)[:2]


def run(stage):
    parents = [mount / f"pmu-bench-{os.getpid()}" for mount in find_mounts()]
    for parent in parents:
        make(stage, parent)
    if len(parents) == 1:
        (parents[0] / "cgroup.subtree_control").write_text("+memory")

    rows, n_made = [], 0
    for n_cgroups, new_per_second in CASES:
        for number in range(n_made, n_cgroups):
            # Memory controllers are dear, and no more than 500 are read.
            for parent in parents[: 1 if n_made else None]:
                make(stage, parent / str(number))
        n_made = n_cgroups
        rows.append(measure(stage, parents[0], n_cgroups, new_per_second))
    header = "Cgroups", "New a second", "% of a core", "Private MiB", "us per read of pages"
    print_table((*header, "Median wait, ms", "99th percentile"), rows)
