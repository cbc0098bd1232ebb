"""Prints the accuracy tables of docs/accuracy.md, and draws its plot."""

import argparse
import pathlib
import sys

from bench.accuracy import bars, counts, lab, plot, recordings, schedules
from harness import ROOT

parser = argparse.ArgumentParser(prog="python3 -m bench.accuracy", description=__doc__)
parser.add_argument("build", type=pathlib.Path, help="a build folder with -Dbench=true")
parser.add_argument("--reuse-lab", action="store_true", help="take the last runs in the lab")
parser.add_argument("--long", action="store_true", help="only the bars, on a long recording")
arguments = parser.parse_args()
programs = arguments.build.resolve() / "tests/bench"
lab_results = arguments.build / "accuracy-lab.tsv"
recordings_folder = arguments.build / "accuracy-recordings"

if arguments.long:
    recorded = recordings.ensure(programs, recordings_folder, recordings.LONG)
    print("### long: error bars, on the simulated kernel\n", flush=True)
    bars.print_scores(programs, [], recorded)
    sys.exit()

print("### accuracy: schedules, simulated\n", flush=True)
sweep = schedules.run_sweep(programs)
schedules.print_rivals(sweep)
schedules.print_other_plans(programs)

recorded = recordings.ensure(programs, recordings_folder, recordings.SHORT)
print("### accuracy: counts, on the simulated kernel\n", flush=True)
counts.print_errors(programs, recorded)

print("### accuracy: error bars, on the simulated kernel\n", flush=True)
bars.print_scores(programs, ["all"], recorded)

print("### accuracy: counts in the lab\n", flush=True)
if not arguments.reuse_lab:
    lab_results.write_text(lab.measure(programs))
runs = lab.parse(lab_results.read_text())
lab.print_runs(runs)

picture = ROOT / "docs/images/accuracy.svg"
plot.draw(sweep, runs, picture)
print(f"The plot is in {picture}.\n")
