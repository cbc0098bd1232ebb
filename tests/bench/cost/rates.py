"""The error of rates under a steady load, with rounds of 4 s, on the lab's Ice Lake-SP."""

import contextlib
import io
import json
import time

from bench.cost.stage import print_table
from harness.fleet import FLEET_CONFIG, fleet_config, write_storage
from harness.lab import DRAM, run_in_lab
from harness.process import run as run_program
from harness.prometheus import Prometheus
from harness.rules import RECORDS

ROUND_SECONDS, SCRAPE_SECONDS, N_SCRAPES = 4, 15, 34
SPAN_SECONDS = 180  # What is left once the covered time is old enough for the rules.
SCRIPT = f"""
start_daemon
sleep 20
for ((scrape = 0; scrape < {N_SCRAPES}; scrape++)); do
    sleep {SCRAPE_SECONDS}
    snapshot $scrape
done
stop_daemon
"""

REMOTE = 'metric="remote_dram_read_ratio"'
# A total, the labels of its covered time, and its shipped rule.
TOTALS = {
    "A host's DRAM reads": (
        "pmu_derived_denominator_total",
        REMOTE,
        "numa_node:pmu_derived_denominator:rate5m",
    ),
    "Its cgroups' DRAM reads": (
        "pmu_cgroup_derived_denominator_total",
        REMOTE,
        "cgroup:pmu_derived_denominator:rate5m",
    ),
    "Bytes read from memory": (
        "pmu_memory_read_bytes_total",
        'metric="memory_bandwidth"',
        "socket:pmu_memory_read_bytes:rate5m",
    ),
}


def queries(total, labels, rule):
    own = f"{total}{{{labels}}}" if labels == REMOTE else total
    covered = f"pmu_derived_covered_seconds_total{{{labels}}}"
    only = " and on (metric) " + covered if labels == REMOTE else ""
    return (
        f"sum(rate({own}[1m]))",
        f"sum(rate({own}[1m])) / sum(rate({covered}[1m]))",
        f"sum(rate({own}[5m]))",
        f"sum(({RECORDS[rule]['expr']}){only})",
    )


def config_with_long_rounds(stage):
    check = "check", "--cpu", "GenuineIntel-6-6A", "--format", "json"
    report = run_program(stage.exporter_program, *check, "--config.file", FLEET_CONFIG).stdout
    n_slots = len(json.loads(report)["plans"][0]["slots"])
    return {**fleet_config(), "slice": f"{1000 * ROUND_SECONDS // n_slots}ms"}


def run(stage):
    config = config_with_long_rounds(stage)
    folder = stage.folder / "lab"
    folder.mkdir()
    with contextlib.redirect_stdout(io.StringIO()):
        lab = run_in_lab(stage.exporter_program, folder, "icelake-sp", SCRIPT, config)
    whole = lab.between(0, N_SCRAPES - 1)
    seconds = whole.traffic.seconds
    reads = whole.traffic.count(request="demand_read", supplier=DRAM) / seconds
    read_bytes = sum(whole.of_socket(it, "dram_read_bytes") for it in whole.traffic.sockets)

    end = lab.traffic(N_SCRAPES - 1).seconds
    scrapes = [(end - lab.traffic(n).seconds, lab.text(f"{n}.prom")) for n in range(N_SCRAPES)]
    now = time.time() - 1  # Not after the last scrape.
    server = Prometheus(stage.folder, {}, write_storage(stage.folder, {"lab": scrapes}))
    stage.stack.callback(server.stop)
    server.wait_until_listening()

    def worst_percent(query, truth):
        span = {"start": now - SPAN_SECONDS, "end": now, "step": 5}
        (series,) = server.api("query_range", query=query, **span)["result"]
        return 100 * max(abs(float(value) / truth - 1) for _, value in series["values"])

    rows = [
        (name, *(worst_percent(query, truth) for query in queries(*how)))
        for (name, how), truth in zip(TOTALS.items(), (reads, reads, read_bytes / seconds))
    ]
    columns = "rate(), 1 m", "Over covered time, 1 m", "rate(), 5 m", "Shipped rule, 5 m"
    print_table(("Worst error, %", *columns), rows)

    length = whole.last.value("pmu_exporter_window_seconds") / 16
    print(f"Scraped every {SCRAPE_SECONDS} s. The window's 16 rounds took {length:.1f} s each.\n")
