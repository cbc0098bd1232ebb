"""The once command."""

import json
import os
import pty
import re
import resource
import signal
import stat
import sys
import termios

import pytest

from harness import host, wait_until
from harness.exposition import Exposition
from harness.process import Server, run

CONFIG = {
    "aggregate": "host",
    "events": ["page-faults"],
    "metrics": [{"name": "busy_cpus", "expr": "{cpu-clock} / seconds / 1000000000"}],
}


@pytest.fixture
def once(counting, exporter, config_file):
    config = config_file(CONFIG)
    return lambda *flags, **options: exporter("once", "--config.file", config, *flags, **options)


def test_prints_one_exposition_over_the_whole_run(once):
    scrape = Exposition(once("--duration", "1500ms").stdout)
    cpus = len(host.online_cpus())
    assert scrape.event_status("page-faults") == "ok"
    assert scrape.value("pmu_event_running_seconds_total", event="page-faults") >= 1.4 * cpus
    # Each CPU's clock runs for as long as the run does.
    assert scrape.value("pmu_custom_busy_cpus") == pytest.approx(cpus, rel=0.1)


def test_a_formula_can_divide_by_the_number_of_cpus(once):
    flags = "-M", "mean={cpu-clock} / seconds / 1e9 / #num_cpus", "--duration", "300ms"
    assert Exposition(once(*flags).stdout).value("pmu_custom_mean") == pytest.approx(1, rel=0.1)


def test_a_dash_is_standard_output(once):
    assert "pmu_event_status" in once("--duration", "100ms", "--output", "-").stdout


def test_output_is_a_textfile_of_gauges_that_replaces_the_old_one(once, tmp_path):
    host.require_program("promtool")
    output = tmp_path / "textfiles/pmu.prom"
    output.parent.mkdir()
    output.write_text("old\n")
    with output.open() as reader:
        assert once("--duration=100ms", "--output", output, umask=0o022).stdout == ""
        assert reader.read() == "old\n"

    assert list(output.parent.iterdir()) == [output]
    assert output.stat().st_mode & stat.S_IROTH
    scrape = Exposition(output.read_text())
    assert scrape.value("pmu_custom_busy_cpus") > 0
    assert set(scrape.types.values()) == {"gauge"}
    assert not [name for name in scrape.names if name.startswith("process_")]
    run("promtool", "check", "metrics", input=scrape.text)


def test_output_in_a_missing_folder_fails_and_names_it(once, tmp_path):
    output = tmp_path / "missing/pmu.prom"
    result = once("--duration=100ms", "--output", output, status=None)
    assert result.returncode in (1, 2) and str(output.parent) in result.stderr


def test_output_to_a_link_is_refused_and_changes_nothing(once, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old\n")
    link.symlink_to(target)
    assert "link" in once("--output", link, status=1).stderr
    assert link.is_symlink() and target.read_text() == "old\n"


@pytest.fixture
def ask(counting, exporter):
    """Runs it with flags alone, and returns its JSON."""
    return lambda *flags, **options: json.loads(
        exporter("once", "--format=json", "--aggregate=host", *flags, **options).stdout
    )


def value_of(answer, name):
    (entry,) = [it for it in answer["events"] + answer["metrics"] if it["name"] == name]
    return entry["values"][0]["value"]


def test_flags_replace_both_lists_of_the_config(once):
    terms = "software/config=2,config1=0/"
    flags = ["-e", f"cpu-clock,{terms}", "-ecpu-clock", "--event=minor-faults", "--aggregate=cpu"]
    answer = json.loads(once("--duration=50ms", "--format=json", *flags).stdout)
    assert [event["name"] for event in answer["events"]] == ["cpu-clock", terms, "minor-faults"]
    assert answer["metrics"] == []
    assert {value["cpu"] for value in answer["events"][0]["values"]} == set(host.online_cpus())


def test_counts_what_a_command_does_and_ends_with_it(ask):
    touch = "import mmap; m = mmap.mmap(-1, 4096 * 20000); m[::4096] = bytes(20000)"
    answer = ask("-e", "page-faults", "-M", "cpus=max({cpu-clock}, 0) / seconds / 1e9",
                 "--", sys.executable, "-c", touch)
    assert value_of(answer, "page-faults") >= 20000
    assert value_of(answer, "custom_cpus") == pytest.approx(len(host.online_cpus()), rel=0.5)


def test_the_duration_ends_the_counting_but_not_the_command(ask, tmp_path):
    answer = ask("-e", "cs", "--duration=50ms", "--", "sh", "-c", "sleep 2; touch x", cwd=tmp_path)
    assert answer["seconds"] < 2 and (tmp_path / "x").exists()


@pytest.mark.parametrize(
    "command, status",
    [(["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill $$"], 143),
     (["/missing"], 127), (["/"], 126)],
)
def test_the_status_is_the_commands(once, command, status):
    result = once("--", *command, status=status)
    assert ("cannot run" in result.stderr) == (status in (126, 127)) == (result.stdout == "")


def test_a_command_inherits_nothing_of_ours(once, tmp_path):
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (99, 999))

    signals = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    for command in signals, ["sh", "-c", "ulimit -n; ls /proc/self/fd"]:
        result = once("--output", tmp_path / "out", "--", *command, preexec_fn=lower_limit)
        assert result.stdout == run(*command, preexec_fn=lower_limit).stdout


def test_the_table_gives_each_value_or_says_why_not(exporter, config_file, counting):
    config = {**CONFIG, "events": ["cpu-clock", {"event": "no\x1bsuch", "optional": True}]}
    flags = ["once", "--config.file", config_file(config), "--duration=200ms", "--format=table"]
    table = exporter(*flags).stdout
    assert re.search(r"^custom_busy_cpus +host +[\d.]+ +\S+ +[\d.]+%$", table, re.M), table
    assert re.search(r"^cpu-clock +host +\d{9,} +\d{9,} +[\d.]+%", table, re.M), table
    assert re.search(r"^no\\x1bsuch +host +- +- +- +unsupported$", table, re.M), table

    strict = exporter(*flags, "--strict", status=1)
    assert "cpu-clock" in strict.stdout and r"'no\x1bsuch' has the status unsup" in strict.stderr
    exporter(*flags, "--strict", "-e", "cpu-clock")


@pytest.fixture
def start_once(counting, binary, tmp_path):
    """Returns once it is counting."""
    runs = []

    def has_events(pid):
        return "perf_event" in run("ls", "-l", f"/proc/{pid}/fd", status=None).stdout

    def start(*flags):
        runs.append(Server([binary, "once", "-e", "cs", *flags], tmp_path / "log"))
        wait_until(lambda: has_events(runs[-1].pid))
        return runs[-1]

    yield start
    for it in runs:
        it.process.kill()


def test_the_daemons_signals_pass_and_an_interrupt_prints_what_was_counted(start_once):
    once = start_once("--duration=1h")
    for number in signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2:
        once.send_signal(number)
    once.stop(signal.SIGINT, status=130)
    assert "pmu_event_status{" in once.log


def test_a_request_to_stop_goes_to_the_command(start_once):
    once = start_once("--", "sh", "-c", "trap 'exit 9' TERM; echo up; while sleep .1; do :; done")
    once.wait_for_log("up")
    once.stop(signal.SIGTERM, status=9)
    assert Exposition(once.log.removeprefix("up\n")).event_status("cs") == "ok"


def test_a_long_run_shows_its_progress_within_the_terminal_and_clears_it(once):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 40))
    result = once("--duration=2s", stderr=theirs)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"\rCounting \[ +\] 0 s of 2 s.*\r +\r$", shown), shown
    assert max(map(len, shown.split("\r"))) < 40
    assert "Counting" not in result.stdout
