"""The tables' top-down against the vendors' formulas in perf's tree, and what it plans."""

import json
import random
import re

import pytest

from harness import host
from harness.tables import TABLES, events_of

LEVEL_1 = ("retiring", "bad_speculation", "frontend_bound", "backend_bound")
# What the vendors call the parts, where that is not our name with or without tma_ before it.
THEIR_NAMES = {
    "fetch_latency": "tma_ifetch_latency|frontend_bound(_by)?_latency",
    "fetch_bandwidth": "tma_ifetch_bandwidth|frontend_bound(_by)?_bandwidth",
    "memory_bound": "tma_resource_bound|backend_bound(_by)?_memory",
    "core_bound": "backend_bound(_by)?_cpu",
    "branch_mispredicts": "bad_speculation(_from)?_mispredicts",
    "machine_clears": "bad_speculation(_from)?_pipeline_restarts",
    "light_operations": "retiring(_from)?_fastpath",
    "heavy_operations": "retiring(_from)?_microcode",
}
FRACTIONS = ("retiring", "bad-spec", "fe-bound", "be-bound")
FRACTIONS += ("heavy-ops", "br-mispredict", "fetch-lat", "mem-bound")
ALIASES = {f"TOPDOWN-{name.upper()}": 0x8000 + 0x100 * i for i, name in enumerate(FRACTIONS)}
CYCLES = {"G": 0x3C, "A": 0x76, "0": 0x11}  # By the first letter of the CPU's ID.

SMT = [{"SMT_on": 0, "core_wide": 1}, {"SMT_on": 1, "core_wide": 1}, {"SMT_on": 1, "core_wide": 0}]
# Each table's folder in perf's tree, the number of its parts, and the hosts to try.
CASES = {
    "skylake-sp": ("x86/skylakex", 12, SMT),
    "cascade-lake": ("x86/cascadelakex", 12, SMT),
    "ice-lake-sp": ("x86/icelakex", 12, SMT),
    "sapphire-rapids": ("x86/sapphirerapids", 12, SMT),
    "emerald-rapids": ("x86/emeraldrapids", 12, SMT),
    "alder-lake-n": ("x86/alderlaken", 10, [{}]),
    "sierra-forest": ("x86/sierraforest", 10, [{}]),
    "grand-ridge": ("x86/grandridge", 10, [{}]),
    "zen4": ("x86/amdzen4", 13, [{}]),
    "zen5": ("x86/amdzen5", 13, [{}]),
    "neoverse-v1": ("arm64/arm/neoverse-v1", 4, [{"slots": 8}]),
    "neoverse-v2": ("arm64/arm/neoverse-n2-v2", 4, [{"slots": 8, "midr": 0x410FD4F1}]),
    "neoverse-n2": (
        "arm64/arm/neoverse-n2-v2",
        4,
        [{"slots": 5, "midr": 0x410FD490 + revision} for revision in (0, 2, 3)],
    ),
}
WITH_TOPDOWN = {*CASES, "granite-rapids", "diamond-rapids", "clearwater-forest", "snow-ridge"}
WITH_TOPDOWN |= {"elkhart-lake", "alder-lake", "raptor-lake", "zen6", "neoverse-n3", "neoverse-v3"}


def count(config):
    """Any count for each encoding, except that the slots are their four fractions."""
    if config == 0x400:
        return sum(count(fraction) for fraction in list(ALIASES.values())[:4])
    return random.Random(config).uniform(1e6, 9e6)


def evaluate(expr, value_of, constants):
    """perf's language is Python's, but for its names. Clamps at 0 are dropped, to hide nothing."""
    midr = constants.get("midr", 0)
    functions = {
        "max": lambda a, b: a or b,
        "d_ratio": lambda a, b: a / b,
        "strcmp_cpuid_str": lambda other: int(midr >> 4 == other >> 4 and midr >= other),
    }

    def replace(match):
        word = match[0].replace("\\", "")
        if word in ("if", "else", *functions):
            return word
        return f"({constants[word[1:]] if word[0] == '#' else value_of(word)!r})"

    return eval(re.sub(r"(?<!\w)#?[A-Za-z](?:[\w.@]|\\.)*", replace, expr), functions)


def formulas_in(folder):
    paths = [*folder.parents[1].glob("sbsa.json"), *sorted(folder.glob("*.json"))]
    return {
        entry.get("MetricName") or entry["ArchStdEvent"]: entry["MetricExpr"]
        for path in paths
        for entry in json.loads(path.read_text())
        if isinstance(entry, dict) and "MetricExpr" in entry
    }


def parts_of(exporter, table):
    listing = json.loads(exporter("metrics", "--cpu", TABLES[table], "--format=json").stdout)
    matches = ((re.fullmatch(r"topdown_(\w+)_ratio", it["name"]), it) for it in listing["metrics"])
    return {match[1]: metric for match, metric in matches if match and metric["expr"]}


@pytest.mark.parametrize("table", CASES)
def test_each_part_is_the_vendors(exporter, table):
    folder, n_parts, hosts = CASES[table]
    source = host.folder_from("PMU_PERF_EVENTS_NEWER")
    formulas = formulas_in(source / "arch" / folder)
    listed = events_of(exporter, table, "--source", source)
    codes = ALIASES | {name: int(event["config"], 16) for (name, _), event in listed.items()}

    def their_value(name, constants):
        if name in formulas:
            return evaluate(formulas[name], lambda word: their_value(word, constants), constants)
        event, mask = re.fullmatch(r"(?:cpu@)?([^,@]+)(?:,cmask=(\w+))?@?", name).groups()
        return count(codes[event.upper()] | int(mask or "0", 0) << 24)

    parts = parts_of(exporter, table)
    assert len(parts) == n_parts
    for part, metric in parts.items():
        inputs = {"cycles": CYCLES[TABLES[table][0]], "instructions": 0xC0}
        inputs |= {entry["name"]: int(entry["config"], 16) for entry in metric["inputs"]}
        pattern = f"(tma_)?{part}|{THEIR_NAMES.get(part)}"
        [name] = [name for name in formulas if re.fullmatch(pattern, name)]
        for constants in hosts:
            ours = evaluate(metric["expr"], lambda word: count(inputs[word]), constants)
            theirs = their_value(name, constants) / (100 if "arm" in folder else 1)
            assert ours == pytest.approx(theirs, abs=1e-9), (part, constants)


def plans_of(exporter, config_file, cpu, config):
    result = exporter("check", "--cpu", cpu, "--format=json", "--config.file", config_file(config))
    return json.loads(result.stdout)["plans"]


@pytest.mark.parametrize("table", TABLES)
def test_the_set_plans_and_leaves_ipc_half_of_the_time(exporter, config_file, table):
    config = {"metrics": ["topdown", "instructions_per_cycle"]}
    for plan in plans_of(exporter, config_file, TABLES[table], config):
        metrics = {metric["name"]: metric for metric in plan["metrics"]}
        assert metrics.pop("instructions_per_cycle")["share"] >= 0.5
        assert {f"topdown_{part}_ratio" for part in LEVEL_1} <= set(metrics)
        statuses = {metric["status"] for metric in metrics.values()}
        assert statuses == {"planned" if table in WITH_TOPDOWN else "unsupported"}
        for part in LEVEL_1 if table in WITH_TOPDOWN else ():
            name = f"topdown_{part}_ratio"
            assert any(name in group["metrics"] for group in plan["groups"])


@pytest.mark.parametrize(
    "aggregate, opened, not_opened",
    [("core", "0x20003c", "0x23c"), ("cpu", "0x23c", "0x20003c")],
)
def test_skylake_counts_a_cores_cycles_only_for_whole_cores(
    exporter, config_file, aggregate, opened, not_opened
):
    config = {"metrics": ["topdown_retiring_ratio"], "aggregate": aggregate}
    [plan] = plans_of(exporter, config_file, TABLES["skylake-sp"], config)
    codes = {event["config"] for group in plan["groups"] for event in group["events"]}
    assert opened in codes and not_opened not in codes


def test_a_part_beside_its_set_has_its_own_priority(exporter, config_file):
    name = "topdown_memory_bound_ratio"
    shares = []
    for metrics in ["topdown"], ["topdown", {"name": name, "priority": "high"}]:
        [plan] = plans_of(exporter, config_file, TABLES["zen4"], {"metrics": metrics})
        shares += [metric["share"] for metric in plan["metrics"] if metric["name"] == name]
    assert len(shares) == 2 and shares[1] > 1.5 * shares[0]
