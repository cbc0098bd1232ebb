"""`pmu_exporter check`: the plan, the trial and the exit status."""

import json
import pathlib
import re
import shutil

import pytest

from harness import ROOT, host
from harness.process import run, write_file

ELKHART_LAKE, KNIGHTS_LANDING = "GenuineIntel-6-96", "GenuineIntel-6-57"
SOFTWARE = {"events": ["page-faults", "context-switches"], "metrics": []}
EIGHT_OFFCORE = {
    "events": [f"cpu/event=0xb7,umask=1,offcore_rsp={0x10000 + n:#x}/" for n in range(1, 9)],
    "metrics": [],
}


@pytest.fixture
def check(exporter, config_file):
    def run_check(config, *flags, status=0):
        return exporter("check", "--config.file", config_file(config), *flags, status=status)

    return run_check


@pytest.fixture
def report(check):
    return lambda *arguments, **options: json.loads(
        check(*arguments, "--format=json", **options).stdout
    )


def by_name(entries, key):
    return {entry["name"]: entry[key] for entry in entries}


def test_plans_for_another_cpu(report):
    result = report(EIGHT_OFFCORE, "--cpu", ELKHART_LAKE)
    (plan,) = result["plans"]
    assert not result["tried"]
    values = [int(value, 16) for slot in plan["slots"] for value in slot["offcore_msrs"]]
    assert sorted(values) == list(range(0x10001, 0x10009))
    assert [group["slots"] for group in plan["groups"]] == [[1], [2], [3], [4], [1, 2, 3, 4]]
    assert [group["only_for_correction"] for group in plan["groups"]] == 4 * [False] + [True]
    assert plan["correction"] == ["instructions (always on)"]
    assert {(event["status"], event["share"]) for event in plan["events"]} == {("planned", 0.25)}
    assert (plan["descriptors"], plan["round_seconds"]) == (9, 0.4)
    assert plan["wakeups_per_cpu_per_second"] == 10


def test_without_the_correction_nothing_is_opened_for_it(report):
    (plan,) = report({**EIGHT_OFFCORE, "correction": False}, "--cpu", ELKHART_LAKE)["plans"]
    assert (len(plan["groups"]), plan["descriptors"], plan["correction"]) == (4, 8, [])


def test_another_cpu_has_the_daemons_limit_on_series(check):
    result = check({"cgroups": {"max": 100000}}, "--cpu", "GenuineIntel-6-8F", status=2)
    assert "a lower cgroups.max" in result.stderr


def test_cgroups_cost_ten_wake_ups_a_second(report):
    (plan,) = report({**SOFTWARE, "cgroups": {}}, "--cpu", ELKHART_LAKE)["plans"]
    assert plan["wakeups_per_cpu_per_second"] == 10


def test_the_text_has_the_plan(check):
    text = check({"metrics": ["read_latency_cycles"]}, "--cpu", KNIGHTS_LANDING).stdout
    assert "Group 2: in slot 1, 100 % of the time; for read_latency_cycles" in text
    assert "Slot 1: group 2; offcore MSR 0 = 0x4000000001; offcore MSR 1 = 0x10001" in text
    assert "5 descriptors per CPU, 1 wake-up a second" in text
    assert text.endswith("Nothing was tried.\n")


def test_shows_no_value_where_the_kernel_chooses_it(check, report):
    arguments = {"events": ["LLC-loads"], "metrics": []}, "--cpu", ELKHART_LAKE
    (plan,) = report(*arguments)["plans"]
    assert plan["slots"][0]["offcore_msrs"] == ["kernel", None]
    assert plan["groups"][0]["events"][0]["config1"] == "0x0"
    text = check(*arguments).stdout
    assert "offcore MSR 0 = kernel" in text and "config1" not in text


def test_duty_lowers_the_share_of_hardware_events_alone(report):
    config = {"events": ["page-faults", *EIGHT_OFFCORE["events"]], "metrics": [], "duty": 0.1}
    result = report(config, "--cpu", ELKHART_LAKE)
    shares = [event["share"] for event in result["plans"][0]["events"]]
    assert shares == pytest.approx([1] + [0.025] * 8)
    assert "a round takes 4.0 s" in result["warnings"][0]["cause"]


def test_a_formula_that_fits_no_group_takes_turns(report):
    metric = {"name": "wide", "expr": "r1c4 + r2c4 + r4c4"}
    (plan,) = report({"metrics": [metric]}, "--cpu", KNIGHTS_LANDING)["plans"]
    assert len(plan["slots"]) == 2 and plan["metrics"][0]["status"] == "planned"


def test_a_formula_for_which_no_counter_is_left(check, report):
    metric = {"name": "wide", "expr": "r1c4 + r2c4"}
    config = {"metrics": [metric], "reserve_counters": 2}
    message = check(config, "--cpu", KNIGHTS_LANDING, status=2).stderr
    assert "config.json:" in message and "'wide' fits no group" in message
    assert "2 general counters" in message and "lower reserve_counters" in message

    metric["optional"] = True
    (entry,) = report(config, "--cpu", KNIGHTS_LANDING)["plans"][0]["metrics"]
    assert entry["status"] == "unsupported" and "2 general counters" in entry["cause"]


def test_warns_of_a_deprecated_name(report):
    result = report({"events": ["OCR.DEMAND_DATA_RD.ANY_RESPONSE"]}, "--cpu", ELKHART_LAKE)
    assert "OCR.DEMAND_DATA_AND_L1PF_RD.ANY_RESPONSE" in result["warnings"][0]["cause"]


def test_odd_bytes_stay_text(exporter, config_file):
    config = {"events": [{"name": 'a"b\\c\n\x1b[2J', "event": "page-faults"}]}
    path = config_file(config, name="\udcff.json")
    flags = ("check", "--config.file", path, "--cpu", ELKHART_LAKE)
    text = exporter(*flags).stdout
    assert "\x1b" not in text and r"c\n\x1b[2J" in text and r"\xff.json" in text
    result = json.loads(exporter(*flags, "--format=json").stdout)
    assert result["plans"][0]["events"][0]["name"] == config["events"][0]["name"]


def test_passes_where_the_host_counts_it_all(counting, report):
    result = report({**SOFTWARE, "aggregate": "cpu"})
    (plan,) = result["plans"]
    assert result["tried"] and result["problems"] == []
    assert by_name(plan["events"], "status") == {"page-faults": "ok", "context-switches": "ok"}
    assert plan["descriptors"] == 2 * len(host.online_cpus())


def test_foretells_the_number_of_series(counting, report, exporter, config_file):
    ratio = {"name": "ratio", "expr": "{page-faults} / {cpu-clock}"}
    config = {**SOFTWARE, "metrics": [ratio], "aggregate": "cpu"}
    text = exporter("once", "--duration=50ms", "--config.file", config_file(config)).stdout
    prefixes = ("pmu_event", "pmu_derived", "pmu_custom")
    n_series = sum(line.startswith(prefixes) for line in text.splitlines())
    assert report(config)["plans"][0]["series"] == n_series


def test_counts_what_cgroups_cost(check, report):
    config = {"events": ["page-faults"], "metrics": ["instructions_per_cycle"]}
    arguments = {**config, "cgroups": {"max": 9}}, "--cpu", "GenuineIntel-6-97"
    result = report(*arguments)
    # Three events and a ratio's two totals, which both kinds of core add to; its name; and seven
    # series of placement on one node.
    assert result["cgroups"] == {"series_per_cgroup": 13, "max_series": 130}
    assert [plan["descriptors"] for plan in result["plans"]] == [7, 7]
    assert "up to 13 more series for each with one NUMA node, and 130 " in check(*arguments).stdout
    fewer = {**config, "cgroups": {"max": 9, "events": [], "placement": False}}
    assert report(fewer, *arguments[1:])["cgroups"] == {"series_per_cgroup": 3, "max_series": 30}
    assert "cgroups" not in report(config, "--cpu", ELKHART_LAKE)


def test_warns_without_a_host_of_what_is_not_split(report):
    def warnings(name):
        config = {"metrics": ["topdown"], "cgroups": {"metrics": [name]}}
        return [it["cause"] for it in report(config, "--cpu", "sapphire-rapids")["warnings"]]

    assert warnings("topdown_backend_bound_ratio") == []
    (cause,) = warnings("topdown_core_bound_ratio")
    assert "no series per cgroup" in cause and "no ratio of two sums" in cause


@pytest.mark.parametrize("cpu, names", [("skylake-sp", ["aperf"]), ("zen4", ["aperf", "irperf"])])
def test_only_amd_corrects_by_irperf(report, cpu, names):
    (plan,) = report({"duty": 0.5}, "--cpu", cpu)["plans"]
    assert plan["correction"] == [f"msr/{name}/ (always on)" for name in names]


def test_long_names_keep_the_columns(check):
    events = ["cycles", {"name": 60 * "n", "event": "instructions"}]
    text = check({"events": events, "metrics": []}, "--cpu", ELKHART_LAKE).stdout
    for words in ("config=", "STATUS|planned"):
        assert len({len(it) for it in re.findall(rf"^( .*?)(?:{words})", text, re.M)}) == 1


def test_the_text_has_the_plan_of_an_uncore_unit(check):
    config = {"events": ["uncore_imc/event=2/", "uncore_imc_3/event=1/"], "metrics": []}
    text = check(config, "--cpu", "sapphire-rapids").stdout
    assert "Plan for the cores\n  Nothing is asked for.\n" in text
    assert "; 3 left to another plan for the same PMU." in text
    assert "1 descriptor per unit" in text and "Memory: 0.1 MiB" in text


def test_fails_where_cgroups_cannot_be_counted(counting, binary, config_file):
    host.require_root()
    without_mounts = ("unshare", "--mount", "sh", "-c", 'umount -alt cgroup2 && exec "$@"', "sh")
    command = (binary, "check", "--config.file", config_file({**SOFTWARE, "cgroups": {}}))
    text = run(*without_mounts, *command, status=1).stdout
    assert "cannot count per cgroup" in text
    assert text.endswith("This host does not count per cgroup.\n")


def test_an_optional_entry_may_be_missing(counting, report):
    result = report({"events": [{"event": "NO_SUCH.EVENT", "optional": True}], "metrics": []})
    assert by_name(result["plans"][0]["events"], "status") == {"NO_SUCH.EVENT": "unsupported"}


def test_fails_without_a_pmu(counting, check):
    if host.has_pmu():
        pytest.skip("this host has a PMU")
    text = check({"events": ["cycles", "page-faults"], "metrics": []}, status=1).stdout
    assert "Problem (no_pmu): " in text and "Remedy: " in text
    assert text.endswith("This host does not count 1 of the events and metrics.\n")


def test_fails_without_permission(binary, public_path):
    host.require_root()
    if host.paranoid_level() <= 0:
        pytest.skip("anyone may count on this host")
    program, config = public_path / "pmu_exporter", public_path / "config.json"
    program.write_bytes(binary.read_bytes())
    program.chmod(0o755)
    config.write_text(json.dumps(SOFTWARE))
    text = run(*host.AS_NOBODY, program, "check", "--config.file", config, status=1).stdout
    assert "Problem (denied): " in text and "CAP_PERFMON" in text
    assert ("cap-sys-admin.conf" in text) == (host.paranoid_level() > 2)


def test_tries_the_secrets(check):
    text = check({**SOFTWARE, "bearer_token_file": "no-token"}, status=2).stdout
    assert "Problem (error): " in text and "no-token" in text
    assert "The daemon would not start" in text
    check({**SOFTWARE, "bearer_token_file": "no-token"}, "--cpu", ELKHART_LAKE)


def test_checks_several_cpus_and_goes_on_after_a_refusal(check, report):
    config = {"events": ["BUS_LOCK.SELF_LOCKS"], "metrics": []}
    flags = "--cpu", "Zen4", "--cpu", f"snow-ridge,{ELKHART_LAKE}"
    refused, *valid = report(config, *flags, status=2)
    assert "no such event on AuthenticAMD-25-11" in refused["error"]
    assert [it["microarchitecture"] for it in valid] == ["snow-ridge", "elkhart-lake"]
    summary = check(config, *flags, status=2).stdout.splitlines()[-3:]
    assert ["refused" in line for line in summary] == [True, False, False]


def test_every_table_has_a_name_that_chooses_it(report):
    names = {path.stem for path in ROOT.glob("events/*.cpu") if "unlisted" not in path.stem}
    assert {it["microarchitecture"] for it in report(SOFTWARE, "--cpu=all")} == names


@pytest.mark.parametrize(
    "event", ["uncroe_imc/cas_cuont_read/", "LLC-load-misses", "ref-cycles", "sched:sched_switch"]
)
def test_says_what_it_could_not_verify(check, report, event):
    config = {"events": ["cycles", event], "metrics": []}
    assert f"Not verified:\n  {event}\n" in check(config, "--cpu=zen4").stdout
    result = report(config, "--cpu=zen4", "--strict", status=1)
    assert [entry["name"] for entry in result["unverified"]] == [event]


def test_strict_fails_for_what_the_cpu_lacks(check):
    config = {"events": [{"event": "BUS_LOCK.SELF_LOCKS", "optional": True}], "metrics": []}
    check(config, "--cpu=zen4")
    check(config, "--cpu=zen4", "--strict", status=1)
    check(config, "--cpu", ELKHART_LAKE, "--strict")
    check(SOFTWARE, "--cpu=GenuineIntel-6-1", "--strict", status=1)


def test_cpu_id_takes_a_microarchitecture(report):
    patterns = {"cs": "sapphire-rapids", "faults": "zen[34]", "migrations": "saphire-rapids"}
    events = [{"event": event, "cpu_id": pattern} for event, pattern in patterns.items()]
    intel, amd = report({"events": events, "metrics": []}, "--cpu=GenuineIntel-6-8F-8,zen4")
    assert [event["name"] for event in intel["plans"][0]["events"]] == ["cs"]
    assert [event["name"] for event in amd["plans"][0]["events"]] == ["faults"]
    (warning,) = intel["warnings"]
    assert "did you mean 'sapphire-rapids'" in warning["cause"]


def test_a_dry_run_knows_this_host_and_needs_no_privilege(binary, public_path, check):
    host.require_root()
    config = write_file(public_path / "config.json", {"cgroups": {}})
    nobody = "setpriv", "--reuid=65534", shutil.copy(binary, public_path)
    text = run(*nobody, "check", "--dry-run", "--config.file", config).stdout
    assert "valid for this host" in text and "denied" not in text
    assert "no PMU 'uncroe'" in check({"events": ["uncroe/a/"]}, "--dry-run", status=2).stderr
    check({"bearer_token_file": "missing"}, "--dry-run", status=2)


def wide_config(n_metrics):
    names = [f"e{i}" for i in range(64)]
    return {
        "events": [{"name": name, "event": "page-faults"} for name in names],
        "metrics": [{"name": f"m{i}", "expr": "+".join(names)} for i in range(n_metrics)],
        "window": "1h",
        "aggregate": "cpu",
    }


@pytest.mark.parametrize("command", ["serve", "check", "check --dry-run", "check --cpu=zen4"])
def test_too_much_memory_is_refused(exporter, config_file, command):
    result = exporter(*command.split(), "--config.file", config_file(wide_config(1024)), status=2)
    assert "the limit is 128 MiB" in result.stderr


@pytest.mark.parametrize(
    "config",
    [{**wide_config(100), "aggregate": "host"}, {**SOFTWARE, "cgroups": {"max": 100000}}],
    ids=["windows", "cgroups"],
)
def test_the_stated_memory_is_what_the_daemon_maps(report, start_daemon, plain_binary, config):
    def stated_and_mapped(config):
        pid = start_daemon(config, program=plain_binary, env={"MALLOC_ARENA_MAX": "1"}).pid
        status = pathlib.Path(f"/proc/{pid}/status").read_text()
        mapped = int(re.search(r"VmData:\s*(\d+)", status)[1]) * 1024
        return report(config, "--dry-run")["memory_bytes"], mapped

    small = {**config, "window": "1s", **({"cgroups": {}} if "cgroups" in config else {})}
    stated, mapped = (a - b for a, b in zip(stated_and_mapped(config), stated_and_mapped(small)))
    assert stated > 10 << 20
    assert mapped == pytest.approx(stated, rel=0.1)
