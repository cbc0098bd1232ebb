"""SIGHUP applies a new config."""

import concurrent.futures
import json
import os
import signal
import threading

import pytest

from harness import wait_until
from harness.daemon import with_free_port
from harness.process import write_file

SUCCESSFUL = "pmu_exporter_config_last_reload_successful"
TIMESTAMP = "pmu_exporter_config_last_reload_success_timestamp_seconds"
RELOADS = "pmu_exporter_config_reloads_total"
RUNNING = "pmu_event_running_seconds_total"

RATIO = {"name": "ratio", "expr": "{page-faults} / {cpu-clock}"}
FIRST = {"events": ["page-faults", "context-switches"], "metrics": [RATIO]}
SECOND = {"events": ["minor-faults", "page-faults"], "metrics": [RATIO, "instructions_per_cycle"]}


def counted(daemon, event):
    return daemon.scrape_until(lambda scrape: scrape.select("pmu_events_total", event=event))


def test_unchanged_totals_carry_on(counting, start_daemon):
    daemon = start_daemon(FIRST)
    before = daemon.next_round()
    at_once = daemon.reload(SECOND)
    after = counted(daemon, "minor-faults")

    for scrape in (at_once, after):
        assert scrape.total("pmu_events_total", event="page-faults") > 0
        assert scrape.total("pmu_derived_denominator_total", metric="custom_ratio") > 0
        assert not scrape.fallen_since(before)
        assert not scrape.select("pmu_event_status", event="context-switches")
    assert after.total(RUNNING, event="page-faults") > after.total(RUNNING, event="minor-faults")
    assert after.value(SUCCESSFUL) == 1 and after.value(TIMESTAMP) > before.value(TIMESTAMP)


def test_a_changed_definition_restarts_from_zero(counting, start_daemon):
    def config(event):
        return {
            "events": [{"name": "mine", "event": event}],
            "metrics": [{"name": "mine", "expr": "mine / {cpu-clock}"}],
        }

    # Billions of nanoseconds, and then a few migrations.
    daemon = start_daemon(config("task-clock"))
    before = counted(daemon, "mine")
    daemon.reload(config("cpu-migrations"))
    after = daemon.scrape_until(lambda scrape: scrape.metric_status("custom_mine") == "ok")

    for family, label in (
        ("pmu_events_total", {"event": "mine"}),
        ("pmu_derived_numerator_total", {"metric": "custom_mine"}),
    ):
        assert after.total(family, **label) < before.total(family, **label) / 100


@pytest.mark.parametrize(
    "bad, complaint",
    [
        ('{\n"events": [', "config.json:2"),
        ({"events": ["page-fualts"]}, "page-fualts"),
        (None, "No such file"),
    ],
    ids=["syntax", "event", "missing"],
)
def test_a_bad_config_leaves_the_old_one_running(counting, start_daemon, bad, complaint):
    daemon = start_daemon(FIRST)
    before = counted(daemon, "context-switches")
    daemon.config_file.unlink()
    failed = daemon.reload(bad)

    assert complaint in daemon.log
    assert failed.value(SUCCESSFUL) == 0 and failed.value(TIMESTAMP) == before.value(TIMESTAMP)
    assert failed.by("result", RELOADS) == {"success": 0, "failure": 1}
    switches = {"event": "context-switches"}
    daemon.scrape_until(lambda s: s.total(RUNNING, **switches) > failed.total(RUNNING, **switches))
    assert daemon.reload(SECOND).value(SUCCESSFUL) == 1


def test_a_key_that_needs_a_restart_says_so(start_daemon):
    daemon = start_daemon()
    daemon.reload({"listen": "127.0.0.2:0"})
    daemon.wait_for_log(r"listen.*restart|restart.*listen")
    assert daemon.get("/-/healthy")[0] == 200


def test_it_counts_and_serves_while_a_reload_waits_for_its_file(counting, start_daemon):
    daemon = start_daemon(FIRST)
    path = daemon.config_file
    path.unlink()
    os.mkfifo(path)
    with open(os.open(path, os.O_RDWR), "w") as pipe:
        daemon.send_signal(signal.SIGHUP)
        wait_until(lambda: str(path) in daemon.descriptors(), "the read")
        path.unlink()
        write_file(path, with_free_port(SECOND))
        daemon.send_signal(signal.SIGHUP)
        assert daemon.next_round().total(RELOADS) == 0
        json.dump(with_free_port(FIRST), pipe)
    assert counted(daemon, "minor-faults").by("result", RELOADS) == {"success": 2, "failure": 0}


def test_no_scrape_fails_and_no_total_falls(counting, start_daemon):
    daemon = start_daemon(FIRST)
    first = counted(daemon, "page-faults")
    done = threading.Event()

    def scrape_until_done():
        earlier, scrapes = first, 0
        while not done.is_set():
            scrape = daemon.scrape()
            for family in ("pmu_events_total", RUNNING):
                was, now = (s.total(family, event="page-faults") for s in (earlier, scrape))
                assert now >= was
            assert daemon.get("/-/ready")[0] == 200
            earlier, scrapes = scrape, scrapes + 1
        return scrapes

    with concurrent.futures.ThreadPoolExecutor() as pool:
        scraper = pool.submit(scrape_until_done)
        try:
            for config in [SECOND, FIRST] * 50:
                assert daemon.reload(config).value(SUCCESSFUL) == 1
        finally:
            done.set()
        assert scraper.result() > 0


# LeakSanitizer finds lost memory at the exit above. Memory that is hoarded shows only in the RSS.
def test_a_thousand_reloads_leak_nothing(counting, start_daemon, plain_binary):
    def reload_and_measure(times):
        for config in [SECOND, "{", {"events": ["nonsense"]}, FIRST] * (times // 4):
            daemon.reload(config)
        daemon.next_round()  # The groups open CPU by CPU, between scrapes.
        files = [target for target in daemon.descriptors() if not target.startswith("socket:")]
        return sorted(files), daemon.rss_bytes()

    daemon = start_daemon(FIRST, program=plain_binary)
    descriptors, rss_bytes = reload_and_measure(100)
    descriptors_after, rss_bytes_after = reload_and_measure(1000)
    assert descriptors_after == descriptors
    assert rss_bytes_after - rss_bytes < 512 * 1024
