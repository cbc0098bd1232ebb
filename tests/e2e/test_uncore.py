"""Vendors' names for uncore events, and their plans, for CPUs elsewhere."""

import json

import pytest

from harness import host

ICE_LAKE, SKYLAKE, BROADWELL = "ice-lake-sp", "skylake-sp", "broadwell-ep"
ENTRIES = {
    "WIDE": dict(Unit="CHA", EventCode="0x35", UMask="0xc816fe01"),
    "SPLIT": dict(Unit="CHA", EventCode="0x35", UMask="0x01", UMaskExt="0xC816FE"),
    "MERGED": dict(Unit="CHA", EventCode="0x35", UMask="0xc816fe01", UMaskExt="0xC816FE"),
    "MISS": dict(Unit="CHA", EventCode="0x35", UMask="0x21"),
    "MISS.LOW": dict(Unit="CHA", EventCode="0x35", UMask="0x21", Filter="config1=0x40433"),
    "MISS.INTELS": dict(
        Unit="CHA", EventCode="0x35", UMask="0x21", Filter="Filter1", FILTER_VALUE="0x40433"
    ),
    "REMARK": dict(Unit="IIO", EventCode="0x83", UMask="0x04", Filter="fc, chnl"),
    "PORT": dict(Unit="IIO", EventCode="0x83", UMask="0x7001004", PortMask="0x1", FCMask="0x7"),
    "PORTS": dict(Unit="IIO", EventCode="0x83", PortMask="0x1", Filter="ch_mask=0x1f"),
    "TICKS": dict(Unit="CHA"),
    "FIXED": dict(Unit="UBOX", UMask="0x01", CounterType="FIXED"),
    "BANDWIDTH_IN.PART3_FREERUN": dict(Unit="IIO", Counter="4", CounterType="FREERUN"),
    "FLITS": dict(Unit="UPI LL", EventCode="0x2", UMask="0xf"),
    "QPI": dict(Unit="QPI LL", EventCode="0x2", UMask="0x8", ExtSel="1"),
    "OPCODE": dict(Unit="CBO", EventCode="0x35", UMask="0x1"),
    "CXL": dict(Unit="CXLCM", EventCode="0x41", UMask="0x10"),
    "BEATS": dict(Unit="DFPMC", EventCode="0xb5f", UMask="0xf3e"),
    "TIME": dict(Unit="L3PMC", EventCode="0xac", UMask="0x1", EnAllCores="0x1", ThreadMask="0x3"),
    "CAS": dict(Unit="UMCPMC", EventCode="0x0a", RdWrMask="0x2"),
    "MESH": dict(Unit="arm_cmn", EventidCode="0x2", NodeType="0x5", Compat="(434|436).*"),
    "ELSEWHERE": dict(Unit="M2HBM", EventCode="0x1"),
    "BAD": dict(Unit="CHA", EventCode="many"),
}


@pytest.fixture
def source(config_file):
    entries = [entry | {"EventName": f"U.{name}"} for name, entry in ENTRIES.items()]
    return config_file(json.dumps(entries), "mine.json")


@pytest.fixture
def check(exporter, config_file, source):
    """check(cpu, events, metrics) gives each PMU's plan."""

    def run(cpu, events=(), metrics=()):
        config = {"events": events, "metrics": metrics, "event_sources": [str(source)]}
        command = "check", "--config.file", config_file(config), "--cpu", cpu, "--format=json"
        return {plan["pmu"]: plan for plan in json.loads(exporter(*command).stdout)["plans"]}

    return run


@pytest.mark.parametrize(
    "cpu, spec, pmu, config, config1, counters",
    [
        (ICE_LAKE, "U.WIDE", "uncore_cha", 0xC816FE00000135, 0, "0-3"),
        (ICE_LAKE, "u.split", "uncore_cha", 0xC816FE00000135, 0, "0-3"),
        (ICE_LAKE, "U:MERGED", "uncore_cha", 0xC816FE00000135, 0, "0-3"),
        (ICE_LAKE, "U.WIDE/event=0x36,thresh=1/", "uncore_cha", 0xC816FE01000136, 0, "0"),
        (ICE_LAKE, "cha/U.WIDE,umask=0x2/", "uncore_cha", 0x235, 0, "0-3"),
        (ICE_LAKE, "U.WIDE:c1", "uncore_cha", 0xC816FE01000135, 0, "0-3"),
        (ICE_LAKE, "U.TICKS:one_unit", "uncore_cha_0", 0, 0, "0-3"),
        (ICE_LAKE, "cha_3/U.TICKS/", "uncore_cha_3", 0, 0, "0-3"),
        (ICE_LAKE, "U.PORT", "uncore_iio", 0x7001000000483, 0, "0-1"),
        (ICE_LAKE, "U.FIXED", "uncore_ubox", 0xFF, 0, "fixed0"),
        (ICE_LAKE, "U.BANDWIDTH_IN.PART3_FREERUN", "uncore_iio_free_running", 0x23FF, 0, None),
        (ICE_LAKE, "U.FLITS", "uncore_upi", 0xF02, 0, "0-3"),
        (ICE_LAKE, "cas_count_read", "uncore_imc", 0xF04, 0, "0-3"),
        (ICE_LAKE, "cstate_core/c6-residency/", "cstate_core", 2, 0, None),
        (SKYLAKE, "U.PORT", "uncore_iio", 0x701000000483, 0, "0-1"),
        (SKYLAKE, "U.PORTS", "uncore_iio", 0x1F000000083, 0, "0-1"),
        (SKYLAKE, "U.REMARK", "uncore_iio", 0x483, 0, "0-1"),
        (SKYLAKE, "U.MISS.LOW", "uncore_cha", 0x2135, 0x40433 << 32, "0-3"),
        (SKYLAKE, "U.MISS.INTELS", "uncore_cha", 0x2135, 0x40433 << 32, "0-3"),
        (SKYLAKE, "cha/U.MISS.LOW,config1=0x40432/", "uncore_cha", 0x2135, 0x40432 << 32, "0-3"),
        (SKYLAKE, "U.MISS:filter1=0x40431", "uncore_cha", 0x2135, 0x40431 << 32, "0-3"),
        (BROADWELL, "U.QPI", "uncore_qpi", 0x200802, 0, "0-3"),
        (BROADWELL, "U.OPCODE:opc=0x180:tid=0x3e", "uncore_cbox", 0x80135, 0x18 << 56 | 62, "0-3"),
        ("granite-rapids", "U.CXL", "uncore_cxlcm", 0x1041, 0, "4-7"),
        ("zen4", "U.BEATS", "amd_df", 0xB0F003E5F, 0, "0-15"),
        ("zen4", "U.TIME", "amd_l3", 0x3008000000001AC, 0, "0-5"),
        ("zen5", "U.CAS", "amd_umc", 0x20A, 0, "0-3"),
        ("neoverse-n2", "U.MESH", "arm_cmn", 0x20005, 0, "0-3"),
    ],
)
def test_a_name_is_encoded_by_its_pmus_format(
    exporter, source, cpu, spec, pmu, config, config1, counters
):
    result = exporter("events", "--cpu", cpu, "--source", source, "--format=json", spec)
    (row,) = json.loads(result.stdout)["events"]
    found = row["pmu"], int(row["config"], 16), int(row["config1"], 16), row["counters"]
    assert found == (pmu, config, config1, counters)
    assert result.stderr == ""


@pytest.mark.parametrize(
    "spec, message",
    [
        ("U.WIED", "did you mean 'U.WIDE'"),
        ("imc/U.WIDE/", "is an event of the PMU 'uncore_cha'"),
        ("cpu/U.WIDE/", "is an event of the PMU 'uncore_cha'"),
        ("U.WIDE:u", "cannot tell who runs"),
        ("U.WIDE/tresh=1/", "did you mean 'thresh'"),
        ("U.BAD", "mine.json:1: EventCode is 'many'"),
        ("cycles:one_unit", "only an uncore PMU has units"),
    ],
)
def test_a_mistake_is_explained(exporter, source, spec, message):
    result = exporter("events", "--cpu", ICE_LAKE, "--source", source, spec, status=2)
    assert message in result.stderr


@pytest.mark.parametrize("cpu", [BROADWELL, SKYLAKE, ICE_LAKE])
def test_a_band_that_the_driver_drops_is_warned_of(exporter, cpu):
    def log_of(spec):
        result = exporter("events", "--cpu", cpu, spec)
        return " ".join((result.stdout + result.stderr).split())

    assert "ignores" not in log_of("pcu/event=0x0b,filter_band0=20/")
    assert "ignores the filter's bits 0x1400" in log_of("pcu/event=0x0c,filter_band1=20/")


def test_only_a_pattern_lists_them(exporter, source):
    listing = "events", "--cpu", ICE_LAKE, "--source", source
    assert "U.WIDE" not in exporter(*listing).stdout
    assert "U.WIDE" in exporter(*listing, "u.*").stdout


def test_a_broken_file_harms_only_those_who_need_it(exporter, config_file, tmp_path):
    (tmp_path / "model").mkdir()
    config_file('[{"EventName": "A", "EventCode": "0x2e"}]', "model/cache.json")
    config_file('[{"EventName": "U", "Unit": "CHA",', "model/uncore-cache.json")
    listing = "events", "--cpu", ICE_LAKE, "--source", tmp_path / "model"
    assert exporter(*listing, "A", "cycles").stderr == ""
    assert "uncore-cache.json:1" in exporter(*listing, "U", status=2).stderr


@pytest.mark.parametrize(
    "cpu, spec, cause",
    [
        ("sapphire-rapids", "U.ELSEWHERE/thresh=1/", "a PMU 'uncore_m2hbm'"),
        ("zen3", "U.BEATS", "too wide for the field 'umask'"),
        (ICE_LAKE, "iio_free_running/bw_in_port0/", "only a host's sysfs"),
    ],
)
def test_what_a_cpu_lacks_is_no_error_in_the_config(check, cpu, spec, cause):
    (event,) = (event for plan in check(cpu, [spec]).values() for event in plan["events"])
    assert event["status"] in ("unsupported", "unverified") and cause in event["cause"]


def codes(pmu, events, more=""):
    return [f"{pmu}/event={event:#x}{more}/" for event in events]


def filtered(*values):
    return [f"cha/U.MISS,config1={value:#x}/" for value in values]


@pytest.mark.parametrize(
    "cpu, events, n_slots",
    [
        (ICE_LAKE, codes("cha", range(1, 5)), 1),  # No watchdog takes a counter here.
        (ICE_LAKE, codes("cha", range(1, 6)), 2),
        (ICE_LAKE, codes("imc", [1, 2, 3, 4, 0xFF]), 1),
        (ICE_LAKE, codes("cha", [0x11, 0x36]), 2),
        (ICE_LAKE, codes("iio", [0x83, 0x02, 0xC0, 0xD5]), 1),
        (ICE_LAKE, codes("iio", [0x83, 0x02, 0x03]), 2),
        (ICE_LAKE, codes("irp", range(1, 6)), 3),
        (ICE_LAKE, codes("power", range(1, 6)), 1),
        (SKYLAKE, filtered(0x40431, 0x40432, 0x40433), 3),
        (SKYLAKE, filtered(0x40433) + ["cha/event=0x36,umask=0x21,config1=0x40433/", "U.TICKS"], 1),
        (SKYLAKE, filtered(0x40433) + ["cha/event=0x34,umask=0x3,filter_state=0x1/"], 1),
        ("sapphire-rapids", codes("cxlcm", [2, 5, 1, 3, 0x40, 0x41, 0x42, 0x43]), 1),
        ("sapphire-rapids", codes("cxlcm", [0x40, 0x41, 0x42, 0x43, 0x4B]), 2),
        ("zen3", codes("amd_df", range(1, 10)), 3),
        ("zen4", codes("amd_df", range(48)), 3),
        ("zen4", codes("amd_l3", range(1, 8)), 2),
        ("neoverse-n2", [f"arm_cmn/type=5,eventid=0xf,occupid={i}/" for i in range(3)], 3),
    ],
)
def test_events_take_turns_where_they_do_not_fit(check, cpu, events, n_slots):
    (plan,) = (plan for plan in check(cpu, events).values() if plan["uncore"])
    assert len(plan["slots"]) == n_slots
    assert all(event["share"] >= 1 / n_slots - 1e-9 for event in plan["events"])


def test_a_unit_alone_and_its_family_share_the_counters(check):
    plans = check(ICE_LAKE, codes("cha", range(1, 5)) + ["cha_0/event=0/"])
    assert [len(plans[pmu]["slots"]) for pmu in ("uncore_cha", "uncore_cha_0")] == [2, 1]


def test_a_formula_with_two_filters_is_cut(check):
    remote, local = filtered(0x40431, 0x40432)
    formula = {"name": "m", "expr": f"{{{remote}}} / ({{{remote}}} + {{{local}}})"}
    plan = check(SKYLAKE, metrics=[formula])["uncore_cha"]
    assert len(plan["slots"]) == 2 and plan["metrics"][0]["status"] == "planned"


def intel(occupancy, inserts, ticks, where):
    return {f"{where}_miss_cycles": occupancy, f"{where}_misses": inserts, "agent_cycles": ticks}


def by_opcode(where):
    names = (f"UNC_C_TOR_{it}.MISS_{where.upper()}_OPCODE:opc=0x182" for it in TOR)
    return intel(*names, "UNC_C_CLOCKTICKS", where)


def by_name(where, suffix):
    return intel(*(f"UNC_CHA_TOR_{it}.IA_MISS{suffix}" for it in TOR), "UNC_CHA_CLOCKTICKS", where)


TOR = "OCCUPANCY", "INSERTS"
UPI = {"sent_flits": "UNC_UPI_TxL_FLITS.ALL_DATA", "received_flits": "UNC_UPI_RxL_FLITS.ALL_DATA"}
QPI = {
    "sent_flits": "UNC_Q_TxL_FLITS_G0.DATA",
    "received_coherent_flits": "UNC_Q_RxL_FLITS_G1.DRS_DATA",
    "received_other_flits": "UNC_Q_RxL_FLITS_G2.NCB_DATA",
}
DDR = by_name("local", "_DRD_LOCAL_DDR") | by_name("remote", "_DRD_REMOTE_DDR") | UPI
SAMPLED = {
    f"{where}_{input}": f"l3_xi_sampled_latency{event}.dram_{side}"
    for where, side in (("local", "near"), ("remote", "far"))
    for input, event in (("sample_time", ""), ("samples", "_requests"))
}
OUTBOUND = {f"sent_beats_{i}": f"remote_outbound_data_controller_{i}" for i in range(4)}
VENDORS_NAMES = {
    "haswell-ep": by_opcode("local") | by_opcode("remote") | QPI,
    "broadwell-ep": by_opcode("local") | by_opcode("remote") | QPI,
    "broadwell-de": by_opcode("local"),
    "skylake-sp": by_name("local", ":filter1=0x40432") | by_name("remote", ":filter1=0x40431")
    | UPI,
    "snow-ridge": by_name("local", "_DRD_OPT"),
    "ice-lake-sp": DDR,
    "sapphire-rapids": DDR,
    "emerald-rapids": DDR,
    "granite-rapids": DDR,
    "sierra-forest": UPI | {"local_misses": "UNC_CHA_TOR_INSERTS.IA_MISS_DRD_OPT_LOCAL"}
    | {"remote_misses": "UNC_CHA_TOR_INSERTS.IA_MISS_DRD_OPT_REMOTE"},
    "grand-ridge": by_name("local", "_DRD_OPT"),
    "zen2": OUTBOUND,
    "zen3": OUTBOUND,
    "zen4": SAMPLED
    | {f"sent_beats_{i}": f"local_socket_outbound_data_beats_link{i}" for i in range(8)},
    "zen5": SAMPLED,
}  # fmt: skip


@pytest.mark.parametrize("cpu", VENDORS_NAMES)
def test_the_built_in_inputs_are_the_vendors_events(exporter, check, cpu):
    plans = check(cpu, metrics=["dram_latency", "socket_link_traffic"])
    opened = {
        event["name"].removeprefix("builtin."): (pmu, event["config"], event["config1"])
        for pmu, plan in plans.items()
        for group in plan["groups"]
        for event in group["events"]
    }
    tree, names = host.folder_from("PMU_PERF_EVENTS_NEWER"), VENDORS_NAMES[cpu]
    listing = exporter("events", "--cpu", cpu, "--source", tree, "--format=json", *names.values())
    rows = json.loads(listing.stdout)["events"]
    named = [(row["pmu"], row["config"], row["config1"]) for row in rows]
    assert [opened[input] for input in names] == named


def named_in(exporter, cpu, source):
    """Gives the encodings of a source's uncore events, and the reasons of those that have none."""
    command = "events", "--cpu", cpu, "--source", source, "--format=json", "UNC_*"
    result = json.loads(exporter(*command).stdout)
    rows = {row["name"].upper(): (row["pmu"], row["config"]) for row in result["events"]}
    return rows, {row["name"].upper(): row["reason"] for row in result["unusable"]}


@pytest.mark.parametrize("cpu", ["haswell-ep", "broadwell-ep"])
def test_a_lost_ninth_bit_is_put_back(exporter, cpu):
    older, _ = named_in(exporter, cpu, host.folder_from("PMU_PERF_EVENTS"))
    newer, _ = named_in(exporter, cpu, host.folder_from("PMU_PERF_EVENTS_NEWER"))
    names = older.keys() & newer.keys()
    assert len(names) > 1000 and newer["UNC_Q_CTO_COUNT"] == ("uncore_qpi", "0x200038")
    assert {name for name in names if older[name] != newer[name]} == set()


@pytest.mark.parametrize(
    "cpu, folder, name",
    [
        (ICE_LAKE, "ICX", "UNC_CHA_LLC_LOOKUP.ANY_F"),
        ("sapphire-rapids", "SPR", "UNC_M2M_CMS_CLOCKTICKS"),
        ("granite-rapids", "GNR", "UNC_CHA_REMOTE_SF.INCLUSIVE_ONLY"),
    ],
)
def test_a_name_whose_umask_is_lost_is_refused(exporter, shared_data, cpu, folder, name):
    perfmon = shared_data / "vendor-events/perfmon-extra"
    intels, _ = named_in(exporter, cpu, perfmon / folder / "events")
    perfs, reasons = named_in(exporter, cpu, host.folder_from("PMU_PERF_EVENTS_NEWER"))
    lost = {name for name, reason in reasons.items() if "lost its umask" in reason}
    assert name in lost and name in intels
    assert all(int(intels[name][1], 16) >> 32 for name in lost & intels.keys())
    # Intel has since given this one its ports.
    names = {it for it in perfs.keys() & intels.keys() if "IIO_COMP_BUF_OCCUPANCY" not in it}
    assert len(names) > 500 and {name for name in names if perfs[name] != intels[name]} == set()


@pytest.mark.parametrize(
    "cpu, statuses",
    [
        ("zen4", {"socket_link_traffic_transmit": "planned", "energy_package": "planned"}),
        ("neoverse-n2", {"socket_link_traffic": "unsupported", "energy": "unsupported"}),
    ],
)
def test_a_name_stands_for_what_the_cpu_has_or_says_why_not(check, cpu, statuses):
    plans = check(cpu, metrics=["socket_link_traffic", "energy"]).values()
    assert {it["name"]: it["status"] for plan in plans for it in plan["metrics"]} == statuses
