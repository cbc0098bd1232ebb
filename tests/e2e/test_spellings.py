"""Events as perf and libpfm4 spell them, against those two."""

import itertools
import json
import re
import subprocess

import pytest

from harness import host

CACHES = ["L1-dcache", "l1d", "l1-i", "L1-instruction", "LLC", "d-tlb", "iTLB", "bpu", "node"]
ENDINGS = ["", "-misses", "-read", "-write-miss", "-refs-load", "-speculative-read-misses"]


def encodings(exporter, cpu, *arguments):
    result = exporter("events", "--cpu", cpu, "--format", "json", *arguments)
    rows = json.loads(result.stdout)["events"]
    return [(int(row["config"], 16), int(row["config1"], 16)) for row in rows]


def config_by_perf(name):
    """perf prints what it will open before the kernel has a say. None if it refuses the name."""
    command = ["perf", "stat", "-vv", "-e", name, "true"]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    if "perf_event_attr" not in output:
        return None
    config = re.search(r"^  config +(0x\w+)", output, re.MULTILINE)
    return int(config[1], 16) if config else 0


def test_short_cache_names_mean_what_they_do_in_perf(exporter):
    host.require_program("perf")
    names = ["".join(parts) for parts in itertools.product(CACHES, ENDINGS)]
    known = {name: config for name in names if (config := config_by_perf(name)) is not None}
    assert len(known) > 40
    for name in names:
        if name in known:
            assert encodings(exporter, "GenuineIntel-6-3F", name) == [(known[name], 0)], name
        else:
            exporter("events", "--cpu", "GenuineIntel-6-3F", name, status=2)


# The values are libpfm4 4.13's, less the control bits.
@pytest.mark.parametrize(
    "cpu, name, config, config1",
    [
        ("GenuineIntel-6-3F", "MEM_UOPS_RETIRED:ALL_LOADS", 0x81D0, 0),
        ("AuthenticAMD-25-1", "LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:u", 0x329, 0),
        ("GenuineIntel-6-3F", "UNHALTED_REFERENCE_CYCLES", 0x300, 0),
        ("GenuineIntel-6-3F", "INSTRUCTIONS_RETIRED", 0xC0, 0),
        (
            "GenuineIntel-6-3F",
            "OFFCORE_RESPONSE_0:DMND_DATA_RD:L3_MISS_REMOTE:SNP_ANY",
            0x1B7,
            0x3FB8000001,
        ),
        ("GenuineIntel-6-55-4", "skx::DTLB_LOAD_MISSES:STLB_HIT:c=1", 0x1002008, 0),
        ("AuthenticAMD-25-1", "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_RMT", 0x4043, 0),
        ("GenuineIntel-6-55-4", "skx::L1D", 0x151, 0),
        ("GenuineIntel-6-55-4", "skx::ITLB", 0x1AE, 0),
        ("GenuineIntel-6-55-4", "L1D:REPLACEMENT:u:k", 0x151, 0),
        ("GenuineIntel-6-55-4", "FRONTEND_RETIRED:IDQ_4_BUBBLES:fe_thres=8", 0x1C6, 0x400806),
        ("GenuineIntel-6-55-4", "LLC_MISSES", 0x412E, 0),
        ("GenuineIntel-6-55-4", "ix86arch::UNHALTED_REFERENCE_CYCLES", 0x13C, 0),
        ("GenuineIntel-6-55-4", "perf::PERF_COUNT_HW_CACHE_L1D:WRITE:ACCESS", 0x100, 0),
        ("GenuineIntel-6-55-4", "PERF_COUNT_HW_CACHE_DTLB", 0x10003, 0),
    ],
)
def test_names_of_libpfm(exporter, cpu, name, config, config1):
    assert encodings(exporter, cpu, name) == [(config, config1)]


# The values are those of perf's files in Linux 6.12.
@pytest.mark.parametrize(
    "cpu, name, config, config1",
    [
        ("GenuineIntel-6-8F", "TOPDOWN:BAD_SPEC_SLOTS", 0x4A4, 0),
        ("GenuineIntel-6-8F", "spr::UOPS_RETIRED:MS", 0x4C2, 8),
        ("GenuineIntel-6-6A", "MEM_LOAD_MISC_RETIRED:UC", 0x4D4, 0),
    ],
)
def test_names_that_libpfm_encodes_wrongly(exporter, cpu, name, config, config1):
    assert encodings(exporter, cpu, name) == [(config, config1)]


def test_umasks_that_only_the_vendor_names_are_combined(exporter, config_file):
    rows = [("A", "0x01", "0"), ("B", "0x04", "0"), ("CYCLES", "0x02", "1")]
    entries = [
        {"EventName": f"MINE.{name}", "EventCode": "0x24", "UMask": umask, "CounterMask": cmask}
        for name, umask, cmask in rows
    ]
    source = "--source", config_file(json.dumps(entries), "mine.json")
    assert encodings(exporter, "GenuineIntel-6-3F", *source, "MINE:A:B:c=2") == [(0x2000524, 0)]
    result = exporter("events", "--cpu", "GenuineIntel-6-3F", *source, "MINE:A:CYCLES", status=2)
    assert "MINE.CYCLES cannot be combined" in result.stderr


def test_an_uncore_prefix_chooses_one_unit(exporter, config_file):
    entry = {"EventName": "UNC_M_MINE.RD", "EventCode": "0x4", "UMask": "0x3", "Unit": "iMC"}
    source = "--source", config_file(json.dumps([entry]), "mine.json")
    name = "skx_unc_imc2::UNC_M_MINE:RD:t=2"
    result = exporter("events", "--cpu", "cascade-lake", "--format", "json", *source, name)
    rows = json.loads(result.stdout)["events"]
    assert [(row["pmu"], row["config"]) for row in rows] == [("uncore_imc_2", "0x2000304")]
