"""What the program does differently in a container. tests/kubernetes has real pods."""

import json
import re
import shutil
import signal

import pytest

from harness import host, wait_until
from harness.process import run

POD = {"KUBERNETES_SERVICE_HOST": "10.96.0.1", "NODE_NAME": "node-7"}
HOST_WORDS = re.compile(r"systemd|systemctl|\bunit\b|\bboot\b|Limit[A-Z]|ulimit|as root")


def status(daemon):
    return json.loads(daemon.get("/api/v1/status")[2])


def remedies(daemon):
    return " ".join(problem["remedy"] or "" for problem in status(daemon)["problems"])


@pytest.mark.parametrize("granted, expected", [("+sys_admin", "ok"), ("+chown", "denied")])
def test_a_granted_capability_of_the_file_is_raised(plain_binary, public_path, granted, expected):
    host.require_root()
    host.require_program("setcap")
    if host.paranoid_level() <= 0:
        pytest.skip("anybody may count here")
    program = shutil.copy(plain_binary, public_path)
    run("setcap", "cap_perfmon,cap_bpf,cap_sys_admin=p", program)
    prefix = *host.AS_NOBODY, f"--bounding-set=-all,{granted}"
    result = run(*prefix, program, "once", "-e", "cs", "--duration=10ms", status=None, env=POD)
    assert f'status="{expected}"' in result.stdout
    assert ("pod's spec" in result.stderr) == (expected == "denied")
    assert not HOST_WORDS.search(result.stderr)


@pytest.mark.parametrize("variables", [POD, {"container": "oci"}])
def test_a_pause_and_a_failed_reload_have_remedies_for_a_pod(start_daemon, variables):
    daemon = start_daemon(env=variables)
    daemon.reload("{")
    daemon.send_signal(signal.SIGUSR1)
    wait_until(lambda: "delete the pod" in remedies(daemon), "the pause")
    assert "ConfigMap" in remedies(daemon) and not HOST_WORDS.search(remedies(daemon))


def test_a_lack_of_descriptors_names_the_runtime(start_daemon, counting):
    events = [{"name": f"e{i}", "event": f"software/config=2,config1={i}/"} for i in range(40)]
    daemon = start_daemon({"events": events}, prefix=("prlimit", "--nofile=48"), env=POD)
    wait_until(lambda: "container runtime" in remedies(daemon), "the remedy")
    assert not HOST_WORDS.search(daemon.log)


def test_the_status_names_the_node_and_not_the_pod(start_daemon):
    assert b"node-7" in start_daemon(env=POD).get("/")[2]
    assert b"node-7" not in start_daemon(env={"NODE_NAME": "node-7"}).get("/")[2]
