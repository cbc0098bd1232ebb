"""Files in config.json.d amend the config."""

import hashlib
import json
import os

import pytest

from harness.process import run, write_file


@pytest.fixture
def drop_in(tmp_path):
    folder = tmp_path / "config.json.d"
    folder.mkdir()
    return lambda name, content: write_file(folder / name, content)


@pytest.fixture
def check(exporter, config_file):
    def run_check(config, status=0):
        flags = "--config.file", config_file(config), "--cpu=zen4", "--format=json"
        result = exporter("check", *flags, status=status)
        return json.loads(result.stdout) if status == 0 else result.stderr

    return run_check


def events_of(report):
    return [event["name"] for event in report["plans"][0]["events"]]


def test_lists_are_appended_and_values_replaced_in_name_order(drop_in, check, tmp_path):
    last = drop_in("9-b.json", {"events": ["cs", "cycles"], "duty": 0.25})
    first = drop_in("10-a.json", b'\xef\xbb\xbf// Ours.\r\n{"events": ["cycles",], "duty": 0.5}')
    for ignored in (".hidden.json", "a.json~", "a.json.dpkg-old", "README"):
        drop_in(ignored, "not JSON")
    (first.parent / "masked.json").symlink_to(os.devnull)
    report = check({"events": ["faults"], "metrics": [], "duty": 1})
    assert events_of(report) == ["faults", "cycles", "cs"]
    assert report["plans"][0]["duty"] == 0.25
    assert report["drop_ins"] == [str(first), str(last)]


def test_a_list_that_the_config_leaves_out_starts_as_the_default(drop_in, check):
    defaults = events_of(check({"metrics": []}))
    drop_in("a.json", {"events": ["minor-faults", {"event": "page-faults", "optional": True}]})
    assert events_of(check({"metrics": []})) == [*defaults, "minor-faults"]


def test_objects_are_merged(drop_in, check):
    config = {"metrics": [], "cgroups": {"max": 9, "events": ["page-faults"], "placement": False}}
    drop_in("a.json", {"cgroups": {"events": ["cpu-migrations"]}})
    assert check(config)["cgroups"] == {"series_per_cgroup": 3, "max_series": 30}


def test_a_later_file_sets_the_options_of_an_entry(drop_in, check):
    def plan(*entries):
        return check({"metrics": [*entries, "dram_read_ratio"], "events": crowd})["plans"]

    crowd = [f"r{code:x}" for code in range(0x120, 0x130)]
    high, low = ({"name": "branch_miss_ratio", "priority": level} for level in ("high", "low"))
    as_high, as_low = plan(high), plan(low)
    assert as_high != as_low
    drop_in("a.json", {"metrics": [{"name": "branch_miss_ratio", "optional": True}]})
    assert plan(high) == as_high
    drop_in("b.json", {"metrics": [low]})
    assert plan(high) == as_low


def test_a_drop_in_does_not_narrow_what_is_split_by_default(drop_in, check):
    config = {"metrics": ["instructions_per_cycle", "branch_miss_ratio"], "cgroups": {}}
    before = check(config)["cgroups"]
    drop_in("a.json", {"cgroups": {"metrics": ["branch_miss_ratio"], "events": ["page-faults"]}})
    assert check(config)["cgroups"] == before
    del config["cgroups"]
    assert check(config)["cgroups"]["series_per_cgroup"] < before["series_per_cgroup"]


def test_a_path_starts_at_the_drop_in(drop_in, check):
    drop_in("mine.txt", "76.00 MY.CYCLES\n")
    drop_in("a.json", {"event_sources": ["mine.txt"], "events": ["MY.CYCLES"]})
    assert "MY.CYCLES" in events_of(check({}))


@pytest.mark.parametrize(
    "text, advice",
    [
        ('{\n\n"window" "1s"}', "expected"),
        ('{\n\n"windwo": "1s"}', "'window'"),
        ('{\n\n"duty": 7}', "from 0.001 to 1"),
        ('{\n\n"events": "cs"}', "must be a list"),
        ('{"events": [\n\n"page-fualts"]}', "'page-faults'"),
        ('{"cgroups": {\n\n"max": 0}}', "'max'"),
        ('{"duty": 1,\n\n"duty": 1}', "first on line 1;"),
        ('{"events": [\n\n{"name": "faults", "event": "cs"}]}', "on line 2 of {config}"),
        ("\n\n[]", "must be an object"),
    ],
)
def test_an_error_names_the_drop_in_and_its_line(drop_in, check, tmp_path, text, advice):
    drop_in("1.json", "{\n\n\n\n}")
    path = drop_in("2.json", text)
    drop_in("3.json", "{}")
    message = check('{"duty": 1, "cgroups": {},\n"events": ["faults"]}', status=2)
    assert f"{path}:3: " in message
    assert advice.format(config=tmp_path / "config.json") in message


def test_a_pipe_is_refused_and_not_waited_for(drop_in, check):
    pipe = drop_in("a.json", "{}").with_name("b.json")
    os.mkfifo(pipe)
    assert f"{pipe}: a drop-in must be a regular file" in check({}, status=2)


def test_the_hash_is_that_of_the_files_in_force(drop_in, start_daemon, binary):
    def hash_of(*paths):
        return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()

    def reload(status):
        run("env", f"MAINPID={daemon.pid}", binary, "reload", status=status)
        return daemon.scrape()

    daemon = start_daemon({})
    assert daemon.scrape().value("pmu_exporter_config_info", sha256=hash_of(daemon.config_file))
    in_force = hash_of(daemon.config_file, drop_in("a.json", {"events": ["minor-faults"]}))
    assert reload(0).value("pmu_exporter_config_info", sha256=in_force)
    drop_in("b.json", {"evnets": []})
    assert reload(2).value("pmu_exporter_config_info", sha256=in_force)
