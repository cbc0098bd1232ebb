"""How often the truth is within two standard errors, and how wide they are, by kind of load."""

import math

from bench.accuracy.rows import percent, read_rows
from bench.cost.stage import print_table

WINDOWS = 300
FIRST_WINDOWS = 1, 4, 10

# Slots, those that hold the metric, duty, and the window's seconds.
PLANS = {
    "2 slots": (2, 1, 1, 30),
    "4 slots": (4, 1, 1, 30),
    "8 slots": (8, 1, 1, 30),
    "In 2 of 4 slots": (4, 2, 1, 30),
    "1 slot, duty 0.5": (1, 1, 0.5, 30),
    "2 slots, duty 0.25": (2, 1, 0.25, 30),
    "In 3 of 4 slots": (4, 3, 1, 30),
    "1 slot, duty 0.9": (1, 1, 0.9, 30),
    "4 slots, window 4 s": (4, 1, 1, 4),
    "2 slots, window 5 min": (2, 1, 1, 300),
}


def kind_of(row):
    return row.load.split("/")[-1].split(":")[0]


def worst_cell(rows):
    """The share of bars that hold, and in brackets that of windows without one, unless small."""
    within = min(row.within for row in rows if not math.isnan(row.within))
    without = max(1 - row.with_bar for row in rows)
    return f"{100 * within:.0f}" + (f" ({100 * without:.0f})" if without >= 0.015 else "")


def score(programs, plan, loads, correction="corrected", windows=WINDOWS):
    return read_rows(programs / "accuracy_bars", *plan, windows, correction, *loads)


def print_scores(programs, loads, recordings):
    loads = *loads, *recordings
    four_slots = PLANS["4 slots"]
    results = {name: score(programs, plan, loads) for name, plan in PLANS.items()}
    results["4 slots, nothing always on"] = score(programs, four_slots, loads, "plain")
    after_a_start = {f"4 slots, window {nth} after a start": nth for nth in FIRST_WINDOWS}
    for name, nth in after_a_start.items():
        results[name] = score(programs, four_slots, loads, windows=f"{WINDOWS}@{nth}")
    kinds = list(dict.fromkeys(map(kind_of, results["2 slots"])))
    table = []
    for name, rows in results.items():
        assert all(row.is_consistent for row in rows), f"{name}: a total fell, or a share left 0..1"
        cells = (worst_cell([row for row in rows if kind_of(row) == kind]) for kind in kinds)
        # With one service the real error is next to nothing, and its ratio to the bar says little.
        varied = "two services", *(path.name for path in recordings)
        mixed = [row for row in rows if kind_of(row) in varied]
        worst_total = max(abs(row.totals_error) for row in rows)
        totals = "" if name in after_a_start else percent(worst_total)
        table.append((name, *cells, f"{max(row.width for row in mixed):.1f}", totals))
    print_table(("Plan", *map(str.capitalize, kinds), "Width", "Totals"), table)
