"""The vendors' real files, read through `pmu_exporter events`."""

import collections
import csv
import json
import re

import pytest

ORACLE_CPUS = {
    "amdzen3": "AuthenticAMD-25-1",
    "elkhartlake": "GenuineIntel-6-96",
    "haswell": "GenuineIntel-6-3C",
    "haswellx": "GenuineIntel-6-3F",
    "icelakex": "GenuineIntel-6-6A",
    "knightslanding": "GenuineIntel-6-57",
    "sapphirerapids": "GenuineIntel-6-8F",
    "skylakex": "GenuineIntel-6-55-4",
    "westmereep-dp": "GenuineIntel-6-2C",
}
X86_CPUS = [
    *(f"GenuineIntel-6-{model:X}-{stepping}" for model in range(256) for stepping in (0, 7)),
    *(f"AuthenticAMD-{family}-{model}-0" for family in (23, 25, 26) for model in (1, 11, 31)),
]
TEMPLATE = "offcore_response"

Listing = collections.namedtuple("Listing", "events log")


@pytest.fixture(scope="session")
def listing(exporter):
    """listing(cpu, source) gives the rows that came from the source, with lower-case names."""

    def run(cpu, source):
        result = exporter("events", "--cpu", cpu, "--source", source, "--format", "json")
        rows = [row for row in json.loads(result.stdout)["events"] if is_from(row, source)]
        return Listing([{**row, "name": row["name"].lower()} for row in rows], result.stderr)

    return run


def is_from(row, source):
    return row["source"].startswith(str(source))


def encodings(rows):
    return {row["name"].lower(): (int(row["config"], 16), int(row["config1"], 16)) for row in rows}


def read_tsv(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def oracle(shared_data, model):
    """What perf 6.1 opens, less the template and with Knights Landing's rows repaired."""
    expected = encodings(read_tsv((shared_data / "oracle" / f"{model}.tsv").read_text()))
    expected.pop(TEMPLATE, None)
    repaired = {}
    for name, (config, config1) in expected.items() if model == "knightslanding" else ():
        if config1 & 0x10:
            repaired[name] = (config, config1 & ~0x10)
        elif config1 & ~0x799FFBB6E7:  # Outside the kernel's mask for the first MSR.
            repaired[name] = (0x2B7, config1)
    assert len(repaired) == (71 if model == "knightslanding" else 0)
    return {**expected, **repaired}


def differences(expected, got):
    return {name for name in expected.keys() & got.keys() if expected[name] != got[name]}


@pytest.mark.parametrize("model", ORACLE_CPUS)
def test_perf_tree_gives_what_perf_opens(exporter, shared_data, perf_events, model):
    if (perf_events / "arch/x86/amdzen4").exists():
        pytest.skip("the expected encodings are for the tree of Linux 6.1")
    result = exporter(
        "events", "--cpu", ORACLE_CPUS[model], "--source", perf_events, "--format", "tsv"
    )
    rows = [row for row in read_tsv(result.stdout) if is_from(row, perf_events)]
    assert encodings(rows) == oracle(shared_data, model)


def mapfile_rows(folder):
    rows = csv.reader((folder / "mapfile.csv").read_text().splitlines())
    return [row for row in rows if row[3:4] in (["core"], ["hybridcore"])]


def matches(pattern, cpu):
    pattern = pattern.replace("[[:xdigit:]]", "[0-9A-F]")
    return re.fullmatch(pattern, cpu) or re.fullmatch(pattern, cpu.rsplit("-", 1)[0])


def cpu_of_each_model(folder):
    """Maps each model folder in perf's mapfile to a CPU for which it is the first match."""
    rows = mapfile_rows(folder)
    models = {}
    for cpu in X86_CPUS if folder.name == "x86" else [row[0] for row in rows]:
        model = next((row[2] for row in rows if matches(row[0], cpu)), None)
        models.setdefault(model, cpu)
    return {folder / row[2]: models[row[2]] for row in rows}


def core_entries(*files):
    for file in files:
        document = json.loads(file.read_text())
        for entry in document.get("Events", []) if isinstance(document, dict) else document:
            if "metrics" not in file.name and entry.get("Unit", "cpu").startswith("cpu"):
                if "EventName" in entry or "ArchStdEvent" in entry:
                    yield entry


def name_of(entry):
    return entry.get("EventName", entry.get("ArchStdEvent")).lower()


@pytest.mark.parametrize("architecture", ["x86", "arm64"])
def test_every_model_of_perf_has_all_its_names(listing, perf_events, architecture):
    models = cpu_of_each_model(perf_events / "arch" / architecture)
    assert len(models) > 15
    for folder, cpu in models.items():
        got = listing(cpu, perf_events)
        names = {name_of(entry) for entry in core_entries(*folder.glob("*.json"))}
        assert {row["name"] for row in got.events} == names - {TEMPLATE}, got.log
        assert all(is_from(row, folder) for row in got.events)
        assert "meant for" not in got.log


def test_folders_of_perf_that_no_row_names_load(listing, perf_events):
    named = cpu_of_each_model(perf_events / "arch/arm64")
    others = [path for path in perf_events.glob("arch/arm64/*/*") if path not in named]
    assert others
    for folder in others:
        assert "has no core events" in listing("0x410fd0c0", folder).log


def test_every_file_of_perfmon_loads(listing, shared_data):
    perfmon = shared_data / "vendor-events/perfmon"
    patterns = {perfmon / row[2].lstrip("/"): row[0] for row in reversed(mapfile_rows(perfmon))}
    files = sorted(perfmon.glob("*/events/*.json"))
    assert files
    for file in files:
        got = listing(next(cpu for cpu in X86_CPUS if matches(patterns[file], cpu)), file)
        missing = {name_of(entry) for entry in core_entries(file)} - encodings(got.events).keys()
        # The kernel refuses a few offcore values, and each gets its reason.
        assert len(missing) <= 3 and "meant for" not in got.log
        assert all(f"{name}: " in got.log.lower() for name in missing - {TEMPLATE})


def test_metric_files_of_perfmon_give_no_events(listing, shared_data):
    files = sorted((shared_data / "vendor-events/perfmon/HSX/metrics").rglob("*.json"))
    assert files
    for file in files:
        got = listing("GenuineIntel-6-3F", file)
        assert not got.events and not got.log


@pytest.mark.parametrize("model", [model for model in ORACLE_CPUS if model != "amdzen3"])
def test_perfmon_agrees_with_perf(listing, shared_data, model):
    expected = oracle(shared_data, model)
    got = encodings(listing(ORACLE_CPUS[model], shared_data / "vendor-events/perfmon").events)
    assert len(expected.keys() & got.keys()) > 0.9 * len(expected)
    changed = {"arith.idiv_active"} if model == "sapphirerapids" else set()
    assert differences(expected, got) == changed


@pytest.mark.parametrize(
    "prefix, cpu, n_without_value",
    [
        ("Haswell", "GenuineIntel-6-3C", 0),
        ("KnightsLanding", "GenuineIntel-6-57", 18),
        ("Tremont", "GenuineIntel-6-96", 0),
        ("Westmere", "GenuineIntel-6-25", 0),
    ],
)
def test_every_line_of_nanobench_is_used_or_skipped(
    listing, shared_data, prefix, cpu, n_without_value
):
    folder = shared_data / "vendor-events/nanobench"
    names = {
        line.split()[1].lower()
        for file in folder.glob(f"cfg_{prefix}_*.txt")
        for line in file.read_text().splitlines()
        if line and not line.startswith("#")
    }
    got = listing(cpu, folder)
    assert len(names - encodings(got.events).keys()) == n_without_value
    assert got.log.count("the line has no MSR value") == n_without_value
    assert all(is_from(row, folder / f"cfg_{prefix}_") for row in got.events)


def test_an_old_umask_is_used_and_pointed_out(listing, config_file):
    source = config_file("24.41 L2_RQSTS.DEMAND_DATA_RD_HIT", name="cfg_old.txt")
    got = listing("GenuineIntel-6-3C", source)
    assert encodings(got.events) == {"l2_rqsts.demand_data_rd_hit": (0x4124, 0)}
    assert re.search(r"L2_RQSTS.DEMAND_DATA_RD_HIT: .*cfg_old.txt.*0x4124.*0xc124", got.log)


def test_westmere_files_of_another_model_are_never_used_silently(listing, shared_data):
    folder = shared_data / "vendor-events/nanobench"
    assert not listing("GenuineIntel-6-2C", folder).events
    got = listing("GenuineIntel-6-2C", folder / "cfg_Westmere_all_offcore.txt")
    assert got.events and "meant for Intel's family-model 6-25" in got.log


def test_a_folder_of_sources_is_read_in_order_of_name(listing, shared_data):
    got = listing("GenuineIntel-6-3C", shared_data / "vendor-events")
    sources = {row["name"]: row["source"] for row in got.events}
    assert sources["core_cycles"].endswith("nanobench/cfg_Haswell_common.txt")
    assert sources["idq.mite_uops"].endswith("perfmon/HSW/events/haswell_core.json")
