"""What it costs to read Sapphire Rapids' files and to plan all of its vendor's metrics."""

import json
import os
import pathlib
import statistics

from bench.cost.stage import print_table
from harness import process

CPU = "GenuineIntel-6-8F"
REPEATS = 9


def measure(stage, folder, what, metrics):
    config = stage.file({"event_sources": [str(folder)], "metrics": metrics})
    files = sorted(folder.glob("*.json"))
    runs = [stage.figures("loading_cost", CPU, config, *files) for _ in range(REPEATS)]
    seconds, peak, kept, parsing = map(statistics.median, zip(*runs))
    return what, len(metrics), seconds, seconds / parsing, peak, kept


def run(stage):
    folder = pathlib.Path(os.environ["PMU_PERF_EVENTS_NEWER"]) / "arch/x86/sapphirerapids"
    flags = "--cpu", CPU, "--source", folder, "--format", "json", "vendor:*"
    listing = json.loads(process.run(stage.exporter_program, "metrics", *flags).stdout)
    names = [row["name"] for row in listing["metrics"]]
    rows = [
        measure(stage, folder, "One that needs every file", ["vendor:memory_bandwidth_read"]),
        measure(stage, folder, "All", names),
    ]
    header = "Asked for", "Metrics", "CPU seconds", "Over parsing the files", "Peak RSS, MiB"
    print_table((*header, "Private MiB kept"), rows)
