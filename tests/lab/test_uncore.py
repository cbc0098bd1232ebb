"""Bandwidth, latency, link traffic and energy, on the kernel's own uncore and RAPL drivers."""

import json
import re

import pytest

from harness.lab import DRAM, assert_no_total_falls
from harness.lab_events import FIXED_SLICE, one_boot_each

METRICS = ["memory_bandwidth", "dram_latency", "socket_link_traffic", "energy"]
LATENCY = "pmu_dram_read_latency_seconds"
CYCLE_SECONDS = 0.5e-9  # The unit of the latencies in the truth.

# For each series of a socket: the column of the truth, and its unit.
READ = "pmu_memory_read_bytes_total", {}, "dram_read_bytes", 1
WRITTEN = "pmu_memory_written_bytes_total", {}, "dram_written_bytes", 1
SENT = "pmu_socket_link_bytes_total", {"direction": "transmit"}, "link_sent_bytes", 1
RECEIVED = "pmu_socket_link_bytes_total", {"direction": "receive"}, "link_received_bytes", 1
PACKAGE = "pmu_energy_joules_total", {"domain": "package"}, "package_microjoules", 1e-6
MEMORY = "pmu_energy_joules_total", {"domain": "dram"}, "dram_microjoules", 1e-6

# The totals that each machine has, by PMU, since each PMU has rounds of its own.
ON_INTEL = {
    "uncore_imc": [READ, WRITTEN],
    "uncore_upi": [SENT, RECEIVED],
    "power": [PACKAGE, MEMORY],
}
TOTALS = {
    "skylake-sp": ON_INTEL,
    "icelake-sp": ON_INTEL,
    "zen3": {"amd_df": [SENT], "power": [PACKAGE]},
    "zen4": {"amd_umc": [READ, WRITTEN], "amd_df": [SENT], "power": [PACKAGE]},
    "zen5": {"amd_umc": [READ, WRITTEN], "amd_df": [SENT, RECEIVED], "power": [PACKAGE]},
}
# What each machine's latency is the average of.
TIMED = {
    "skylake-sp": (["demand_read", "prefetch_read"], ["remote_dram", "remote_cache"]),
    "icelake-sp": (["demand_read"], ["remote_dram"]),
    "zen4": (None, ["remote_dram"]),
    "zen5": (None, ["remote_dram"]),
}
COUNTERS = {"uncore_imc": 4, "uncore_upi": 4, "amd_umc": 4, "amd_l3": 6, "amd_df": 16}

# Named as a vendor's file would, with the encoding that the truth knows each by.
NAMED = {
    "skylake-sp": [
        (dict(Unit="CHA", EventCode="0x35", UMask="0x21", Filter="config1=0x40432"),
         "uncore_cha/2135 4043200000000"),
        (dict(Unit="CHA", EventCode="0x35", UMask="0x21", Filter="config1=0x4003300000000"),
         "uncore_cha/2135 4003300000000"),
        (dict(Unit="iMC", CounterType="FIXED"), "uncore_imc/ff"),
    ],
    "icelake-sp": [
        (dict(Unit="CHA", EventCode="0x36", UMask="0x01", UMaskExt="0xc817fe"),
         "uncore_cha/c817fe00000136"),
        (dict(Unit="UPI LL", EventCode="0x02", UMask="0x97"), "uncore_upi/9702"),
    ],
    "zen3": [(dict(Unit="DFPMC", EventCode="0x1c7", UMask="0x38"), "amd_df/1000038c7")],
    "zen4": [(dict(Unit="DFPMC", EventCode="0x11f", UMask="0x7fe"), "amd_df/10700fe1f")],
    "zen5": [(dict(Unit="UMCPMC", EventCode="0x05", RdWrMask="0x2"), "amd_umc/205")],
}  # fmt: skip

READER = 2  # Of the second socket.
SCRIPT = f"""
# A snapshot for each PMU, just after its round.
snapshots() {{
    local pmu series
    while read -r pmu series; do
        snapshot_after_round "$1.$pmu" "$series"
    done <rounds.txt
}}
grep -H . /sys/bus/event_source/devices/{{uncore,amd,power}}*/format/* >formats.txt || true
wrap_energy_within 6
start_daemon
sleep 2
snapshots alone.start
sleep 5
snapshots alone.end
wget -q -O status.json "$URL/api/v1/status"
wget -q -O page.html "$URL/"

reload_daemon crowded.json
sleep 2
snapshots crowded.start
sleep 10
snapshots crowded.end

start_scraping moved
set_online {READER} 0
sleep 6
stop_scraping
sleep 4
snapshots moved.end
cat /sys/bus/event_source/devices/power/cpumask >readers.txt
stop_daemon
"""


def taking_all(pmu, n_counters):
    """A formula that leaves no counter, so that the built-in metrics must take turns with it."""
    events = (f"{{{pmu}/event={0x60 + i}/}}" for i in range(n_counters))
    return {"name": pmu, "expr": " + ".join(events)}


def series_of(total):
    family, labels, _, _ = total
    return family + "{" + "".join(f'{key}="{value}",' for key, value in labels.items())


@pytest.fixture(scope="module", params=one_boot_each("uncore", TOTALS))
def machine(request):
    return request.param


@pytest.fixture(scope="module")
def run(lab, machine):
    totals, named = TOTALS[machine], NAMED[machine]
    pmus = [*totals, *(["amd_l3"] if machine in ("zen4", "zen5") else [])]
    counters = COUNTERS | ({"amd_df": 4} if machine == "zen3" else {})
    crowd = [taking_all(pmu, counters[pmu]) for pmu in pmus if pmu in counters]
    names = [f"UNC_TEST.{i}" for i in range(len(named))]
    config = {"metrics": METRICS, "events": [], "window": "4s"} | FIXED_SLICE
    files = {
        "crowded.json": config
        | {"metrics": METRICS + crowd, "events": names, "event_sources": ["names.json"]},
        "names.json": json.dumps([e | {"EventName": n} for n, (e, _) in zip(names, named)]),
        "events.txt": "".join(f"{name} {truth}\n" for name, (_, truth) in zip(names, named)),
        "rounds.txt": "".join(f"{pmu} {series_of(its[0])}\n" for pmu, its in totals.items()),
    }
    return lab(machine, SCRIPT, config=config, files=files, cpus=4)


PHASES = {
    "alone": ("alone.start", "alone.end"),
    "in turns": ("crowded.start", "crowded.end"),
    "in turns while a reader goes offline": ("crowded.end", "moved.end"),
}


@pytest.mark.parametrize("phase", PHASES)
def test_totals_are_true(run, machine, phase, assert_near):
    for pmu, totals in TOTALS[machine].items():
        interval = run.between(*(f"{name}.{pmu}" for name in PHASES[phase]))
        for family, labels, column, unit in totals:
            for socket in 0, 1:
                measured = interval.growth(family, socket=str(socket), **labels)
                truth = unit * interval.of_socket(socket, column)
                if "offline" in phase and socket == 1:
                    # The kernel stops and moves its groups, which may cost them their turns.
                    lost_seconds = (1 - measured / truth) * interval.traffic.seconds
                    print(f"{column} lost {lost_seconds:.2f} s")
                    assert -0.15 < lost_seconds < 1.1, column
                else:
                    assert_near(measured, truth, 1, f"{column} of socket {socket}")


@pytest.mark.parametrize("phase", PHASES)
def test_latency_is_true(run, machine, phase, assert_near):
    interval = run.between(*(f"{name}.power" for name in PHASES[phase]))
    if machine not in TIMED:
        assert interval.last.metric_status("dram_latency") == "unsupported"
        assert not interval.last.select(LATENCY)
        return
    requests, remote = TIMED[machine]
    for locality, suppliers in ("local", DRAM[:1]), ("remote", remote):
        for socket in 0, 1:
            reads = {"socket": socket, "supplier": suppliers}
            reads |= {"request": requests} if requests else {}
            truth = CYCLE_SECONDS * interval.traffic.latency_cycles(**reads)
            measured = interval.last.value(LATENCY, socket=str(socket), locality=locality)
            assert_near(measured, truth, 1, f"{locality} latency of socket {socket}")


def test_the_crowd_made_them_take_turns(run, machine):
    scrape = run.scrape("crowded.end.power")
    for sample in scrape.select("pmu_derived_coverage_ratio"):
        if sample.labels["metric"].startswith("energy"):
            assert sample.value == pytest.approx(1, abs=0.01)
        else:
            assert 0.1 < sample.value < 0.7, sample
    plans = json.loads(run.text("status.json"))["plans"]
    if machine in ("skylake-sp", "icelake-sp"):
        (agents,) = (plan for plan in plans if plan["pmu"] == "uncore_cha")
        assert len(agents["slots"]) == 2, "both occupancies need counter 0"
    assert "starved" not in run.log


def test_named_events_are_true(run, machine, assert_near):
    """Their rounds are not those of the snapshots, so this compares rates."""
    interval = run.between("crowded.start.power", "crowded.end.power")
    for name in (f"UNC_TEST.{i}" for i in range(len(NAMED[machine]))):
        seconds = interval.growth("pmu_event_covered_seconds_total", event=name)
        for socket, cpu in (0, 0), (1, READER):
            truth = interval.true_count(name, [cpu]) / interval.traffic.seconds
            assert_near(interval.count(name, socket=str(socket)) / seconds, truth, 1, name)


def test_no_series_falls_or_goes_missing_while_the_reader_moves(run, machine):
    assert run.text("readers.txt").strip() == f"0,{READER + 1}"
    scrapes = run.series("moved")
    assert_no_total_falls(scrapes)
    for scrape in scrapes:
        for family, labels, _, _ in sum(TOTALS[machine].values(), []):
            assert scrape.by("socket", family, **labels).keys() == {"0", "1"}
        assert len(scrape.select(LATENCY)) == (4 if machine in TIMED else 0)


def test_the_status_has_each_sockets_figures(run, machine, assert_near):
    interval = run.between("alone.start.power", "alone.end.power")
    keys = {
        "dram_read_bytes": "memory_read_bytes_per_second",
        "dram_written_bytes": "memory_written_bytes_per_second",
        "link_sent_bytes": "link_transmit_bytes_per_second",
        "link_received_bytes": "link_receive_bytes_per_second",
        "package_microjoules": "package_watts",
        "dram_microjoules": "dram_watts",
    }
    units = {column: unit for _, _, column, unit in sum(TOTALS[machine].values(), [])}
    rows = json.loads(run.text("status.json"))["sockets"]
    assert [row["socket"] for row in rows] == [0, 1]
    for row in rows:
        for column, key in keys.items():
            if column not in units:
                assert row[key] is None
                continue
            truth = units[column] * interval.of_socket(row["socket"], column)
            assert_near(row[key], truth / interval.traffic.seconds, 1, key)
    page = run.text("page.html").replace("\N{NO-BREAK SPACE}", " ")
    assert "Power, package" in page and f"{rows[1]['package_watts']:.3g} W" in page
    assert ("100 ns" in page) == (machine in TIMED)


def test_the_tables_have_the_kernels_formats(run, machine, exporter):
    fields = {}
    for line in run.text("formats.txt").splitlines():
        path, word, bits = line.split(":")
        *_, pmu, _, field = path.split("/")
        spans = [[int(bit) for bit in span.split("-")] for span in bits.split(",")]
        mask = sum((2 << span[-1]) - (1 << span[0]) for span in spans)
        spec = f"{re.sub(r'_[0-9]+$', '', pmu)}/{field}={(1 << mask.bit_count()) - 1:#x}/"
        fields[spec] = word, mask
    assert len(fields) > 5
    cpu = {"icelake-sp": "ice-lake-sp"}.get(machine, machine)
    rows = json.loads(exporter("events", "--cpu", cpu, "--format=json", *fields).stdout)["events"]
    for row, (word, mask) in zip(rows, fields.values(), strict=True):
        assert int(row[word], 16) == mask, row["name"]
