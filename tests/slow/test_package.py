"""The Debian packages, in a clean system."""

import shutil

import pytest

from harness import CACHE, ROOT, host
from harness.container import CONFIG, SERVICE
from harness.process import run

pytestmark = pytest.mark.xdist_group("package")

RELEASE_1_0_0 = "06732f7cd0875bae60fe7d1028ff08e54d43ce8d"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"
DROP_IN = f"/etc/systemd/system/{SERVICE}.d/cap-sys-admin.conf"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """A folder with what scripts/package builds, and the main package again as next.deb."""
    folder = tmp_path_factory.mktemp("packages")
    built = run(ROOT / "scripts/package", folder, timeout=1800).stdout.splitlines()
    (main,) = folder.glob("pmu-exporter_*.deb")
    assert str(main) in built

    tree = folder / "next"
    run("dpkg-deb", "--raw-extract", main, tree)
    run("sed", "-i", "/^Version:/s/$/+next/", tree / "DEBIAN/control")
    run("dpkg-deb", "--root-owner-group", "--build", tree, folder / "next.deb")
    return folder


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The package of version 1.0.0, as that version's own script builds it."""
    package = CACHE / f"pmu_exporter/release-{RELEASE_1_0_0[:7]}/released.deb"
    if not package.exists():
        host.require_program("git")
        if run("git", "-C", ROOT, "cat-file", "-e", RELEASE_1_0_0, status=None).returncode:
            pytest.skip(f"needs a git clone with commit {RELEASE_1_0_0[:7]}: git fetch --unshallow")
        source = tmp_path_factory.mktemp("released")
        run("git", "-C", ROOT, "archive", f"--output={source}.tar", RELEASE_1_0_0)
        shutil.unpack_archive(f"{source}.tar", source)
        quick = {"DEB_BUILD_OPTIONS": "noopt"}
        built = run(source / "scripts/package", "--no-events", env=quick, timeout=1800).stdout
        package.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(built.strip(), package)
    return package


@pytest.fixture
def system(packages, boot_container):
    container = boot_container(packages)
    container.run(f"ln -s {packages}/*.deb /tmp")
    return container


def pretend_level(system, level):
    """Covers the sysctl with a file, in the container only. The kernel's level stays."""
    system.run(f"echo {level} >/run/level; mount --bind /run/level {PARANOID}")


def install(system, pattern="pmu-exporter_*.deb"):
    return system.run(f"dpkg --install /tmp/{pattern}")


def files_of(system):
    skipped = "/var/lib/dpkg /var/log /var/cache /var/tmp /tmp".split()
    prune = " -o ".join(f"-path {path}" for path in skipped)
    return set(system.run(rf"find / -xdev \( {prune} \) -prune -o -print").splitlines())


def test_lintian_finds_no_error_or_warning(packages):
    host.require_program("lintian")
    (changes,) = packages.glob("*.changes")
    run("lintian", "--fail-on=error,warning", changes, timeout=900)


def test_holds_what_an_operator_needs(packages):
    tree = packages / "next"
    for path in (
        "usr/share/man/man8/pmu_exporter.8.gz",
        "usr/share/bash-completion/completions/pmu_exporter",
        "usr/share/man/man5/pmu_exporter-config.5.gz",
        "usr/share/man/man1/pmu_top.1.gz",
        "usr/share/bash-completion/completions/pmu_top",
        "usr/share/doc/pmu-exporter/CHANGELOG.md",
    ):
        assert (tree / path).is_file()
    for path in (*ROOT.glob("conf/*/**/*.*"), *ROOT.glob("docs/**/*.*")):
        assert (tree / "usr/share/doc/pmu-exporter" / path.relative_to(ROOT)).is_file()
    assert (tree / "DEBIAN/conffiles").read_text() == CONFIG + "\n"
    assert list((tree / f"{CONFIG[1:]}.d").iterdir()) == []


def test_starts_and_serves_once_installed(system):
    install(system)
    assert system.wait_for_counts().event_status("page-faults") == "ok"
    assert "page-faults" in system.run("pmu_top --once")
    assert system.show("UnitFileState") == "enabled"
    assert system.run("systemctl is-enabled pmu_exporter.socket", status=1) == "disabled\n"


def test_an_upgrade_keeps_the_edited_config_and_restarts(system):
    install(system)
    edited = '// Mine.\n{"events": ["page-faults", "minor-faults"]}\n'
    system.write(CONFIG, edited)
    install(system, "next.deb")
    assert system.run(f"cat {CONFIG}") == edited
    assert system.wait_for_counts().event_status("minor-faults") == "ok"


@pytest.mark.parametrize(
    "is_edited, command",
    [
        (True, "echo | dpkg --install"),
        (True, "dpkg --install --force-confold"),
        (False, "dpkg --install"),
    ],
    ids=["edited, the default answer", "edited, unattended", "not edited"],
)
def test_an_upgrade_from_1_0_0(released, packages, boot_container, is_edited, command):
    system = boot_container(packages, released.parent)
    system.run(f"dpkg --install {released}")
    config = (ROOT / "conf/config.json").read_text()
    if is_edited:
        config = """{ // Mine.
          "events": ["page-faults", "minor-faults"], "aggregate": "cpu", "window": "2s",
          "metrics": ["dram_read_ratio", {"name": "mine", "expr": "{minor-faults} / seconds"}],
        }"""
        system.write(CONFIG, config)
        system.run(f"systemctl restart {SERVICE}")
    system.wait_for_counts()
    before = system.scrape_until(lambda scrape: not is_edited or scrape.select("pmu_custom_mine"))
    assert before.value("pmu_exporter_build_info", version="1.0.0") == 1
    capabilities = system.capabilities()
    assert host.CAP_BPF not in capabilities

    system.run(f"{command} {packages}/pmu-exporter_*.deb")
    assert system.run(f"cat {CONFIG}") == config
    assert system.capabilities() == capabilities | {host.CAP_BPF}
    # The values of these labels are not names, but what the series has to tell.
    wanted = {key for key in before.series if not {"version", "status"} & set(dict(key[1]))}
    after = system.scrape_until(lambda scrape: wanted <= set(scrape.series))
    assert before.types.items() <= after.types.items()
    assert not after.select("pmu_exporter_build_info", version="1.0.0")


def test_an_upgrade_works_with_the_socket_in_use(system):
    install(system)
    system.run(f"systemctl disable --now {SERVICE}; systemctl enable --now pmu_exporter.socket")
    system.wait_for_counts()
    pid = system.show("MainPID")
    install(system, "next.deb")
    system.wait_for_counts()
    assert system.show("MainPID") != pid


@pytest.mark.parametrize("level", [2, 3])
def test_a_purge_leaves_nothing(system, level):
    pretend_level(system, level)
    before = files_of(system)
    install(system)
    install(system, "pmu-exporter-events_*.deb")
    system.run(f"systemctl stop {SERVICE}; systemctl enable --now pmu_exporter.socket")
    system.scrape()
    system.write(CONFIG, {})

    system.run("dpkg --purge pmu-exporter pmu-exporter-events")
    assert files_of(system) == before
    assert system.run("systemctl list-units --all --no-legend 'pmu*'") == ""
    system.run("curl -s http://127.0.0.1:10422/", status=7)


def test_at_level_2_the_service_gets_cap_perfmon_alone(system):
    pretend_level(system, 2)
    assert "CAP_SYS_ADMIN" not in install(system)
    assert system.capabilities() == {host.CAP_PERFMON, host.CAP_BPF}


def test_at_level_3_it_enables_the_drop_in_says_so_and_changes_no_sysctl(system):
    pretend_level(system, 3)
    before = files_of(system)
    output = install(system)
    assert "perf_event_paranoid is 3" in output and DROP_IN in output
    assert system.capabilities() == {host.CAP_PERFMON, host.CAP_BPF, host.CAP_SYS_ADMIN}
    system.wait_for_counts()
    assert system.run(f"cat {PARANOID}") == "3\n"
    assert not [path for path in files_of(system) - before if "sysctl" in path]


def test_an_upgrade_does_not_bring_back_a_drop_in_that_was_removed(system):
    pretend_level(system, 3)
    install(system)
    system.run(f"rm {DROP_IN}")
    assert "to grant it" in install(system, "next.deb")
    assert system.capabilities() == {host.CAP_PERFMON, host.CAP_BPF}


def test_the_events_package_adds_the_vendors_names(system):
    query = "pmu_exporter events --cpu GenuineIntel-6-55-4 --format tsv ARITH.DIVIDER_ACTIVE"
    install(system)
    system.run(query, status=2)
    install(system, "pmu-exporter-events_*.deb")
    assert system.run(query).splitlines()[1].split("\t")[1] == "0x1000114"
    # Linux 6.1 has no names for Granite Rapids.
    system.run("pmu_exporter events --cpu GenuineIntel-6-AD ARITH.DIV_ACTIVE")
    licence = "/usr/share/pmu_exporter/vendor/LICENSE"
    assert "GNU GENERAL PUBLIC LICENSE" in system.run(f"cat {licence}")
