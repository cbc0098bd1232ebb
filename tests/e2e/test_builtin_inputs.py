"""The inputs that a table gives by value, rebuilt from the vendor's names.

test_builtin_tables.py compares those names with the vendors' lists.
"""

import functools
import json
import operator
import re

import pytest

from harness import ROOT
from harness.tables import TABLES, events_of

# Intel's requests, by the label `requests`.
REQUESTS = {
    "all_reads": "ALL_READS",
    "demand_and_l1_prefetch_data": "DEMAND_DATA_AND_L1PF_RD",
    "demand_and_prefetch_data": "ALL_DATA_RD|ANY_DATA",
    "demand_data": "DEMAND_DATA_RD",
    "demand_rfo": "DEMAND_RFO",
    "reads_to_core": "READS_TO_CORE|DATA_IFETCH",
    "tile_data": "DEMAND_DATA_RD",
    "tile_rfo": "DEMAND_RFO",
}
# The responses that each offcore input joins.
DRAM = r"(?!NON_DRAM).*DRAM.*|DDR"
RESPONSES = {
    "cross_node_dram_reads": "SNC_DRAM|REMOTE_DRAM",
    "dram_reads": DRAM,
    "dram_traffic": DRAM,
    "hitm_rfos": ".*HITM.*|L2_HIT_(NEAR|FAR)_TILE_M",
    "local_dram_reads": "LOCAL_DRAM",
    "local_hitm_reads": "L2_HIT_(NEAR|FAR)_TILE_M",
    "remote_dram_reads": ".*REMOTE_DRAM.*",
    "remote_dram_traffic": ".*REMOTE_DRAM.*",
    "tiered_reads": "CXL_MEM",
}
# The events whose umasks each other input joins.
DEMAND_FILLS = r"LS_(REFILLS|DMND_FILLS)_FROM_SYS\."
UMASKS = {
    "dram_prefetches": r"LS_HW_PF_DC_FILL\..*DRAM",
    "dram_reads": DEMAND_FILLS + ".*(DRAM|MEM_IO).*",
    "dram_traffic": r"LS_ANY_FILLS_FROM_SYS\.MEM_IO.*",
    "llc_misses": DEMAND_FILLS + "(.*(DRAM|MEM_IO).*|EXT_CACHE.*|(NEAR|FAR|.*RMT)_CACHE|ALT.*)",
    "local_memory_stall_cycles": r"MEM_BOUND_STALLS_LOAD\.LLC_MISS.*",
    "reads": DEMAND_FILLS + ".*",
    "remote_cache_reads": DEMAND_FILLS + "(?!INT_).*CACHE.*",
}
FROM_L2 = 0x100
COUNTER_MASK = 0xFF << 24
# Where Intel names too little, the CPU whose names fill the gap.
LENDERS = {
    "clearwater-forest": "granite-rapids",
    "emerald-rapids": "granite-rapids",
    "grand-ridge": "alder-lake-n",
    "sierra-forest": "granite-rapids",
}

SNOOP_BITS = 0x7F << 31
NO_CACHE_SUPPLIED = 0xF << 31  # No snoop, none needed, a miss, or a hit that forwarded nothing.
SNOOP_NONE = 1 << 31  # From Ice Lake on, neither Intel nor the kernel sets it for remote DRAM.
WITHOUT_DRAM_SNOOPS = {"knights-landing", "knights-mill", "westmere-ep"}


def encoding(entry):
    return int(entry["config"], 16), int(entry["config1"], 16)


def join(names, pattern, word):
    values = [value[word] for name, value in names.items() if re.fullmatch(pattern, name)]
    assert values, pattern
    return functools.reduce(operator.or_, values)


def names_of(exporter, table):
    """The encodings by core type and name."""
    names = {}
    for (name, core_type), event in events_of(exporter, table).items():
        names.setdefault(core_type, {})[name] = encoding(event)
    return names


def inputs_of(exporter, table):
    config = ROOT / "conf" / "config.json"
    result = exporter("metrics", "--cpu", TABLES[table], "--format=json", "--config.file", config)
    for metric in json.loads(result.stdout)["metrics"]:
        if metric["status"] == "depends_on_host":  # test_uncore.py has those.
            continue
        for entry in metric.get("inputs") or []:
            yield metric, entry["name"], encoding(entry)


def rebuild_offcore_value(table, names, requests, responses):
    request_bits = 0xFF if table == "westmere-ep" else 0xFFFF
    # Not with ANY_RESPONSE, which has other requests on Sandy Bridge.
    request = join(names, rf"\w+\.({requests})\.(?!ANY_RESPONSE).*", 1) & request_bits
    pattern = rf"\w+\.DEMAND_DATA_RD\.(?!ANY_CACHE)({responses})"
    return request | join(names, pattern, 1) & ~request_bits


@pytest.mark.parametrize("table", TABLES)
def test_an_input_is_a_name_or_joins_names(exporter, table):
    own = names_of(exporter, table)
    lent = names_of(exporter, LENDERS[table])[None] if table in LENDERS else {}

    for metric, name, (config, config1) in inputs_of(exporter, table):
        names = own[metric["core_type"]]
        ignored = 0
        if config1 and "dram" in name and table not in WITHOUT_DRAM_SNOOPS:
            has_ice_lake_names = any(re.fullmatch(r"OCR\.\w+\.REMOTE_DRAM", key) for key in names)
            optional = SNOOP_NONE if has_ice_lake_names else 0
            assert config1 & SNOOP_BITS | optional == NO_CACHE_SUPPLIED, name
            ignored = SNOOP_BITS

        # test_topdown.py compares these with the events in the vendor's formulas.
        is_fraction_or_masked = config & 0x80FF == 0x8000 or config & COUNTER_MASK
        if (config, config1) in names.values() or (
            metric["name"].startswith("topdown_") and is_fraction_or_masked
        ):
            continue
        if config1:
            requests = REQUESTS[metric["requests"]]
            expected = rebuild_offcore_value(table, lent | names, requests, RESPONSES[name])
            assert hex(config1 & ~ignored) == hex(expected & ~ignored), name
        else:
            expected = join(names, UMASKS[name], 0) & ~(FROM_L2 if name == "reads" else 0)
            assert hex(config) == hex(expected), name


def test_diamond_rapids_plans_four_offcore_values_at_once(exporter, config_file):
    values = [hex(1 << bit | 1) for bit in range(36, 40)]
    events = [f"cpu/event=0x2a,umask=1,offmodule_rsp={value}/" for value in values]
    config = config_file({"metrics": [], "events": events})
    cpu = TABLES["diamond-rapids"]
    result = exporter("check", "--cpu", cpu, "--format=json", "--config.file", config)
    [slot] = json.loads(result.stdout)["plans"][0]["slots"]
    assert sorted(slot["offcore_msrs"]) == values

    event = events_of(exporter, "diamond-rapids")["OMR.DEMAND_DATA_RD.L3_MISS", None]
    assert (event["config1"], event["msrs"]) == ("0xfffff000000001", "0x3e0,0x3e1,0x3e2,0x3e3")


@pytest.mark.parametrize("table, warns", [("granite-rapids", True), ("emerald-rapids", False)])
def test_snc_dram_warns_where_intel_withdrew_it(exporter, table, warns):
    events = events_of(exporter, table)
    warned = {name for (name, _), event in events.items() if "withdrawn" in (event["caveat"] or "")}
    snc_dram = {name for name, _ in events if name.endswith(".SNC_DRAM")}
    assert snc_dram and warned == (snc_dram if warns else set())
