"""The error of a minute's count with and without the correction, on the simulated kernel."""

from bench.accuracy.rows import percent, read_rows
from bench.cost.stage import print_table

MINUTES = 1000
LOADS = {"one": "One service", "two": "Two services", "unrelated": "Always-on event unrelated"}
PERIODS_IN_ROUNDS = (0.5, 0.83, 1.1, 1.5, 2.5, 5)


def measure(programs, slots, loads):
    """The worst 99th percentile without and with the correction, and then its worst mean."""
    results = [
        read_rows(programs / "accuracy_bars", slots, 1, 1, 60, MINUTES, correction, *loads)
        for correction in ("plain", "corrected")
    ]
    worst = (percent(max(row.p99 for row in rows)) for rows in results)
    return *worst, percent(max((row.mean for row in results[-1]), key=abs), 2)


def print_errors(programs, recordings):
    table = []
    for slots in 4, 16:
        for kind, name in LOADS.items():
            loads = [f"{kind}:{100 * slots * rounds:.0f}" for rounds in PERIODS_IN_ROUNDS]
            table.append((name, slots, *measure(programs, slots, loads)))
        for path in recordings:
            table.append((path.name.capitalize(), slots, *measure(programs, slots, [path])))
    print_table(("Load", "Slots", "By time", "Corrected", "Mean signed"), table)
