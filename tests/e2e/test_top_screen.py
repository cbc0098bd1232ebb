"""pmu_top on a terminal, driven by its keys."""

import contextlib
import re

import pytest

from harness import host, wait_until
from harness.status import metric, workload
from harness.terminal import Terminal

COLOUR = r"\x1b\[(\d+;)*[34][0-8](;\d+)*m"


@pytest.fixture
def start_top(top_binary, status_server, tmp_path):
    """Afterwards, it must quit cleanly and give the terminal back."""
    host.require_program("tmux")
    with contextlib.ExitStack() as stack:

        def start(url=status_server.url, last_key="C-c", status=0, **options):
            command = [top_binary, "--url", url, "--interval=100ms"]
            terminal = Terminal(tmp_path / "tmux", command, **options)
            stack.callback(terminal.close)
            stack.callback(lambda: terminal.press(last_key).wait_for(rf"^exit {status}\necho$"))
            return terminal

        yield start


def names(screen):
    return re.findall(r"^[> ] (\S+) +\d", screen.partition("WORKLOAD")[2], re.M)


def test_80_by_24_holds_the_whole_story(start_top):
    screen = start_top(last_key="q").wait_for("^> search .* memory_elsewhere$")
    assert re.search(r"^Node 0  █+▒+·+ 78\.0 % ±4", screen, re.M)
    for part in "db-17", "window 30 s", "backend 60.0 %", "11 GB/s", "Stop it", "PID 1 0", "? help":
        assert part in screen
    assert names(screen) == ["search", "api", "batch", "(other)", "cron"] and "…" not in screen


def test_sorting_and_filtering(start_top):
    top = start_top()
    top.wait_for("search")
    assert names(top.press("s").wait_for(r"\*SHARE"))[:3] == ["search", "batch", "api"]
    assert names(top.press("r").wait_for(r"\^SHARE"))[:2] == ["cron", "api"]
    assert names(top.press("S", "S").wait_for("by name"))[1:3] == ["api", "batch"]
    assert names(top.press("/", "CHq").wait_for("No workload matches")) == []
    assert names(top.press("BSpace", "Enter").wait_for('with "CH"')) == ["batch", "search"]
    assert len(names(top.press("Escape").wait_for("1/5"))) == 5


def test_the_pages(start_top):
    top = start_top()
    top.wait_for("search")
    detail = top.press("Enter").wait_for("^Cgroup +/system.slice/search.service")
    assert re.search(r"^node 0 +4\.00 █+ +0 B ·+ +40\.0 GiB", detail, re.M)
    top.press("Left", "End", "Up", "Enter").wait_for(r"90\.0 % .* not_selected +/user\.slice")
    top.press("2").wait_for(r"^instructions_per_cycle +0\.5 ±0\.008 +1\.5")
    top.press("Tab").wait_for(r"Remedy: Stop it(.|\n)*One CPU is left out")
    assert "more below" not in top.press("?").wait_for("^COST +The estimated")
    top.press("Escape").wait_for(r"^> \(other\)")


def test_the_cursor_follows_its_workload_until_that_is_gone(start_top, status_server):
    top = start_top()
    top.wait_for("search")
    top.press("Down").wait_for("^> api")
    workloads = status_server.document["workloads"]
    workloads.insert(0, workload("new", reads=1e12))
    top.wait_for(r"^  new .*\n  search .*\n> api")
    top.press("Enter").wait_for("^api  local")
    del workloads[2]
    top.wait_for("no longer listed: /system.slice/api.service")


def test_space_freezes_the_numbers(start_top, status_server):
    top = start_top()
    top.wait_for("db-17")
    top.press("Space").wait_for("FROZEN")
    status_server.document["host"] = "renamed"
    assert "db-17" in top.wait_for(r"FROZEN.*age ([2-9]|\d\d+) s")
    top.press("Space").wait_for("renamed")


def test_a_large_host_fits_any_window(start_top, status_server):
    document = status_server.document
    shares = [0.9 if node == 13 else 0.01 for node in range(16)]
    document["metrics"][0] = metric("remote_dram_read_ratio", shares, 0.01)
    document["metrics"] += [metric(f"vendor_m{i}", [i, i]) for i in range(100)]
    document["problems"] *= 9
    document["workloads"] = [
        workload(f"日本-{'long-' * 20}{i}", reads=1e9 - i) for i in range(1000)
    ]
    top = start_top()
    screen = top.wait_for(r"^> 日本-.*….*-0 .* local$")
    assert re.search(r"^Node 13 .* 90\.0 %", screen, re.M)
    assert "more nodes have no higher share" in screen and "9 problems (key 3)" in screen
    top.press("End", "Up").wait_for(r"^> .*-999 .*(.|\n)*^1000/1001")
    assert top.resize(200, 60).wait_for("Node 15(.|\n)*PAGES ON").count("\nNode ") == 16
    top.resize(40, 8).wait_for(r"^> .*-999 .*local$")
    top.resize(20, 4).wait_for("too\\s+small")
    top.resize(80, 24).wait_for(r"^> .*-999 .*(.|\n)*^1000/1001")
    top.press("2").wait_for(r"^\d+ more below")
    top.press("End").wait_for(r"^vendor_m99 +99 +99(.|\n)*^page-faults")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color(start_top, no_color):
    top = start_top(env={"NO_COLOR": no_color})
    top.wait_for("^> search")
    assert bool(re.search(COLOUR, top.screen("-e"))) == (not no_color)


def test_a_plain_terminal_gets_ascii(start_top):
    screen = start_top(env={"LC_ALL": "C", "TERM": "vt100"}).wait_for("^> search")
    assert screen.isascii() and re.search(r"^Node 0  #+~+\.+ 78\.0 % \+-4", screen, re.M)


@pytest.mark.parametrize("name", ["dumb", "no-such"])
def test_a_terminal_that_cannot_be_drawn_on(start_top, name):
    start_top(env={"TERM": name}, last_key="", status=1, width=200).wait_for("or use --once")


def test_keys_work_while_the_daemon_hangs(start_top, status_server):
    status_server.may_answer.clear()
    top = start_top(last_key="q")
    wait_until(lambda: status_server.paths, "the request")
    top.press("?").wait_for("^KEY")


def test_it_waits_for_a_daemon_and_outlasts_its_restart(counting, start_top, start_daemon):
    first = start_daemon()
    first.stop()
    config = {"listen": f"127.0.0.1:{first.port}", "metrics": []}
    top = start_top(first.url)
    top.wait_for("cannot connect(.|\n)*Trying again")

    daemon = start_daemon(config)
    daemon.next_round()
    top.wait_for("^page-faults +ok")
    daemon.stop()
    assert "page-faults" in top.wait_for("STALE(.|\n)*from the last answer")
    start_daemon(config)
    assert "cannot connect" not in top.wait_for("RESTARTED")
