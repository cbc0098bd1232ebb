"""Vendors' metrics: made-up files on this host's software events, and the real files with --cpu."""

import json
import shutil

import pytest

from harness import host
from harness.exposition import Exposition
from harness.process import write_file

SPR = "sapphire-rapids"
CLOCKS = r"cpu\-clock / (cpu\-clock + 3 * task\-clock)"
PERFS = [
    {"MetricName": "Clock.Share", "MetricExpr": CLOCKS, "ScaleUnit": "100%", "MetricGroup": "A;B"},
    {"MetricName": "twice", "MetricExpr": "2 * clock.share", "MetricGroup": "B"},
    {"MetricName": "busy", "MetricExpr": r"cpu\-clock", "ScaleUnit": "1e-9s", "MetricGroup": "B"},
    {"MetricName": "lacking", "MetricExpr": "cs / NO.SUCH", "MetricGroup": "B"},
    {"MetricName": "odd", "MetricExpr": "cs / seconds", "BriefDescription": 'a\n"b"\x1b[2J\\'},
    {"MetricName": "broken", "MetricExpr": "cs +", "MetricGroup": "Bad"},
    {"MetricName": "hen", "MetricExpr": "cs + egg", "MetricGroup": "Bad"},
    {"MetricName": "egg", "MetricExpr": "hen / 2", "MetricGroup": "Bad"},
]
PERFMONS = {
    "Header": {},
    "Metrics": [
        {
            "MetricName": "Clock_Bound",
            "Formula": "100 * a / ( a + b )",
            "UnitOfMeasure": "percent",
            "Events": [{"Name": "cpu-clock", "Alias": "a"}, {"Name": "task-clock", "Alias": "b"}],
            "Constants": [],
            "Category": "TMA",
            "Level": 1,
        }
    ],
}

# Each server model in Linux 6.12's tree that has metrics, from Broadwell and Zen 2 on.
SERVERS = {
    "broadwell-de": "x86/broadwellde",
    "broadwell-ep": "x86/broadwellx",
    "skylake-sp": "x86/skylakex",
    "cascade-lake": "x86/cascadelakex",
    "ice-lake-sp": "x86/icelakex",
    "snow-ridge": "x86/snowridgex",
    SPR: "x86/sapphirerapids",
    "emerald-rapids": "x86/emeraldrapids",
    "sierra-forest": "x86/sierraforest",
    "grand-ridge": "x86/grandridge",
    **{f"zen{n}": f"x86/amdzen{n}" for n in range(2, 6)},
    "neoverse-n1": "arm64/arm/neoverse-n1",
    "neoverse-v1": "arm64/arm/neoverse-v1",
    "neoverse-n2": "arm64/arm/neoverse-n2-v2",
    "neoverse-v2": "arm64/arm/neoverse-n2-v2",
}
PERFMON_SERVERS = {"skylake-sp": "SKX", "ice-lake-sp": "ICX", SPR: "SPR", "granite-rapids": "GNR"}


@pytest.fixture
def sources(tmp_path):
    files = write_file(tmp_path / "perf.json", PERFS), write_file(tmp_path / "intel.json", PERFMONS)
    return [word for path in files for word in ("--source", path)]


@pytest.fixture
def once(exporter, sources, counting):
    def run(metrics, *flags):
        flags = "--duration", "50ms", "--aggregate", "host", *sources, *flags
        return exporter("once", "-M", metrics, *flags)

    return run


@pytest.fixture(scope="session")
def rows(exporter):
    """rows(cpu, *arguments) gives the rows of `metrics` by name."""

    def run(cpu, *arguments):
        result = exporter("metrics", "--cpu", cpu, "--format", "json", *arguments)
        return {row["name"]: row for row in json.loads(result.stdout)["metrics"]}

    return run


@pytest.fixture(scope="session")
def newer_tree():
    return host.folder_from("PMU_PERF_EVENTS_NEWER")


@pytest.fixture(scope="session")
def perfmon(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("perfmon")
    for part in "perfmon", "perfmon-extra":
        for path in (shared_data / "vendor-events" / part).rglob("*.*"):
            link = folder / path.relative_to(shared_data / "vendor-events" / part)
            link.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, link)
    return folder


def test_a_group_is_served_with_names_units_and_methods(once):
    result = once("vendor:b,vendor:A,vendor:twice")
    scrape = Exposition(result.stdout)
    assert scrape.value("pmu_vendor_clock_share") == pytest.approx(0.25, abs=0.02)
    assert scrape.value("pmu_vendor_twice") == pytest.approx(0.5, abs=0.04)
    assert scrape.value("pmu_derived_numerator_total", metric="vendor_clock_share") > 0
    assert scrape.types["pmu_vendor_busy_total"] == "counter"
    assert 0.04 < scrape.value("pmu_vendor_busy_total") < 1e4
    infos = {it.labels["metric"]: it.labels for it in scrape.select("pmu_derived_method_info")}
    assert {name: (it["method"], it["unit"]) for name, it in infos.items()} == {
        "vendor_clock_share": ("one_group", "ratio"),
        "vendor_twice": ("one_group", ""),
        "vendor_busy": ("one_group", "s"),
    }
    assert scrape.metric_status("vendor_lacking") == "unsupported" and "NO.SUCH" in result.stderr
    assert not scrape.select("pmu_events_total", event="cs")


@pytest.mark.parametrize(
    "asked, series",
    [("Clock_Bound", "clock_bound"), ("tma_clock_bound",) * 2, ("TopdownL1", "clock_bound")],
)
def test_perfmons_metric_also_has_perfs_name_and_group(once, asked, series):
    scrape = Exposition(once(f"vendor:{asked}").stdout)
    assert scrape.value(f"pmu_vendor_{series}") == pytest.approx(0.5, abs=0.02)


def test_a_vendors_text_stays_text(once, exporter, sources):
    assert "pmu_vendor_odd" in Exposition(once("vendor:odd").stdout).names
    assert "\x1b" not in exporter("metrics", *sources, "odd").stdout


def test_a_broken_member_costs_only_itself(once):
    metrics = json.loads(once("vendor:Bad,vendor:A", "--format", "json").stdout)["metrics"]
    assert [it["status"] for it in metrics] == ["unsupported"] * 3 + ["ok"]


@pytest.mark.parametrize(
    "metric, message",
    [
        ("vendor:twise", "did you mean 'twice'"),
        ("vendor:broken", "the definition of 'broken': column 5"),
        ("vendor:hen", "in a cycle: hen -> egg -> hen"),
        ("twice", "vendor:twice"),
        ({"name": "m", "expr": "m + cs"}, "in a cycle: m -> m"),
        ({"name": "m", "expr": "2 * twise"}, "did you mean 'twice'"),
    ],
)
def test_a_fault_names_its_line_and_remedy(exporter, config_file, sources, metric, message):
    config = config_file({"metrics": [metric]})
    error = exporter("check", "--config.file", config, "--cpu", SPR, *sources, status=2).stderr
    assert "config.json:3: " in error and message in error


def test_without_a_source_the_remedy_is_to_add_one(exporter, config_file):
    config = config_file({"metrics": ["vendor:tma_retiring"]})
    flags = "check", "--config.file", config, "--cpu", "GenuineIntel-6-FE"
    assert '"event_sources"' in exporter(*flags, status=2).stderr
    config_file({"metrics": [{"name": "vendor:tma_retiring", "optional": True}]})
    assert "unsupported" in exporter(*flags).stdout


def chain(length, formula):
    first = {"name": "m0", "expr": "cs"}
    return [first, *({"name": f"m{n + 1}", "expr": formula.format(f"m{n}")} for n in range(length))]


@pytest.mark.parametrize(
    "metrics, message",
    [
        (chain(60, "{0} * {0}"), "65536 values and operations"),
        (chain(900, "{} + 1")[::-1], "deeper than the limit of 64 levels"),
        (chain(1000, "{} + 1 + 2 + 3 + 4"), "1000000 values and operations"),
    ],
)
def test_a_blow_up_is_refused(exporter, config_file, metrics, message):
    config = config_file({"metrics": metrics})
    assert message in exporter("check", "--config.file", config, "--cpu", SPR, status=2).stderr


def test_a_file_as_windows_saves_it(rows, tmp_path, exporter):
    text = json.dumps(PERFS, indent=1).replace("\n", "\r\n")
    plain = rows(SPR, "--source", write_file(tmp_path / "a.json", text), "vendor:*")
    marked = write_file(tmp_path / "a.json", text.encode("utf-8-sig"))
    assert len(plain) == len(PERFS) and rows(SPR, "--source", marked, "vendor:*") == plain
    wide = write_file(tmp_path / "a-metrics.json", text.encode("utf-16"))
    assert "UTF-8" in exporter("metrics", "--source", wide, status=2).stderr


def test_a_later_source_replaces_a_metric_but_not_the_references_to_it(rows, sources, tmp_path):
    later = write_file(tmp_path / "b.json", [{"MetricName": "clock.share", "MetricExpr": "cs"}])
    got = rows(SPR, *sources, "--source", later, "clock.share", "twice")
    inputs = {name: [it["name"] for it in row["inputs"]] for name, row in got.items()}
    assert inputs == {"vendor:twice": ["cpu-clock", "task-clock"], "vendor:clock.share": ["cs"]}


def test_the_listing_searches_names_globs_and_groups(rows, exporter, sources):
    assert list(rows(SPR, *sources, "vendor:A", "*WICE", "instructions_per_cycle")) == [
        *("instructions_per_cycle", "vendor:Clock.Share", "vendor:twice")
    ]
    assert "topdown_retiring_ratio" in rows(SPR, "topdown")
    for row in rows("elkhart-lake", *sources).values():
        assert row["method"] or row["reason"] or row["status"] == "depends_on_host", row
    text = exporter("metrics", "--cpu", SPR, *sources, "vendor:busy").stdout
    for line in "cpu-clock: config", "unit:     s", "method:   one_group", "pmu_vendor_busy_total":
        assert line in text
    assert "--source" in exporter("metrics", "--cpu", "GenuineIntel-6-FE", "tma_*", status=2).stderr


def assert_nearly_all_plan(got, names):
    left_out = {name: got[name]["reason"] for name in names if got[name]["status"] != "supported"}
    print(f"{len(names) - len(left_out)} of {len(names)} plan; the rest: {left_out}")
    assert names and len(left_out) <= 0.03 * len(names) and all(left_out.values())
    assert all(got[name]["method"] and got[name]["inputs"] for name in names - left_out.keys())


def perf_entries(folder):
    entries = [it for path in folder.glob("*.json") for it in json.loads(path.read_text())]
    return [it for it in entries if isinstance(it, dict) and "MetricExpr" in it]


def names_of(entries):
    return {"vendor:" + (it.get("MetricName") or it["ArchStdEvent"]) for it in entries}


@pytest.mark.parametrize("cpu", SERVERS)
def test_perfs_metrics_plan(rows, newer_tree, cpu):
    names = names_of(perf_entries(newer_tree / "arch" / SERVERS[cpu]))
    assert_nearly_all_plan(rows(cpu, "--source", newer_tree, "vendor:*"), names)


@pytest.mark.parametrize("cpu", PERFMON_SERVERS)
def test_both_kinds_of_perfmons_metrics_plan(rows, perfmon, cpu):
    model = perfmon / PERFMON_SERVERS[cpu]
    own = json.loads(min(model.glob("metrics/*_metrics.json")).read_text())["Metrics"]
    assert_nearly_all_plan(rows(cpu, "--source", perfmon, "vendor:*"), names_of(own))
    perfs = min(model.glob("metrics/perf/*.json"))
    got = rows(cpu, "--source", model / "events", "--source", perfs, "vendor:*")
    assert_nearly_all_plan(got, names_of(json.loads(perfs.read_text())))


def test_each_of_perfs_top_down_formulas_can_be_pasted(exporter, config_file, newer_tree):
    entries = perf_entries(newer_tree / "arch" / SERVERS[SPR])
    pasted = [it["MetricExpr"] for it in entries if it["MetricName"].startswith("tma_")]
    pasted = [expr for expr in pasted if "#has_pmem > 0 else 0)" not in expr[-22:]]
    metrics = [{"name": f"m{n}", "expr": expr} for n, expr in enumerate(pasted)]
    config = config_file({"metrics": metrics, "event_sources": [str(newer_tree)]})
    result = exporter("check", "--config.file", config, "--cpu", SPR, "--format", "json")
    plans = json.loads(result.stdout)["plans"]
    statuses = [it["status"] for plan in plans for it in plan["metrics"]]
    assert len(pasted) > 200 and statuses == ["planned"] * len(pasted)


def test_an_added_term_replaces_the_events_own(rows, newer_tree):
    row = rows("ice-lake-sp", "--source", newer_tree, "tma_ports_utilized_0").popitem()[1]
    assert "0x80a6" in [it["config"] for it in row["inputs"]]


def test_a_metric_for_whole_cores_is_not_served_per_thread(rows, config_file, perfmon):
    config = config_file({"aggregate": "cpu"})
    got = rows("skylake-sp", "--config.file", config, "--source", perfmon, "Frontend_Bound", "cpi")
    assert "whole cores" in got["vendor:Frontend_Bound"]["reason"]
    assert got["vendor:cpi"]["status"] == "supported"


def test_each_kind_of_core_gets_its_own_formula(exporter, newer_tree):
    flags = "--cpu", "alder-lake", "--source", newer_tree, "--format", "json", "tma_retiring"
    got = json.loads(exporter("metrics", *flags).stdout)["metrics"]
    pmus = {row["core_type"]: {it["pmu"] for it in row["inputs"]} for row in got}
    assert pmus == {"performance": {"cpu_core"}, "efficiency": {"cpu_atom"}}


@pytest.fixture
def check(exporter, config_file, newer_tree):
    def run_check(cpu, config, status=0):
        path = config_file({"event_sources": [str(newer_tree)], **config})
        flags = "--config.file", path, "--cpu", cpu, "--format=json"
        return exporter("check", *flags, status=status)

    return run_check


@pytest.mark.parametrize(
    "cpu, group, expr",
    [
        (SPR, "TopdownL3", "INST_RETIRED.ANY / CPU_CLK_UNHALTED.THREAD"),
        ("zen4", "PipelineL2", "ex_ret_instr / ls_not_halted_cyc"),
        ("neoverse-n2", "MPKI", "INST_RETIRED / CPU_CYCLES"),
    ],
)
def test_ipc_gets_as_much_time_under_the_vendors_names(check, cpu, group, expr):
    def share(formula):
        metrics = [{"name": "mine", "expr": formula}, f"vendor:{group}"]
        plan = json.loads(check(cpu, {"metrics": metrics}).stdout)["plans"][0]
        assert len(plan["slots"]) > 2
        return plan["metrics"][0]["share"]

    assert share(expr) == share("instructions / cycles") >= 0.5


@pytest.mark.parametrize(
    "config, advice",
    [
        ({"events": ["UNC_M_CAS_COUNT.READ"]}, 'events "UNC_*"'),
        ({"metrics": [{"name": "m", "expr": "topdown-retiring / slots"}]}, "goes in braces"),
    ],
)
def test_a_slip_gets_the_advice_for_its_kind(check, config, advice):
    assert advice in check(SPR, config, status=2).stderr


def test_the_event_that_a_metric_asks_for_is_named(exporter, tmp_path):
    metric = {"MetricName": "tsx", "MetricExpr": "cs / cycles if has_event(NO.SUCH) else 0"}
    source = write_file(tmp_path / "metrics.json", json.dumps([metric]))
    text = exporter("metrics", "--cpu", SPR, "--source", source, "tsx").stdout
    assert "where has_event(NO.SUCH) is false" in text
