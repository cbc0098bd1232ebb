"""Gives a Prometheus's storage the past of the recording rules, which graphs need."""

import time

from harness import rules
from harness.process import run, write_file
from harness.prometheus import Prometheus

BLOCK_SECONDS = 7200
RECORDS = {name: rule for name, rule in rules.RECORDS.items() if "offset1h" not in name}


def _reads_rules(rule):
    return any(name in rule["expr"] for name in RECORDS)


def backfill(folder, storage, minutes, names=RECORDS):
    """A pass sees only what earlier passes have stored, and no chain has more than two rules."""
    end = int(time.time())
    start = end - 60 * minutes
    if start % BLOCK_SECONDS > BLOCK_SECONDS - 60:
        start -= 60  # promtool writes nothing if no evaluation falls into the first block.
    for second in sorted({_reads_rules(RECORDS[name]) for name in names}):
        level = [RECORDS[name] for name in names if _reads_rules(RECORDS[name]) == second]
        content = {"groups": [{"name": "past", "interval": "30s", "rules": level}]}
        server = Prometheus(folder, {}, storage)
        try:
            server.wait_until_listening()
            run(
                *("promtool", "tsdb", "create-blocks-from", "rules", "--quiet"),
                *("--url", server.url, "--start", start, "--end", end),
                *("--output-dir", folder / "past", write_file(folder / "past.yml", content)),
                timeout=300,
            )
        finally:
            server.stop()
        for block in list((folder / "past").iterdir()):
            block.rename(storage / block.name)
