"""A bad config gives exit status 2 with the file, the line and the remedy."""

import codecs
import json
import re

import pytest

from harness.exposition import Exposition

CPU = ("--cpu", "GenuineIntel-6-96")


def assert_refused(result, place, *parts):
    assert result.returncode == 2 and result.stdout == "", result
    [message] = result.stderr.splitlines()
    assert f"{place}: " in message
    assert "; " in message, "there is no remedy"
    assert [part for part in parts if part not in message] == [], message


@pytest.mark.parametrize("command", ["serve", "once", "check", "events", "metrics"])
def test_every_command_refuses_a_bad_config(exporter, config_file, command):
    path = config_file('{\n"listen": "127.0.0.1:0",\n"metrcs": []}')
    result = exporter(command, "--config.file", path, status=None)
    assert_refused(result, f"{path}:3", "'metrcs'", "did you mean 'metrics'?")


@pytest.mark.parametrize(
    "line, parts",
    [
        ('"duty": 1 "window": "1s"', ["expected ','"]),
        ('"duty": 1, "duty": 1', ["repeated"]),
        ('"slice": 100', ['"100ms"']),
        ('"cpus": "3-1"', ["write 1-3"]),
        ('"cpus": "0-"', ["0-3,8"]),
        ('"cpus": ""', ["is empty"]),
        ('"events": ["page-faults", "page-faults"]', ["same series"]),
        ('"events": ["page-fualts"]', ["did you mean", "'page-faults'"]),
        ('"events": ["BUS_LOCK.SELF_LOKS"]', ["did you mean", "'BUS_LOCK.SELF_LOCKS'"]),
        ('"metrics": ["dram_reed_ratio"]', ["did you mean", "'dram_read_ratio'"]),
        ('"metrics": [{"name": "m", "expr": "cycles / (1"}]', ["column 12", "add ')'"]),
        ('"metrics": [{"name": "m", "expr": "cylces / seconds"}]', ["'cycles'"]),
        ('"metrics": [{"name": "m", "expr": "page-faults / seconds"}]', ["braces"]),
        (
            '"events": [{"event": "cycles", "cpu_id": "GenuineIntel-.*"},'
            ' {"event": "cycles", "cpu_id": ".*-6-96"}]',
            ["'cycles'"],
        ),
        ('"events": ["\\u001b[2J\\nforged"]', ["\\x1b[2J\\nforged"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_fault_has_line_and_remedy(exporter, config_file, line, parts):
    path = config_file(f"// One\r\n{{ /* two\r\nthree */\r\n{line}\r\n}}")
    assert_refused(exporter("check", "--config.file", path, *CPU, status=None), f"{path}:4", *parts)


@pytest.mark.parametrize(
    "content, cause",
    [
        pytest.param(b"", "write {}", id="empty"),
        pytest.param(b"// {}\n", "only comments", id="only comments"),
        pytest.param("{}".encode("utf-16"), "must be UTF-8 JSON", id="UTF-16"),
        pytest.param(b'{"events": ["caf\xe9"]}', "not valid UTF-8", id="Latin-1"),
        pytest.param(b"metrics:\n  - dram_read_ratio\n", "not a JSON value", id="YAML"),
        pytest.param(b"\x7fELF\x02\x01\x01\0", "expected a value", id="binary"),
        pytest.param(b"[" * 500_000, "limit of 64 levels", id="deep"),
    ],
)
def test_what_is_no_config_is_named(exporter, config_file, content, cause):
    path = config_file(content)
    assert_refused(exporter("check", "--config.file", path, status=None), f"{path}:1", cause)


def test_what_cannot_be_read_is_named(exporter, tmp_path):
    with open(tmp_path / "huge.json", "wb") as huge:
        huge.truncate(1 << 32)
    for path, remedy in [
        (tmp_path / "missing.json", "check the path"),
        (tmp_path, "name a file"),
        (tmp_path / "huge.json", "limit of 1 MiB"),
        ("/dev/zero", "limit of 1 MiB"),
    ]:
        assert_refused(exporter("check", "--config.file", path, status=None), path, remedy)


def test_selecting_no_cpu_of_this_host_is_refused(exporter, config_file):
    path = config_file('{\n"cpus": "8190-8191"}')
    assert_refused(exporter("once", "--config.file", path, status=None), f"{path}:2", "CPU")


def test_a_config_as_people_save_it_gives_the_same_plan(exporter, config_file):
    clean = {"cpus": "0-1", "events": [{"name": "locks", "event": "BUS_LOCK.SELF_LOCKS"}]}
    saved = json.dumps(clean, indent="\t").replace("0-1", "0, 1").replace("\n\t]", ", // é\n\t],")
    saved = codecs.BOM_UTF8 + saved.replace("\n", "\r\n").encode()

    def plan(content):
        report = exporter("check", "--config.file", config_file(content), *CPU).stdout
        return re.sub("SHA256: .*", "", report)  # That is the hash of the bytes.

    assert "locks" in plan(clean)
    assert plan(saved) == plan(clean)
    assert plan(saved.lower()).lower() == plan(clean).lower()


def test_odd_text_in_names_and_help_stays_text(exporter, config_file, counting):
    odd = 'a "b" \\n \n} é <i>'
    config = {
        "events": [{"name": odd, "event": "page-faults"}],
        "metrics": [{"name": "odd", "expr": "{page-faults} / seconds", "help": odd}],
        "cpus": "0-4095",
    }
    output = exporter("once", "--config.file", config_file(config), "--duration", "10ms").stdout
    exposition = Exposition(output)
    assert exposition.select("pmu_event_status", event=odd)
    assert odd in exposition.help["pmu_custom_odd"]
