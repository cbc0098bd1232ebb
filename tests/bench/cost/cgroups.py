"""Five software events per cgroup, beside perf stat --for-each-cgroup."""

import contextlib
import os
import pathlib
import statistics
import subprocess

from bench.cost.stage import SOFTWARE_EVENTS, Usage, print_table
from harness import wait_until

METHODS = {"bpf": (), "records": ("setpriv", "--bounding-set=-bpf,-sys_admin")}
PEERS = {"perf stat": (), "perf stat --bpf-counters": ("--bpf-counters",)}
MANY = 500
PAIRS = 25
PAUSE_MS = 125  # Between laps through them all: few enough switches that no record is lost.
SCAN_PERIOD_SECONDS = 15


def make_cgroups(stage):
    """Returns the cgroup2 mount and new cgroups below it, which go when the stage does."""
    mounts = [line.split() for line in pathlib.Path("/proc/mounts").read_text().splitlines()]
    mount = pathlib.Path(next(fields[1] for fields in mounts if fields[2] == "cgroup2"))
    parent = mount / f"pmu-bench-{os.getpid()}"
    folders = [parent / str(number) for number in range(MANY)]
    for folder in parent, *folders:
        folder.mkdir()
        stage.stack.callback(folder.rmdir)
    return mount, folders


def find_tools():
    """perf has --bpf-counters only if it was built with its BPF programs."""
    usage = subprocess.run(["perf", "stat", "-h"], capture_output=True, text=True).stderr
    tools = [*METHODS, *(peer for peer, flags in PEERS.items() if all(f in usage for f in flags))]
    for peer in PEERS.keys() - tools:
        print(f"This perf cannot run `{peer}`.\n")
    return tools


@contextlib.contextmanager
def watching(stage, tool, mount, folders):
    """Runs the tool on those cgroups."""
    if tool in PEERS:
        names = ",".join(f"^{folder.relative_to(mount)}$" for folder in folders)
        subject = stage.perf_stat(*PEERS[tool], "--for-each-cgroup", names)
    else:
        lengths = {len(folder.name) for folder in folders}
        match = [f"/{folders[0].parent.name}/{'?' * length}" for length in lengths]
        config = {"events": SOFTWARE_EVENTS, "metrics": [], "cgroups": {"match": match}}
        subject = stage.exporter(config, prefix=METHODS[tool])
        wait_until(lambda: subject.scrape().value("pmu_exporter_rounds_total") > 0, "a round")
    yield subject
    if tool in METHODS:
        scrape = subject.scrape()
        assert scrape.select("pmu_cgroup_method_info", method=tool), subject.log
        assert scrape.value("pmu_exporter_cgroups_tracked") == len(folders), subject.log
    subject.end()


def relay(stage, seconds, pause_ms, folders):
    """Returns the microseconds per switch, and the switches per second."""
    nanoseconds, rate = stage.figures("relay", int(1e3 * seconds), pause_ms, *folders)
    return nanoseconds / 1e3, rate


def switch_costs(stage, tools, mount, folders):
    """A switch's time drifts by more than is measured here, so each run has its own floor."""
    cases = {"Between cgroups": folders[:2], "Within one": folders[:1] * 2}
    samples = {(case, tool): [] for case in cases for tool in (None, *tools)}

    def measure():
        return {case: relay(stage, 0.08, 4, runners)[0] for case, runners in cases.items()}

    # The floor follows the tool's end: a paused daemon's programs would still be attached.
    for tool in tools * PAIRS:
        with watching(stage, tool, mount, folders):
            watched = measure()
        for case, unwatched in measure().items():
            samples[case, None].append(unwatched)
            samples[case, tool].append(watched[case] - unwatched)
    print_table(
        ("µs per switch", "Unwatched", *(f"Added by {tool}" for tool in tools)),
        [(case, *(statistics.median(samples[case, t]) for t in (None, *tools))) for case in cases],
    )


def tool_costs(stage, tools, mount, folders):
    """One process in each cgroup, in bursts and then as fast as they can."""
    rows = []
    for pause_ms in PAUSE_MS, 0:
        for tool in tools:
            with watching(stage, tool, mount, folders) as subject:
                usage = Usage(subject)
                seconds = SCAN_PERIOD_SECONDS if tool == "bpf" else 4
                _, rate = relay(stage, seconds, pause_ms, folders)
                share, coverage = 100 * usage.share(subject), ""
                descriptors = len(os.listdir(f"/proc/{subject.pid}/fd"))
                if tool in METHODS:
                    coverage = subject.scrape().value("pmu_cgroup_coverage_ratio")
                rows.append((tool, rate, share, subject.mib(), descriptors, coverage))
    header = "Switches/s", "% of a core", "RSS, MiB", "Descriptors", "Coverage"
    print_table((f"On {MANY} cgroups", *header), rows)


def run(stage):
    mount, folders = make_cgroups(stage)
    tools = find_tools()
    switch_costs(stage, tools, mount, folders[:10])
    tool_costs(stage, tools, mount, folders)
