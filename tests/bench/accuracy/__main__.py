"""Prints the accuracy tables of docs/accuracy.md, and draws its plot."""

import argparse
import pathlib

from bench.accuracy import bars, counts, lab, plot, recordings, schedules
from harness import ROOT

parser = argparse.ArgumentParser(prog="python3 -m bench.accuracy", description=__doc__)
parser.add_argument("build", type=pathlib.Path, help="a build folder with -Dbench=true")
parser.add_argument("--reuse-lab", action="store_true", help="take the last runs in the lab")
arguments = parser.parse_args()
programs = arguments.build.resolve() / "tests/bench"
lab_results = arguments.build / "accuracy-lab.tsv"

print("### accuracy: schedules, simulated\n", flush=True)
sweep = schedules.run_sweep(programs)
schedules.print_rivals(sweep)
schedules.print_other_plans(programs)

recorded = recordings.ensure(programs, arguments.build / "accuracy-recordings")
print("### accuracy: counts, on the simulated kernel\n", flush=True)
counts.print_errors(programs, recorded)

print("### accuracy: error bars, on the simulated kernel\n", flush=True)
bars.print_scores(programs, recorded)

print("### accuracy: counts in the lab\n", flush=True)
if not arguments.reuse_lab:
    lab_results.write_text(lab.measure(programs))
runs = lab.parse(lab_results.read_text())
lab.print_runs(runs)

picture = ROOT / "docs/images/accuracy.svg"
plot.draw(sweep, runs, picture)
print(f"The plot is in {picture}.\n")
