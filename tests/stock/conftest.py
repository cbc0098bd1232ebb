"""Boots each of Debian's own kernels once, in QEMU, with guest-init as its only script."""

import os
import pathlib
import platform
import re
import shutil
import subprocess
import time

import pytest

from harness import ROOT, host
from harness.exposition import Exposition
from harness.process import run, write_file

HERE = pathlib.Path(__file__).parent
KERNELS = {
    "5.10": "bullseye",
    "6.1": "bookworm",
    "6.12": "trixie",
    # Its cpu-clock timer deadlocks if it is stopped from its own handler.
    "6.16.12": "trixie-backports",
    "newest": "trixie-backports",
}
NO_LONGER_OFFERED = 3
# A guest that sends nothing for so long is frozen. The first is QEMU's CPU time, which a busy host
# does not stretch. The second is for a guest that halts instead of spinning.
SILENT_CPU_SECONDS, SILENT_SECONDS = 45, 600

PER_CPU = {
    "aggregate": "cpu",
    "window": "10m",
    "events": ["page-faults", "context-switches"],
    "metrics": [{"name": "minor_share", "expr": "{minor-faults} / {page-faults}"}],
}
CONFIGS = {
    "host": PER_CPU,
    "cgroups": {**PER_CPU, "cgroups": {}},
    "records": {**PER_CPU, "cgroups": {}},
    # In the core PMU of these two, event 1 is task-clock and event 2 is page-faults.
    "rotating": {
        **PER_CPU,
        "duty": 0.5,
        "metrics": [{"name": "clock", "expr": "{cpu/event=1/} / seconds"}],
    },
    "two-groups": {"events": ["page-faults", "cpu/event=2/"], "metrics": [], "cgroups": {}},
    **{
        f"once-{event}": {"events": [event], "metrics": [], "aggregate": "cpu"}
        for event in ("cpu-clock", "task-clock")
    },
}
# The guest's clock follows its instructions and skips idle time, so the host's load does not show.
QEMU = """
    qemu-system-x86_64 -accel tcg -icount shift=3,sleep=off -cpu Westmere -nodefaults -display none
    -no-reboot -smp 2,sockets=2 -m 512
    -object memory-backend-ram,id=m0,size=256M -numa node,memdev=m0,cpus=0
    -object memory-backend-ram,id=m1,size=256M -numa node,memdev=m1,cpus=1
    -serial file:console -serial file:results -initrd initrd
""".split()
COMMAND_LINE = (
    "console=ttyS0 loglevel=5 panic=-1 maxcpus=1 transparent_hugepage=never"
    " mitigations=off tsc=reliable no_timer_check cryptomgr.notests"  # These save time.
)


class Guest:
    """What guest-init saved."""

    def __init__(self, text):
        parts = re.split(r"^=== (\S+)\n", text, flags=re.M)
        self.files = dict(zip(parts[1::2], parts[2::2]))

    @property
    def version(self):
        return tuple(map(int, re.match(r"(\d+)\.(\d+)", self.files["release"]).groups()))

    def scrape(self, daemon, stage):
        return Exposition(self.files[f"{daemon}.{stage}"])


def copy_program(program, root, path):
    libraries = re.findall(r"/\S+", run("ldd", program, status=None).stdout)
    for source, target in [(program, path), *zip(libraries, libraries)]:
        (root / target[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / target[1:])


@pytest.fixture(scope="session")
def initrd(plain_binary, tmp_path_factory):
    host.require_program("qemu-system-x86_64", "busybox", "cpio", "apt-get")
    if platform.machine() != "x86_64":
        pytest.skip("the guests are x86-64, and run this host's programs")
    root = tmp_path_factory.mktemp("root")
    for folder in "proc", "sys", "dev", "run", "configs", "devices/cpu/format":
        (root / folder).mkdir(parents=True)
    copy_program(plain_binary, root, "/pmu_exporter")
    copy_program(shutil.which("busybox"), root, "/bin/busybox")
    shutil.copy(HERE / "guest-init", root / "init")
    for example in [ROOT / "conf/config.json", *ROOT.glob("conf/examples/*.json")]:
        shutil.copy(example, root / f"configs/example-{example.name}")
    for name, config in CONFIGS.items():
        write_file(root / f"configs/{name}.json", config)
    write_file(root / "devices/cpu/type", f"{host.SOFTWARE}\n")
    write_file(root / "devices/cpu/format/event", "config:0-7\n")
    archive = root.parent / "initrd"
    run("sh", "-c", 'find . | cpio -o -H newc --quiet >"$0"', archive, cwd=root)
    return archive


def cpu_seconds(pid):
    fields = pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def boot(image, folder):
    """Returns when the guest is off, or has been silent for too long."""
    results = folder / "results"
    results.touch()
    command = [*QEMU, "-kernel", image, "-append", COMMAND_LINE]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL) as qemu:
        try:
            size = None
            while qemu.poll() is None:
                if size != (size := results.stat().st_size):
                    cpu_limit = cpu_seconds(qemu.pid) + SILENT_CPU_SECONDS
                    deadline = time.monotonic() + SILENT_SECONDS
                if cpu_seconds(qemu.pid) > cpu_limit or time.monotonic() > deadline:
                    break
                time.sleep(0.2)
        finally:
            qemu.kill()
    return Guest(results.read_text(errors="replace"))


@pytest.fixture(
    scope="session",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in KERNELS],
)
def guest(request, initrd, tmp_path_factory):
    release = request.param
    fetched = run(HERE / "get-kernel", KERNELS[release], release, status=None, timeout=900)
    if fetched.returncode == NO_LONGER_OFFERED:
        pytest.skip(f"Linux {release} can no longer be had: {fetched.stderr.strip()}")
    assert fetched.returncode == 0, fetched.stderr

    folder = tmp_path_factory.mktemp(f"linux-{release}-")
    (folder / "initrd").symlink_to(initrd)
    guest = boot(fetched.stdout.strip(), folder)
    end = guest.files.get("end", f"froze or crashed after {list(guest.files)[-1:]}").strip()
    console = (folder / "console").read_text(errors="replace")[-4000:]
    assert end == "done", f"Linux {release}: {end}; see {folder}\n{console}"
    assert release == "newest" or re.match(rf"{re.escape(release)}\D", guest.files["release"])
    return guest
