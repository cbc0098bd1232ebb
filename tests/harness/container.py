"""A minimal Debian that boots systemd under systemd-nspawn, and forgets all when it stops.

It has its own network, and sees the host's sysctls read-only.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import pathlib
import shutil
import signal
import subprocess
import tempfile
import uuid

import pytest

from harness import CACHE, PATIENCE_SECONDS, ROOT, wait_until
from harness.exposition import Exposition
from harness.process import Server, run

SERVICE = "pmu_exporter.service"
CONFIG = "/etc/pmu_exporter/config.json"
URL = "http://127.0.0.1:10422"

PACKAGES = (
    "systemd,dbus,curl,openssl,libbpf1,libmicrohttpd12,libcjson1,libdeflate0,libnuma1,libncursesw6"
)
# These would reach for the host's kernel or network, or only slow the boot.
MASKED = [
    *(f"systemd-{name}.service" for name in ("sysctl", "binfmt", "modules-load", "pstore")),
    *("systemd-logind.service", "console-getty.service", "timers.target", "e2scrub_reap.service"),
]


def debian_root(suite="bookworm", packages=PACKAGES):
    """The folder of a system with these packages, which the first call installs."""
    key = hashlib.sha256(repr((packages, MASKED)).encode()).hexdigest()[:16]
    root = CACHE / f"pmu_exporter/root-{suite}-{key}"
    root.parent.mkdir(parents=True, exist_ok=True)
    with open(root.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            draft = root.with_suffix(".new")
            shutil.rmtree(draft, ignore_errors=True)
            # Its own namespace keeps mmdebstrap's mounts off the host, however it ends.
            subprocess.run(
                ["unshare", "--mount", "mmdebstrap", "--variant=apt", f"--include={packages}"]
                + ["--dpkgopt=force-unsafe-io", suite, draft, mirror_with(suite)],
                stdin=subprocess.DEVNULL,
                check=True,
            )
            run("systemctl", f"--root={draft}", "mask", *MASKED)
            (draft / "etc/apt/sources.list").write_text("")  # It will have no network.
            draft.rename(root)
    return root


def mirror_with(suite):
    """The mirror that apt uses. Skips the test if it answers, but no longer has the suite."""
    script = 'source "$0"; use_debian_suite "$1" "$(dpkg --print-architecture)" || exit 3'
    with tempfile.TemporaryDirectory() as folder:
        command = ("bash", "-c", script, ROOT / "scripts/lib.sh", suite)
        result = run(*command, cwd=folder, status=None, timeout=600)
        if result.returncode == 3:
            pytest.skip(f"the mirror no longer has {suite}")
        assert result.returncode == 0, result.stderr
        return pathlib.Path(folder, "sources.list").read_text().split()[-3]


def own_cgroups():
    """This process's folder in each hierarchy that systemd uses."""
    lines = pathlib.Path("/proc/self/cgroup").read_text().splitlines()
    paths = dict(line.split(":", 2)[1:] for line in lines)
    if os.path.exists("/sys/fs/cgroup/cgroup.procs"):
        return [pathlib.Path("/sys/fs/cgroup" + paths[""])]
    return [
        pathlib.Path(f"/sys/fs/cgroup/{mount}{paths[name]}")
        for mount, name in (("unified", ""), ("systemd", "name=systemd"))
    ]


class Container:
    def __init__(self, folder, binds=(), root=None):
        """Binds are folders of the host, which appear read-only under the same path."""
        name = f"pmu-test-{uuid.uuid4().hex[:8]}"
        root = root or debian_root()
        self.cgroups = [parent / name for parent in own_cgroups()]
        self.init_pid = None
        for cgroup in self.cgroups:
            cgroup.mkdir()
        self.nspawn = Server(
            [
                *("setpriv", "--pdeathsig=TERM", "systemd-nspawn", f"--machine={name}"),
                *(f"--directory={root}", "--volatile=overlay", "--private-network"),
                *("--register=no", "--keep-unit", "--link-journal=no", "--console=pipe"),
                *("--resolv-conf=off", "--timezone=off", "--boot"),
                *("--capability=CAP_PERFMON,CAP_BPF", "--system-call-filter=perf_event_open bpf"),
                *(f"--bind-ro={path}" for path in binds),
            ],
            folder / f"{name}.log",
            env={"SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1", "SYSTEMD_NSPAWN_LOCK": "0"},
            preexec_fn=self._enter_cgroups,
        )

    def _enter_cgroups(self):
        for cgroup in self.cgroups:
            (cgroup / "cgroup.procs").write_text("0")

    def _find_init(self):
        assert self.nspawn.process.poll() is None, self.nspawn.log
        for procs in self.cgroups[0].glob("**/init.scope/cgroup.procs"):
            for pid in procs.read_text().split():
                with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                    status = pathlib.Path(f"/proc/{pid}/status").read_text()
                    if f"\nPPid:\t{self.nspawn.pid}\n" in status:
                        return int(pid)
        return None

    def wait_until_booted(self):
        self.init_pid = wait_until(self._find_init, "the container's init")
        wait_until(
            lambda: self.run("systemctl is-system-running", status=None).strip()
            in ("running", "degraded"),
            "the container to boot",
        )

    def stop(self):
        if self.init_pid:
            os.kill(self.init_pid, signal.SIGKILL)
        else:
            self.nspawn.process.terminate()
        self.nspawn.process.wait(PATIENCE_SECONDS)
        for cgroup in self.cgroups:
            for folder, _, _ in os.walk(cgroup, topdown=False):
                os.rmdir(folder)

    def run(self, script, **options):
        """Runs bash in the container. Returns its output, with its errors."""
        return run(
            *("nsenter", "--all", f"--target={self.init_pid}", "env", "-i"),
            *("PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG=C.UTF-8"),
            *("bash", "-euo", "pipefail", "-c", script),
            stderr=subprocess.STDOUT,
            **options,
        ).stdout

    def write(self, path, content):
        text = content if isinstance(content, str) else json.dumps(content)
        self.run(f"mkdir -p {os.path.dirname(path)}; cat >{path}", input=text)

    def add_drop_in(self, settings):
        self.write(f"/etc/systemd/system/{SERVICE}.d/test.conf", f"[Service]\n{settings}\n")
        self.run("systemctl daemon-reload")

    def show(self, name):
        """One property of the service."""
        return self.run(f"systemctl show --value --property={name} {SERVICE}").strip()

    def wait_for(self, name, value):
        wait_until(lambda: self.show(name) == value, f"{name}={value}")

    def capabilities(self):
        """The numbers of the capabilities that the running service has."""
        line = self.run(f"grep CapEff /proc/{self.show('MainPID')}/status")
        return {bit for bit in range(64) if int(line.split()[1], 16) >> bit & 1}

    def priority_of(self, text):
        """Waits for a message of the daemon that holds the text, and returns its priority."""

        def entries():
            lines = self.run("journalctl --identifier=pmu_exporter --output=json").splitlines()
            return [entry for entry in map(json.loads, lines) if text in entry["MESSAGE"]]

        return int(wait_until(entries, f"{text!r} in the journal")[0]["PRIORITY"])

    def scrape(self, url=URL, curl_flags=""):
        return Exposition(self.run(f"curl -fsS {curl_flags} {url}/metrics"))

    def scrape_until(self, condition, **options):
        def attempt():
            scrape = self.scrape(**options)
            return condition(scrape) and scrape

        return wait_until(attempt, "a scrape that meets the condition", interval=0.1)

    def wait_for_counts(self, **options):
        return self.scrape_until(
            lambda scrape: scrape.by("event", "pmu_events_total").get("page-faults"), **options
        )
