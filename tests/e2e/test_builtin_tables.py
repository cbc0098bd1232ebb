"""The tables in events/ against the vendors' lists, and the page that is generated from them."""

import csv
import json
import re

import pytest

from harness import ROOT, host, process
from harness.tables import TABLES, events_of

# Linux 6.1 has no list for these, or gives them an older CPU's, or umasks since corrected.
AFTER_LINUX_6_1 = {
    "alder-lake-n", "ampereone", "ampereone-x", "broadwell-de", "emerald-rapids", "grand-ridge",
    "granite-rapids", "neoverse-v2", "sierra-forest", "zen4", "zen5",
}
# Nor has Linux 6.12 for these, by their folders in later releases.
AFTER_LINUX_6_12 = {
    "clearwater-forest": "x86/clearwaterforest",
    "neoverse-n3": "arm64/arm/neoverse-n3",
    "neoverse-v3": "arm64/arm/neoverse-v3",
    "zen6": "x86/amdzen6",
}
NAMES_AFTER_LINUX_6_12 = ("L2_REQUEST.", "MEM_LOAD_UOPS_L3_MISS_RETIRED.")
# These take names from the list of another CPU with the same events.
STAND_INS = [
    ("broadwell-de", "x86/broadwell"),
    ("hygon-dhyana", "x86/amdzen1"),
    ("hygon-dhyana", "x86/amdzen2"),
    ("zen1", "x86/amdzen2"),
]
NAMES_FROM_STAND_INS = {"zen1": ("LS_REFILLS_FROM_SYS.", "LS_HW_PF_DC_FILL.")}
IN_NO_MAPFILE = {"diamond-rapids", "hygon-dhyana"}
IN_PERF = set(TABLES) - IN_NO_MAPFILE
IN_SHARED_PERFMON = {
    "alder-lake", "elkhart-lake", "granite-rapids", "haswell", "haswell-ep", "ice-lake-sp",
    "knights-landing", "sapphire-rapids", "skylake-sp", "westmere-ep",
}
REQUIRED_MODELS = {
    "elkhartlake": "elkhart-lake",
    "haswell": "haswell",
    "knightslanding": "knights-landing",
    "westmereep-dp": "westmere-ep",
}


def read_tsv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def compare_with_source(exporter, table, source):
    """Every name that the table and the source share has one encoding. Gives the others."""
    overlaid = events_of(exporter, table, "--source", source)
    builtin = events_of(exporter, table)
    shared = [key for key in builtin if overlaid[key]["source"].startswith(str(source))]
    assert len(shared) >= 5
    for key in shared:
        ours, theirs = builtin[key], overlaid[key]
        assert theirs["conflict"] is None, key
        if ours["source"] == "built-in":  # Else this host has a vendor folder, which has the name.
            assert (theirs["config"], theirs["config1"]) == (ours["config"], ours["config1"]), key
    return {key[0] for key in set(builtin) - set(shared) if builtin[key]["source"] == "built-in"}


@pytest.mark.parametrize("table", sorted(IN_PERF - AFTER_LINUX_6_1 - set(AFTER_LINUX_6_12)))
def test_agrees_with_perf(exporter, perf_events, table):
    compare_with_source(exporter, table, perf_events)


@pytest.mark.parametrize("table", sorted(IN_PERF))
def test_agrees_with_a_newer_perf(exporter, table):
    source = host.folder_from("PMU_PERF_EVENTS_NEWER")
    if not (source / "arch" / AFTER_LINUX_6_12.get(table, "")).exists():
        pytest.skip(f"PMU_PERF_EVENTS_NEWER is too old to have {AFTER_LINUX_6_12[table]}")
    others = compare_with_source(exporter, table, source)
    # Only an offcore pair may lack a vendor's name, so a misspelt name cannot escape comparison.
    excused = ("OCR.", "OFFCORE_RESPONSE.", *NAMES_AFTER_LINUX_6_12)
    excused += NAMES_FROM_STAND_INS.get(table, ())
    assert not {name for name in others if not name.startswith(excused)}


@pytest.mark.parametrize("table", sorted(IN_SHARED_PERFMON))
def test_agrees_with_intel_perfmon(exporter, shared_data, table):
    compare_with_source(exporter, table, shared_data / "vendor-events" / "perfmon")


@pytest.mark.parametrize("table, folder", STAND_INS)
def test_agrees_with_the_list_that_stands_in(exporter, table, folder):
    source = host.folder_from("PMU_PERF_EVENTS_NEWER") / "arch" / folder
    compare_with_source(exporter, table, source)


@pytest.mark.parametrize(
    "table, path",
    [
        ("clearwater-forest", "CWF/events/clearwaterforest_core.json"),
        ("sierra-forest", "SRF/events/sierraforest_core.json"),
    ],
)
def test_agrees_with_a_file_of_intel_perfmon(exporter, shared_data, table, path):
    source = shared_data / "vendor-events" / "perfmon-extra" / path
    others = compare_with_source(exporter, table, source)
    assert not {name for name in others if not name.startswith("OCR.")}


@pytest.mark.parametrize("model", REQUIRED_MODELS)
def test_required_events_are_built_in(exporter, shared_data, model):
    oracle = {row["name"]: row for row in read_tsv(shared_data / "oracle" / f"{model}.tsv")}
    rows = read_tsv(shared_data / "oracle" / "required-events.tsv")
    rows = [row for row in rows if row["model"] == model]
    events = events_of(exporter, REQUIRED_MODELS[model], *(row["name"] for row in rows))

    n_repaired = 0
    for row in rows:
        config, config1 = (int(oracle[row["name"]][key], 16) for key in ("config", "config1"))
        as_perf = config, config1
        if row["status"] == "kernel-refuses":
            config1 &= ~0x10
        if row["status"] in ("msr1-only", "no-msr-value"):
            config = 0x2B7
        event = events[row["name"].upper(), None]
        assert (event["config"], event["config1"]) == (hex(config), hex(config1)), row
        assert (event["repair"] is not None) == ((config, config1) != as_perf), row
        n_repaired += event["repair"] is not None
    assert rows and n_repaired == (71 if model == "knightslanding" else 0)


def test_fractions_are_planned_without_the_host(exporter, config_file):
    config = config_file({"metrics": [], "events": ["PERF_METRICS.RETIRING", "topdown-be-bound"]})
    expected = {
        "ice-lake-sp": [["0x400", "0x8000", "0x8300"]],
        "diamond-rapids": [["0x400", "0x8000", "0x8300"]],
        "sierra-forest": [["0x74"]],
        "skylake-sp": [],
    }
    for table, groups in expected.items():
        result = exporter("check", "--cpu", TABLES[table], "--format=json", "--config.file", config)
        [plan] = json.loads(result.stdout)["plans"]
        opened = [[event["config"] for event in group["events"]] for group in plan["groups"]]
        assert opened == groups, table


def include_depth(path):
    parts = re.findall(r"^include +(\S+)", path.read_text(), re.MULTILINE)
    return max((1 + include_depth(ROOT / "events" / part) for part in parts), default=0)


def test_includes_are_at_most_two_deep():
    depths = {path.name: include_depth(path) for path in ROOT.glob("events/*.cpu")}
    assert max(depths.values()) == 2, depths


def test_the_page_of_cpus_is_current(binary):
    process.run(ROOT / "scripts" / "cpu-table", binary, "--check")


def test_the_page_of_cpus_explains_every_kind_of_request():
    explained, generated = (ROOT / "docs" / "cpus.md").read_text().split("<!-- scripts/cpu-table")
    used = set(re.findall(r"\(`(\w+)`,\s+(?:exact|lower|upper)", generated))
    assert "demand_data" in used
    assert not {name for name in used if f"- `{name}`: " not in explained}
