"""Each release builds its own package, installs it, and counts under its own systemd."""

import json
import platform
import re
import shutil

import pytest

from harness import CACHE, ROOT, host
from harness.container import CONFIG, SERVICE
from harness.process import run

BUILD_SECONDS = 3600
PAGES = 1_000_000
# Some kernels hide a few switches a second, which costs BPF a tick and records up to 0.1 s.
LEAST_SHARE = {"bpf": 0.98, "records": 0.5}
TOUCHER = f"""
import mmap, os, signal, time
while not os.path.exists("/run/go"):
    time.sleep(0.05)
for _ in range({PAGES} // 100):
    with mmap.mmap(-1, 100 * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE) as pages:
        pages[:: mmap.PAGESIZE] = bytes(100)
open("/run/done", "w").close()
signal.pause()
"""


def assert_counts_a_service(system, method):
    """A service touches a known number of pages, beside which Python's start is little."""
    system.write(f"{CONFIG}.d/test.json", {"cgroups": {}})
    system.run(f"systemctl reload {SERVICE}")
    system.write("/run/toucher.py", TOUCHER)
    system.run("systemd-run --unit=toucher python3 /run/toucher.py")
    toucher = {"cgroup": "/system.slice/toucher.service", "event": "page-faults"}
    system.scrape_until(lambda scrape: scrape.select("pmu_cgroup_events_total", **toucher))

    system.run("touch /run/go; until [[ -e /run/done ]]; do sleep 0.1; done")
    system.run("sleep 2")  # The last round with faults must be over, or too many could hide.
    scrape = system.scrape_until(
        lambda it: it.value("pmu_cgroup_events_total", **toucher) > LEAST_SHARE[method] * PAGES
    )
    assert scrape.value("pmu_cgroup_events_total", **toucher) < 1.01 * PAGES
    assert scrape.value("pmu_cgroup_method_info", method=method) == 1
    assert "toucher" in system.run("pmu_top --once")


@pytest.mark.parametrize(
    "suite, options, packages, method",
    [
        ("trixie", "", ["pmu-exporter", "pmu-exporter-events"], "bpf"),
        ("bullseye", "", ["pmu-exporter"], "records"),
        ("bookworm", "--no-events", ["pmu-exporter"], "bpf"),
    ],
    ids=["debian-13", "debian-11", "debian-12"],
)
def test_debian(boot_builder, suite, options, packages, method):
    host.require_counting_per_cgroup()
    host.require_bpf()
    system = boot_builder(suite)
    flags = "DEB_BUILD_OPTIONS=noopt DEB_CFLAGS_APPEND=-Werror"
    build = f"{flags} {ROOT}/scripts/package {options} /srv/packages"
    built = re.findall(r"(?m)^/srv/.*\.deb$", system.run(build, timeout=BUILD_SECONDS))
    assert sorted(re.match(r".*/(.*?)_", path)[1] for path in built) == packages

    output = system.run(f"dpkg --install {' '.join(built)}")
    assert "Failed" not in output and system.show("UnitFileState") == "enabled"
    assert system.wait_for_counts().event_status("page-faults") == "ok"
    assert {host.CAP_PERFMON, host.CAP_BPF} <= system.capabilities()
    assert_counts_a_service(system, method)
    if "pmu-exporter-events" in packages:
        system.run("pmu_exporter events --cpu GenuineIntel-6-AD ARITH.DIV_ACTIVE")

    system.run(f"dpkg --purge {' '.join(packages)}")
    assert system.show("LoadState") == "not-found" and system.show("MainPID") == "0"


def test_rpm(boot_builder):
    """Debian's rpm stands in for that of an RPM distribution."""
    host.require_counting_per_cgroup()
    host.require_bpf()
    system = boot_builder("trixie")
    system.write("/root/.rpmmacros", "%optflags -O0\n")  # Builds sooner.
    system.run(f"HOME=/root {ROOT}/scripts/package --rpm /srv/packages", timeout=BUILD_SECONDS)
    package = "/srv/packages/pmu_exporter-[0-9]*.rpm"

    system.run(f"rpm --root /srv/scratch --install --nodeps --noscripts {package}")
    system.run("rpm --root /srv/scratch --verify --nodeps pmu_exporter")
    query = "rpm --root /srv/scratch -q --queryformat '[%{FILENAMES} %{FILEFLAGS:fflags}\\n]'"
    flags = dict(line.split(" ") for line in system.run(f"{query} pmu_exporter").splitlines())
    assert flags[CONFIG] == "cn"
    assert {f"{CONFIG}.d", "/usr/bin/pmu_top", "/usr/share/man/man1/pmu_top.1.gz"} <= set(flags)

    system.run(f"rpm --install --nodeps {package}")
    assert system.run("systemctl is-enabled pmu_exporter.socket", status=1) == "disabled\n"
    assert system.show("UnitFileState") == "enabled"  # By Debian's preset.
    if host.paranoid_level() > 2:
        system.run(f"install -Dt /etc/systemd/system/{SERVICE}.d /usr/share/pmu_*/systemd/cap-*")
    system.run(f"systemctl daemon-reload; systemctl start {SERVICE}")
    assert_counts_a_service(system, "bpf")

    edited = {"events": ["minor-faults", "page-faults"]}
    system.write(CONFIG, edited)
    system.run(f"rpm --reinstall --nodeps {package}")
    assert json.loads(system.run(f"cat {CONFIG}")) == edited
    assert system.wait_for_counts().event_status("minor-faults") == "ok"

    system.run("rpm --erase pmu_exporter")
    assert system.show("LoadState") == "not-found" and system.show("MainPID") == "0"
    assert json.loads(system.run(f"cat {CONFIG}.rpmsave")) == edited


@pytest.fixture
def old_sysroot():
    """conda-forge's copy of the C library and kernel headers of Enterprise Linux 8."""
    if platform.machine() != "x86_64":
        pytest.skip("needs x86-64")
    folder = CACHE / "pmu_exporter/glibc-2.28"
    if not (folder / "complete").exists():
        if not shutil.which("micromamba"):
            pytest.skip("needs micromamba on the PATH: see https://mamba.readthedocs.io")
        shutil.rmtree(folder, ignore_errors=True)
        run(
            *("micromamba", "create", "--quiet", "--yes", "--prefix", folder),
            *("--override-channels", "--channel", "conda-forge", "sysroot_linux-64=2.28"),
            timeout=BUILD_SECONDS,
        )
        (folder / "complete").touch()
    return folder / "x86_64-conda-linux-gnu/sysroot"


def test_glibc_2_28(boot_builder, old_sysroot):
    """The other libraries are Debian 11's, and may themselves need a newer glibc."""
    system = boot_builder("bullseye", old_sysroot)
    assert system.run("pkgconf --modversion libmicrohttpd") == "0.9.72\n"
    sysroot, libraries = f"--sysroot={old_sysroot}", f"{old_sysroot}/usr/lib64"
    headers = "-idirafter /usr/include -idirafter /usr/include/x86_64-linux-gnu"
    system.run(
        f"""export CFLAGS='{sysroot} {headers}'
        export LDFLAGS='{sysroot} -B{libraries} -L{libraries} -static-libgcc'
        LDFLAGS+=' -L/usr/lib/x86_64-linux-gnu -L/lib/x86_64-linux-gnu -Wl,--allow-shlib-undefined'
        meson setup --buildtype=plain -Dwerror=true -Dtop=enabled /srv/build {ROOT}
        ninja -C /srv/build""",
        timeout=BUILD_SECONDS,
    )
    symbols = system.run("objdump -T /srv/build/daemon/{pmu_exporter,top/pmu_top}")
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols))) <= 28
    assert "page-faults" in system.run("/srv/build/daemon/pmu_exporter once -e page-faults -- true")
