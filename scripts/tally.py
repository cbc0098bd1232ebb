"""Adds up the test cases of scripts/test, and exits 1 if any failed. usage: tally.py FOLDER

FOLDER/suites has a line "NAME EXIT_STATUS SECONDS" for each suite. Its cases are in NAME.json
(meson's log) or NAME.xml (pytest's). A suite with neither is one case.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree


def meson_outcomes(log: Path) -> Iterator[str]:
    for line in log.read_text().splitlines():
        program = json.loads(line)
        tap = program["stdout"]
        cases = re.findall(r"^(not )?ok \d+( # SKIP)?", tap, re.MULTILINE)
        outcomes = ["skipped" if skip else "failed" if bad else "passed" for bad, skip in cases]
        planned = sum(map(int, re.findall(r"^1\.\.(\d+)$", tap, re.MULTILINE)))
        # A crash, an early exit or a leak report after the last case has no line of its own.
        finished = program["result"] == "OK" and 0 < planned <= len(cases)
        if not finished and "failed" not in outcomes:
            outcomes.append("failed")
        yield from outcomes


def pytest_outcomes(log: Path) -> Iterator[str]:
    for case in ElementTree.parse(log).iter("testcase"):
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            yield "failed"
        else:
            yield "skipped" if "skipped" in tags else "passed"


def count_suite(folder: Path, name: str, succeeded: bool) -> Counter[str]:
    if (log := folder / f"{name}.json").exists():
        counts = Counter(meson_outcomes(log))
    elif (log := folder / f"{name}.xml").exists():
        counts = Counter(pytest_outcomes(log))
    else:
        counts = Counter(passed=int(succeeded))
    if not succeeded and not counts["failed"]:
        counts["failed"] = 1
    return counts


def describe(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def main(folder: Path) -> int:
    total: Counter[str] = Counter()
    print()
    for line in (folder / "suites").read_text().splitlines():
        name, status, seconds = line.split()
        counts = count_suite(folder, name, status == "0")
        total += counts
        print(f"{name:13} {seconds:>4} s  {describe(counts)}")
    print(describe(total))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
