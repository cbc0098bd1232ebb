"""What this host allows. Each require_ function skips the test that calls it if need be."""

import ctypes
import errno
import os
import pathlib
import platform
import re
import shutil
import struct
import tempfile

import pytest

CAP_SYS_ADMIN, CAP_PERFMON, CAP_BPF = 21, 38, 39
# From linux/perf_event.h.
SOFTWARE, PAGE_FAULTS, CONTEXT_SWITCHES = 1, 2, 3
PID_IS_CGROUP, SAMPLE_READ, FORMAT_GROUP = 4, 16, 8
# From linux/bpf.h.
BPF_PROG_LOAD, BPF_PROG_GET_FD_BY_ID, BPF_MAP_GET_FD_BY_ID, BPF_RAW_TRACEPOINT = 5, 13, 14, 17

# A prefix for a command, which then runs as nobody and with no capability. It takes root.
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--inh-caps=-all")


def has_capability(number):
    status = pathlib.Path("/proc/self/status").read_text()
    return bool(int(re.search(r"CapEff:\s*(\w+)", status)[1], 16) >> number & 1)


def paranoid_level():
    return int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def may_count():
    level = paranoid_level()
    return level <= 0 or has_capability(CAP_SYS_ADMIN) or level <= 2 and has_capability(CAP_PERFMON)


def has_pmu():
    devices = pathlib.Path("/sys/bus/event_source/devices")
    return any(re.match(r"cpu($|_)|armv\d", device.name) for device in devices.iterdir())


def online_cpus():
    cpus = []
    for part in pathlib.Path("/sys/devices/system/cpu/online").read_text().split(","):
        first, _, last = part.partition("-")
        cpus += range(int(first), int(last or first) + 1)
    return cpus


def require_counting():
    if not may_count():
        pytest.skip("counting on every CPU needs CAP_PERFMON or root")


def require_root():
    if os.geteuid() != 0 or not has_capability(CAP_SYS_ADMIN):
        pytest.skip("needs root with CAP_SYS_ADMIN")


def require_pmu():
    require_counting()
    if not has_pmu():
        pytest.skip("this host has no PMU")


def open_event(kind, config, cpu, pid=-1, flags=0, leader=-1, period=0):
    """The descriptor of a perf event that counts from now on. Samples hold the group's counts."""
    libc = ctypes.CDLL(None, use_errno=True)
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    sampling = (period, SAMPLE_READ, FORMAT_GROUP) if period else (0, 0, 0)
    attr = ctypes.create_string_buffer(struct.pack("II4Q24x", kind, 64, config, *sampling))
    descriptor = libc.syscall(number, attr, pid, cpu, leader, ctypes.c_ulong(flags))
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def require_counting_per_cgroup():
    """Returns a cgroup2 mount, having asked the kernel to count in a new cgroup of it."""
    require_counting()
    require_root()
    mounts = [line.split() for line in pathlib.Path("/proc/self/mounts").read_text().splitlines()]
    paths = [path for _, path, kind, *_ in mounts if kind == "cgroup2" and os.access(path, os.W_OK)]
    if not paths:
        pytest.skip("needs a writable cgroup2 mount")
    folder = tempfile.mkdtemp(prefix="pmu-probe-", dir=paths[0])
    cgroup = os.open(folder, os.O_RDONLY)
    try:
        os.close(open_event(SOFTWARE, CONTEXT_SWITCHES, online_cpus()[0], cgroup, PID_IS_CGROUP))
    except OSError as error:
        # A cgroup may lack the perf_event controller.
        if error.errno not in (errno.ENOENT, errno.EBADF, errno.EINVAL):
            raise
        pytest.skip(f"this kernel cannot count in a cgroup: {error.strerror}")
    finally:
        os.close(cgroup)
        os.rmdir(folder)
    return pathlib.Path(paths[0])


def bpf(command, fields):
    """The descriptor that a bpf call returns."""
    libc = ctypes.CDLL(None, use_errno=True)
    number = {"x86_64": 321, "aarch64": 280}[platform.machine()]
    descriptor = libc.syscall(number, command, fields, len(fields))
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def require_bpf():
    """Asks the kernel to load a program for a raw tracepoint, which only returns 0."""
    code = ctypes.create_string_buffer(struct.pack("B7xB7x", 0xB7, 0x95))
    licence = ctypes.create_string_buffer(b"")
    addresses = ctypes.addressof(code), ctypes.addressof(licence)
    try:
        os.close(bpf(BPF_PROG_LOAD, struct.pack("IIQQ", BPF_RAW_TRACEPOINT, 2, *addresses)))
    except OSError as error:
        pytest.skip(f"this kernel loads no BPF program: {error.strerror}")


def after_mounts(script, *arguments):
    """A prefix for a command, which then runs in a mount namespace that the script has set up."""
    shift = f"shift {len(arguments)}"
    return "unshare", "--mount", "sh", "-ec", f'{script}; {shift}; exec "$@"', "sh", *arguments


def without_bpf():
    """A prefix for a command, which then may count but not use BPF. It takes root."""
    if paranoid_level() > 2:
        pytest.skip("at this perf_event_paranoid, whoever may count may also use BPF")
    return "setpriv", "--bounding-set=-bpf,-sys_admin"


def require_program(*names):
    for name in names:
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed")


def folder_from(variable):
    """The folder of optional test data that an environment variable names."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    folder = pathlib.Path(os.environ[variable])
    assert folder.is_dir(), f"{variable} names {folder}, which is not a folder"
    return folder
