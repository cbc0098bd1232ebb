"""What it costs to know of many cgroups, and to read where their pages are."""

import os
import pathlib
import resource
import time

from bench.cost.stage import Usage, latency_cells, print_table
from harness import process, wait_until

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


def cpu_seconds_of(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process.run(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cpu_seconds_per_bare_read(files):
    before = time.thread_time()
    for path in files:
        descriptor = os.open(path, os.O_RDONLY)
        while os.read(descriptor, 65536):
            pass
        os.close(descriptor)
    return (time.thread_time() - before) / len(files)


def measure(stage, parent, n_cgroups, new_per_second):
    """Returns the table's row, and the CPU time of one read of pages."""
    # It counts only where it runs. In a virtual machine, reads of other CPUs would drown the rest.
    cpu = str(min(os.sched_getaffinity(0)))
    config = {"metrics": [], "cpus": cpu, "cgroups": {"match": [f"/{parent.name}/*"]}}
    subject = stage.exporter(config, prefix=("taskset", "-c", cpu))
    wait_until(lambda: subject.scrape().value("pmu_exporter_rounds_total") > 0, "a round")
    usage = Usage(subject)
    list(churn(parent, new_per_second))
    share = usage.share(subject)
    subject.connect()  # The idle connection may have been closed.
    waits = [wait_for_reply(subject) for _ in churn(parent, new_per_second)]
    scrape = subject.scrape()
    seconds = scrape.value("pmu_exporter_placement_seconds_total")
    per_read = seconds / scrape.value("pmu_exporter_placement_reads_total")
    row = [n_cgroups, new_per_second, 100 * share, subject.mib("RssAnon")]
    subject.end()
    per_find = cpu_seconds_of("find", parent, "-type", "d")
    return [*row, 60 * share / per_find, *latency_cells(waits)[:2]], per_read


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
        row, per_read = measure(stage, parents[0], n_cgroups, new_per_second)
        rows.append(row)
        if len(rows) == 1:  # Only now does each tracked cgroup have the file.
            bare = cpu_seconds_per_bare_read(list(parents[-1].glob("*/memory.numa_stat")))
            cells = 1e6 * per_read, per_read / bare
            print_table(("us per read of pages", "Over a bare read"), [cells])
    header = "Cgroups", "New a second", "% of a core", "Private MiB", "A minute over one find"
    print_table((*header, "Median wait, ms", "99th percentile"), rows)
