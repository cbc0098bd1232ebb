"""Scenes that tests/slow/record has recorded in the lab, and their replay for as long as is wanted.

A busy second of the lab takes ten of the host's, so a scene lasts less than one. Its file has each
series' growth per second, or a gauge's last value. A replay keeps those up.
"""

import re

from harness import ROOT

FOLDER = ROOT / "tests/slow/recordings"
# The lab's bus locks may have an arbitrary rate, which is that of a storm.
BUS_LOCKS = re.compile(r'_events_total\{.*event="builtin.bus_locks"')


def is_counter(series):
    return series.partition("{")[0].endswith("_total")


def save(machine, scenes):
    """`scenes` maps names to {series: value}. Each gets a column, with - for a missing series."""
    rows = [["series", *scenes]]
    for series in sorted({series for values in scenes.values() for series in values}):
        cells = (f"{it[series]:.6g}" if series in it else "-" for it in scenes.values())
        rows.append([series, *cells])
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{machine}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))


def load(scene):
    """A scene is named MACHINE/SCENE."""
    machine, _, name = scene.partition("/")
    lines = (FOLDER / f"{machine}.tsv").read_text().splitlines()
    header, *rows = (line.split("\t") for line in lines)
    column = header.index(name)
    return {row[0]: float(row[column]) for row in rows if row[column] != "-"}


def replay(phases, instance="a", with_bus_locks=False):
    """Maps each series to a sample for each minute from 0 on, which is None while it is missing.

    A phase is a scene and its minutes.
    """
    minutes = [values for scene, length in phases for values in [load(scene)] * length]
    replayed = {}
    for series in sorted({series for values in minutes for series in values}):
        if BUS_LOCKS.search(series) and not with_bus_locks:
            continue
        total, samples = 0, []
        for values in minutes[0], *minutes:
            value = values.get(series)
            total += 60 * (value or 0)
            samples.append(total if is_counter(series) and value is not None else value)
        name, _, labels = series.rstrip("}").partition("{")
        target = f'job="pmu_exporter",instance="{instance}"'
        replayed[f"{name}{{{target}{',' if labels else ''}{labels}}}"] = samples
    return replayed
