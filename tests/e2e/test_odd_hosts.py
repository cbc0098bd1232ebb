"""Hosts that tell odd things, made of this host's kernel and other files in a mount namespace."""

import json
import platform

import pytest

from harness import host
from harness.exposition import Exposition
from harness.process import run

CPUINFO = "processor: 0\nvendor_id: AuthenticAMD\ncpu family: 25\nmodel: 1\nstepping: 1\n"


@pytest.fixture
def on_host_with(counting, binary, tmp_path):
    """on_host_with({"/proc/file": text, "/sys/folder": {name: text}}) gives an exporter()."""
    host.require_root()

    def write(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content + "\n")
        else:
            for name, text in content.items():
                write(path / name, text)

    def prepare(covers):
        for target, content in covers.items():
            write(tmp_path / target[1:], content)
        script = "".join(f'mount --bind "$0{target}" {target}; ' for target in covers) + 'exec "$@"'
        prefix = "unshare", "--mount", "sh", "-ec", script, tmp_path, binary
        return lambda *arguments, **options: run(*prefix, *arguments, **options)

    return prepare


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the made-up CPU is an x86")
def test_a_counter_that_stands_still_gives_no_ipc(on_host_with, config_file):
    # Software events stand in: the cycles are cpu-clock, and the instructions alignment-faults.
    pmu = {"type": str(host.SOFTWARE), "format/event": "config:0-7",
           "events/cpu-cycles": "event=0", "events/instructions": "event=7"}
    covers = {"/proc/cpuinfo": CPUINFO, "/sys/bus/event_source/devices": {"cpu": pmu}}
    exporter = on_host_with(covers)
    config = config_file({"metrics": ["instructions_per_cycle"], "events": []})
    scrape = Exposition(exporter("once", "--duration=1s", "--config.file", config).stdout)
    assert scrape.metric_status("instructions_per_cycle") == "implausible"
    assert not scrape.select("pmu_instructions_per_cycle")
    assert "stands still" in exporter("check", "--config.file", config, status=1).stdout


def test_a_cpu_in_no_node_is_counted(on_host_with):
    cpus = host.online_cpus()
    exporter = on_host_with({"/sys/devices/system/node": {"node1/cpulist": str(cpus[-1])}})
    flags = "-e", "cpu-clock", "--aggregate=cpu", "--duration=100ms", "--format=json", "--strict"
    (event,) = json.loads(exporter("once", *flags).stdout)["events"]
    assert sorted(it["cpu"] for it in event["values"] if it["value"] > 0) == cpus
