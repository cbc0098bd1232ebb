"""The command `verify` on this host. tests/lab runs it on machines with counters and faults."""

import json
import pathlib
import platform
import socket

import pytest

from harness import host

without_pmu = pytest.mark.skipif(host.has_pmu(), reason="this host has a PMU")


@without_pmu
def test_without_a_pmu_every_check_is_skipped_with_its_reason(exporter):
    checks = json.loads(exporter("verify", "--format", "json", status=1).stdout)["checks"]
    names = [check["name"] for check in checks]
    assert "other_socket_chase/remote_dram_read_ratio" in names and len(set(names)) == len(names)
    for check in checks:
        assert (check["result"], check["measured"]) == ("skipped", None)
        assert check["minimum"] <= check["expected"] <= check["maximum"]
        of_sockets = "memory_bandwidth", "dram_latency", "socket_link", "energy"
        lacking = "kernel has no events" if check["metric"].startswith(of_sockets) else "PMU"
        assert lacking in check["reason"] or "cannot measure" in check["reason"]


@without_pmu
def test_the_table_says_first_what_it_needs_and_last_that_nothing_was_verified(exporter):
    lines = exporter("verify", status=1).stdout.splitlines()
    assert "64 MiB of free memory" in lines[2]
    assert sum("no PMU" in line for line in lines) == 1
    n_skipped = sum(line.startswith("  skipped") for line in lines)
    assert lines[-1] == f"0 passed, 0 failed, {n_skipped} skipped. Nothing was verified."


def test_on_a_real_pmu_nothing_fails(exporter):
    host.require_pmu()
    print(exporter("verify").stdout)


def test_the_json_names_the_platform_and_not_the_host(exporter):
    result = exporter("verify", "--format", "json", status=None)
    assert "64 MiB of free memory" in result.stderr
    report = json.loads(result.stdout)
    assert report["kernel"] == platform.release()
    cpuinfo = pathlib.Path("/proc/cpuinfo").read_text().splitlines()
    microcodes = [line.split()[-1] for line in cpuinfo if line.startswith("microcode")]
    assert report["microcode"] == (microcodes or [None])[0]
    of_the_cpu = {"cpu_id", "model_name", "microarchitecture", "title", "checked", "microcode"}
    assert set(report) == of_the_cpu | {"kernel", "version", "checks"}
    assert json.dumps(socket.gethostname()) not in result.stdout


def test_it_takes_no_other_cpu(exporter):
    assert "--cpu" in exporter("verify", "--cpu", "GenuineIntel-6-55-4", status=2).stderr
