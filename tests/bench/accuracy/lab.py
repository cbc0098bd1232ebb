"""Counts eight offcore events for a minute at a time, under the lab's periodic loads."""

import statistics
from typing import NamedTuple

from bench.accuracy.rows import HOUR, percent
from bench.cost.stage import print_table
from harness.lab import PMU_LAB
from harness.process import run

PERIODS_MS = (16, 32, 48, 80, 160, 250, 320, 400, 550, 700, 1000, 2000, 4000, 8000)
LOADS = [(shape, period) for period in PERIODS_MS for shape in ("square", "bursts")]
PASSES, RUNS_PER_PASS = 2, 2


class Run(NamedTuple):
    rotation: str
    period_ms: int
    writes_per_second: float
    errors: list


def measure(programs):
    """The kernel's rotation is slow to emulate, and only the phase differs between its runs."""
    orders = []
    for index in range(PASSES):
        for shape, period in LOADS:
            orders += ["daemon", RUNS_PER_PASS, f"{shape}:{period}"]
            if index == 0:
                orders += ["kernel", 4 if period == 16 else 1, f"{shape}:{period}"]
    flags = "--cpus", 1, "--clock", "fast", "--watchdog", "--timeout", 2 * HOUR
    guest = programs / "accuracy_guest", *orders
    return run(PMU_LAB, "run", "elkhartlake", *flags, "--", *guest, timeout=3 * HOUR).stdout


def parse(text):
    return [
        Run(rotation, int(load.split(":")[1]), float(writes), [float(error) for error in errors])
        for rotation, load, writes, *errors in map(str.split, text.splitlines())
    ]


def select(runs, rotation, period_ms=None):
    return [r for r in runs if r.rotation == rotation and period_ms in (None, r.period_ms)]


def sizes(runs):
    return [abs(error) for one in runs for error in one.errors]


def print_runs(runs):
    table = []
    for period in PERIODS_MS:
        ours, kernels = select(runs, "daemon", period), select(runs, "kernel", period)
        spread = statistics.fmean(size**2 for size in sizes(ours)) ** 0.5
        mean = statistics.fmean(error for one in ours for error in one.errors)
        cells = len(ours), percent(spread), percent(max(sizes(ours))), percent(mean, 2)
        table.append((f"{period} ms", *cells, len(kernels), percent(max(sizes(kernels)))))
    header = "Period", "Runs", "RMS", "Worst", "Mean signed", "Kernel: runs", "Kernel: worst"
    print_table(header, table)

    ours = select(runs, "daemon")
    n_bad = sum(max(sizes([one])) > 0.03 for one in ours)
    print(f"Of the exporter's {len(ours)} runs, {n_bad} had a count more than 3 % off.")
    by_event = (statistics.fmean(errors) for errors in zip(*(one.errors for one in ours)))
    print(f"No event's mean signed error exceeds {percent(max(map(abs, by_event)), 2)}.")
    for rotation in "daemon", "kernel":
        writes = statistics.fmean(one.writes_per_second for one in select(runs, rotation))
        print(f"Register writes a second, {rotation}: {writes:.0f}")
    print(flush=True)
