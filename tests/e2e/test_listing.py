"""The commands `events` and `metrics`."""

import csv
import json
from pathlib import Path

import pytest

HASWELL = "GenuineIntel-6-3C"
KNL = "GenuineIntel-6-57"
TREMONT = "GenuineIntel-6-96"
ALDER_LAKE = "GenuineIntel-6-97"
UNLISTED = "GenuineIntel-6-FE"


def parse_tsv(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.fixture
def rows(exporter):
    """rows(cpu, *arguments) gives the rows of `events` as TSV."""
    return lambda cpu, *arguments: parse_tsv(
        exporter("events", "--cpu", cpu, "--format", "tsv", *arguments).stdout
    )


@pytest.fixture
def metrics(exporter):
    """metrics(cpu, *arguments) gives the metrics by (name, core type)."""

    def run(cpu, *arguments):
        output = exporter("metrics", "--cpu", cpu, "--format", "json", *arguments).stdout
        return {(m["name"], m["core_type"]): m for m in json.loads(output)["metrics"]}

    return run


def test_tsv_starts_with_name_and_encoding(rows):
    (row,) = rows(TREMONT, "ocr.demand_rfo.outstanding")
    assert list(row.items())[:3] == [
        ("name", "OCR.DEMAND_RFO.OUTSTANDING"),
        ("config", "0x1b7"),
        ("config1", "0x8000000000000002"),
    ]
    assert (row["counters"], row["msrs"]) == ("0-3", "0x1a6")
    assert rows(TREMONT, "INST_RETIRED.ANY")[0]["counters"] == "0-3,fixed0"


def test_without_a_pattern_every_name_is_listed_once_and_in_order(rows):
    names = [row["name"].lower() for row in rows(TREMONT)]
    assert names == sorted(set(names))
    assert {"bus_lock.all", "bus_lock.self_locks", "ocr.uc_wr.l3_miss", "cycles"} <= set(names)


def test_a_glob_ignores_case_and_shows_descriptions(exporter, rows):
    output = exporter("events", "--cpu", TREMONT, "ocr.demand_rfo.*dram*").stdout
    assert "OCR.DEMAND_RFO.LOCAL_DRAM" in output and "L3_HIT" not in output
    description = rows(TREMONT, "OCR.DEMAND_RFO.DRAM")[0]["description"]
    assert "DRAM" in description and description in " ".join(output.split())


@pytest.mark.parametrize(
    "cpu, name, note",
    [
        (TREMONT, "BUS_LOCK.ALL", "deprecated: use BUS_LOCK.SELF_LOCKS"),
        (TREMONT, "BUS_LOCK.ALL:u", "deprecated: use BUS_LOCK.SELF_LOCKS"),
        (HASWELL, "cpu/event=0x3c,any/", "caveat: it counts for the whole core"),
        (HASWELL, "L2_RQSTS.DEMAND_DATA_RD_HIT", "errata: HSD78"),
        (KNL, "OFFCORE_RESPONSE.ANY_READ.DDR", "repaired: the vendor's value 0x1818032f7"),
        (KNL, "OFFCORE_RESPONSE.PARTIAL_WRITES.DDR", "repaired: the value fits only one MSR"),
    ],
)
def test_notes_are_shown(exporter, rows, cpu, name, note):
    assert note in exporter("events", "--cpu", cpu, name).stdout
    assert note in rows(cpu, name)[0]["notes"]


def test_a_hybrid_cpu_shows_both_cores(exporter, rows):
    table = exporter("events", "--cpu", ALDER_LAKE, "page-faults").stdout
    assert "performance" in table and "efficiency" in table
    assert [(r["core_type"], r["config"]) for r in rows(ALDER_LAKE, "OCR.DEMAND_DATA_RD.DRAM")] == [
        ("performance", "0x12a"),
        ("efficiency", "0x1b7"),
    ]


@pytest.mark.parametrize(
    "spec, pmu, config, config1",
    [
        ("page-faults", "software", "0x2", "0x0"),
        ("cycles", "cpu", "0x3c", "0x0"),
        ("LLC-load-misses", "cache", "0x10002", "0x0"),
        ("msr/tsc/", "msr", "0x0", "0x0"),
        ("r412e", "cpu", "0x412e", "0x0"),
        ("MEM_UOPS_RETIRED.L2_HIT_LOADS:u", "cpu", "0x204", "0x0"),
        ("cpu/event=0xb7,umask=0x1,offcore_rsp=0x10001/", "cpu", "0x1b7", "0x10001"),
        ("cpu/event=0xb7,umask=0x1,offcore_rsp=0x10100/", "cpu", "0x2b7", "0x10100"),
        ("B7.01.MSR_RSP0=0x10001", "cpu", "0x1b7", "0x10001"),
    ],
)
def test_any_spec_resolves(rows, spec, pmu, config, config1):
    (row,) = rows(KNL, spec)
    assert (row["name"], row["pmu"], row["config"], row["config1"]) == (spec, pmu, config, config1)


def test_a_glob_encodes_generic_names_as_the_name_itself_does(rows):
    assert rows(KNL, "instruction?") == rows(KNL, "instructions")


def test_a_source_does_not_change_a_generic_name(rows, config_file):
    source = "--source", config_file("12.01 Cycles\n", "cfg_own.txt")
    for pattern in "cycles", "cycle?":
        assert [row["config"] for row in rows(KNL, *source, pattern)] == ["0x3c"]


def test_the_hosts_aliases_are_listed(exporter):
    if not Path("/sys/bus/event_source/devices/msr/events/tsc").exists():
        pytest.skip("this host has no msr/tsc/")
    for patterns in (), ("MSR/*",):
        found = parse_tsv(exporter("events", "--format=tsv", *patterns).stdout)
        assert [row["pmu"] for row in found if row["name"] == "msr/tsc/"] == ["msr"]


def test_this_host_needs_no_pmu(exporter):
    output = exporter("events", "--format=tsv", "context-switches", "instructions").stdout
    assert {row["name"] for row in parse_tsv(output)} == {"context-switches", "instructions"}
    assert "instructions / cycles" in exporter("metrics").stdout


@pytest.mark.parametrize(
    "cpu, pattern, message",
    [
        (TREMONT, "BUS_LOCK.SELF_LOKS", "BUS_LOCK.SELF_LOCKS"),
        (TREMONT, "NOTHING.*", "no event of GenuineIntel-6-96 matches 'NOTHING.*'"),
        (KNL, "OFFCORE_RESPONSE.PARTIAL_WRITES.OUTSTANDING", "fits neither MSR"),
        (KNL, "r1b7", "without an MSR value"),
        ("GenuineIntel-6-55", "*", "stepping"),
    ],
)
def test_a_bad_name_is_bad_usage(exporter, cpu, pattern, message):
    result = exporter("events", "--cpu", cpu, pattern, status=2)
    assert message in result.stderr and result.stdout == ""
    assert "optional" not in result.stderr


def test_a_bad_name_does_not_hide_the_others(exporter):
    result = exporter("events", "--cpu", TREMONT, "nonsense", "BUS_LOCK.ALL", status=2)
    assert "nonsense" in result.stderr and "0x40063" in result.stdout


def test_flags_come_after_the_configs_sources_and_conflicts_are_told(exporter, config_file):
    first = config_file("12.01 A.ONE\n12.02 A.TWO\n", "cfg_first.txt")
    second = config_file("12.04 A.TWO\n24.41 L2_RQSTS.DEMAND_DATA_RD_HIT\n", "cfg_second.txt")
    config = config_file({"event_sources": [str(first)]})
    result = exporter(
        "events", "--cpu", HASWELL, "--config.file", config, "--source", second, "--format=tsv",
        "A.*", "L2_RQSTS.DEMAND_DATA_RD_HIT",
    )
    assert [(row["config"], row["source"]) for row in parse_tsv(result.stdout)] == [
        ("0x112", str(first)),
        ("0x412", str(second)),
        ("0x4124", str(second)),
    ]
    assert "the built-in table has config 0xc124" in result.stderr


def test_an_unusable_entry_has_a_reason_and_no_encoding(exporter, config_file):
    source = config_file("B7.01 A.LOST\n12.01 A.KEPT\n", "cfg_lost.txt")
    arguments = "events", "--cpu", KNL, "--source", source, "A.*"
    result = exporter(*arguments, "--format=tsv")
    assert [row["name"] for row in parse_tsv(result.stdout)] == ["A.KEPT"]
    assert "A.LOST" in result.stderr and "skipped" in result.stderr
    (unusable,) = json.loads(exporter(*arguments, "--format=json").stdout)["unusable"]
    assert "MSR" in unusable["reason"] and "config" not in unusable
    assert "unusable: " in exporter(*arguments).stdout


@pytest.mark.parametrize(
    "right, wrong",
    [("UMask", "Umask"), ("EventCode", "Eventcode"), ("CounterMask", "CMask"), ("UMask", "UMsak"),
     ("EventName", "event_name")],
)
def test_a_misspelled_key_gets_one_warning(exporter, config_file, right, wrong):
    entry = {"EventName": "A.B", "EventCode": "0x12", "UMask": "0x34", "CounterMask": "5"}
    text = json.dumps([entry, {**entry, "EventName": "A.C", "CounterHTOff": "0"}])
    source = config_file(text.replace(f'"{right}"', f'"{wrong}"'), "mine.json")
    result = exporter("events", "--cpu", HASWELL, "--source", source, "--format=tsv", "A.*")
    (warning,) = result.stderr.splitlines()
    assert f"{source}:1: the key '{wrong}' is taken for '{right}'" in warning
    assert [row["config"] for row in parse_tsv(result.stdout)] == ["0x5003412"] * 2


def test_a_vendors_text_stays_text(exporter, rows, config_file):
    description = 'Tab\there, line\nthere, \x1b[31m "%s" ' + "x" * 300
    entry = {"EventName": "A.B", "EventCode": "0x12", "BriefDescription": description}
    arguments = "--source", config_file(json.dumps([entry]), "odd.json"), "A.B"
    (row,) = rows(HASWELL, *arguments)
    assert len(row) == 10 and row["description"].endswith('"%s" ' + "x" * 300)
    assert "\x1b" not in exporter("events", "--cpu", HASWELL, *arguments).stdout
    document = json.loads(exporter("events", "--cpu", HASWELL, "--format=json", *arguments).stdout)
    assert '"%s"' in document["events"][0]["description"]


def test_metrics_show_formula_coverage_and_caveats(exporter):
    output = exporter("metrics", "--cpu", "GenuineIntel-6-2C").stdout
    sections = {text.split()[0].rstrip(":"): text for text in output.split("\n\n")}
    for part in "dram_reads / reads", "config1 0x7011", "demand_and_prefetch_data", "upper":
        assert part in sections["dram_read_ratio"]
    assert "lower" in sections["remote_dram_read_ratio"]
    assert "unsupported" in sections["mcdram_read_ratio"]
    assert "memory controller" in sections["memory_bandwidth"]


@pytest.mark.parametrize(
    "cpu, bound", [("GenuineIntel-6-55-4", "upper"), ("GenuineIntel-6-8F", "exact")]
)
def test_sub_numa_clustering_is_told(metrics, cpu, bound):
    metric = metrics(cpu)["remote_dram_read_ratio", None]
    assert (metric["bound"], metric["bound_with_clusters"]) == ("exact", bound)
    assert "sub-NUMA" in metric["caveat"]


@pytest.mark.parametrize(
    "cpu, bounds",
    [
        ("GenuineIntel-6-8F", ("exact", "exact")),
        ("GenuineIntel-6-AD", ("lower", "lower")),
        ("AuthenticAMD-23-1", ("upper", "exact")),
    ],
)
def test_the_cross_node_share_is_exact_only_where_events_follow_nodes(metrics, cpu, bounds):
    metric = metrics(cpu)["cross_node_dram_read_ratio", None]
    assert (metric["bound"], metric["bound_with_clusters"]) == bounds


def test_a_hybrid_cpu_has_metrics_for_each_core(metrics):
    found = metrics(ALDER_LAKE)
    assert found["read_latency_cycles", "performance"]["status"] == "supported"
    assert found["read_latency_cycles", "efficiency"]["status"] == "unsupported"


def test_an_unlisted_cpu_has_only_the_generic_metrics(exporter, metrics):
    supported = [name for (name, _), m in metrics(UNLISTED).items() if m["status"] == "supported"]
    assert supported == [
        "instructions_per_cycle",
        "llc_misses_per_kilo_instruction",
        "branch_miss_ratio",
        "cpu_frequency_hertz",
    ]
    assert "only the kernel's generic names" in exporter("events", "--cpu", UNLISTED).stderr


def test_the_configs_formulas_are_listed_for_their_cpu(metrics, config_file):
    entry = {"name": "mine", "expr": "cycles / seconds", "cpu_id": TREMONT}
    arguments = "--config.file", config_file({"metrics": [entry]})
    assert metrics(TREMONT, *arguments)["custom_mine", None]["expr"] == "cycles / seconds"
    assert ("custom_mine", None) not in metrics(HASWELL, *arguments)


def test_an_uncore_event_keeps_the_columns(exporter):
    specs = "cycles", "uncore_cha/event=0x35,umask=0xc817fe01/"
    text = exporter("events", "--cpu", "sapphire-rapids", *specs).stdout
    header, core, uncore = [it for it in text.splitlines() if it.startswith(("NAME", *specs))]
    assert header.index("PMU") == core.index(" cpu") + 1 == uncore.index(" uncore_cha") + 1
    assert header.index("COUNTERS") == uncore.index(" 0-3") + 1
