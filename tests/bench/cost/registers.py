"""Accesses to PMU registers per second and CPU, on the lab's Elkhart Lake."""

import contextlib
import io

from bench.cost.stage import NODE_EXPORTER, print_table
from harness.lab import run_in_lab
from harness.lab_events import EIGHT_EVENTS, offcore_config, offcore_spec

MACHINE = "elkhartlake"
CASES = {
    "ours": "pmu_exporter, four offcore pairs",
    "kernel": "The same pairs in the kernel's rotation (perf stat -a)",
    "node": "node_exporter --collector.perf, its default events",
}

MEASURE = """
measure() {
    sleep 1
    save_truth "$1-start"
    sleep "$2"
    save_truth "$1-end"
}
"""
SCRIPT = """
# Runs the command until it has opened its events, which the command in $2 tells.
measure_peer() {{
    "${{@:3}}" >"$1.log" 2>&1 &
    until eval "$2"; do
        kill -0 $!
        sleep 0.2
    done
    measure "$1" 3
    kill $!
    wait $! || true
}}
start_daemon
measure ours 30
stop_daemon
measure_peer kernel 'grep -q offcore kernel.log' perf stat -a -I 1000 -e '{pairs}'
measure_peer node 'grep -q Listening node.log' {node_exporter} --web.listen-address=127.0.0.1:0
"""


def per_second(lab, case, kind):
    """On the busiest CPU."""
    start, end = lab.msr(f"{case}-start"), lab.msr(f"{case}-end")
    seconds = (lab.traffic(f"{case}-end") - lab.traffic(f"{case}-start")).seconds
    return max(end[cpu][kind] - start[cpu][kind] for cpu in end) / seconds


def run_cases(stage, measure):
    """Runs each case, and in it the shell function `measure CASE SECONDS`."""
    specs = [offcore_spec(MACHINE, requests) for requests in EIGHT_EVENTS.values()]
    pairs = ",".join(f"{{{a},{b}}}" for a, b in zip(specs[::2], specs[1::2]))
    script = measure + SCRIPT.format(pairs=pairs, node_exporter=" ".join(NODE_EXPORTER))
    folder = stage.folder / "lab"
    folder.mkdir()
    with contextlib.redirect_stdout(io.StringIO()):
        return run_in_lab(stage.exporter_program, folder, MACHINE, script, offcore_config(MACHINE))


def run(stage):
    lab = run_cases(stage, MEASURE)
    ours = per_second(lab, "ours", "writes")
    rows = []
    for case, name in CASES.items():
        writes = per_second(lab, case, "writes")
        rows.append((name, writes, writes / ours, per_second(lab, case, "reads")))
    print_table(("Counting", "Writes", "Ratio", "Reads"), rows)
