"""`meson install`, from the committed source, on a system that has no checkout."""

import shutil

import pytest

from harness import ROOT, host
from harness.container import CONFIG, SERVICE
from harness.process import run


def clone(folder):
    host.require_program("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    run("git", "clone", "--quiet", ROOT, folder / "clone")
    return folder / "clone"


def unpack_dist(folder):
    source = clone(folder)
    run("meson", "setup", source / "build", source)
    run("meson", "dist", "--no-tests", "--formats=gztar", "-C", source / "build", timeout=600)
    (tarball,) = source.glob("build/meson-dist/*.tar.gz")
    shutil.unpack_archive(tarball, folder / "dist")
    shutil.rmtree(source)
    return next((folder / "dist").iterdir())


def install(source, *options, destdir=None):
    run("meson", "setup", *options, source / "build", source)
    flags = ["--destdir", destdir] if destdir else []
    run("meson", "install", "-C", source / "build", *flags, timeout=900)


def test_a_dist_tarball_installs_a_service_under_the_default_prefix(tmp_path, boot_container):
    source, staged = unpack_dist(tmp_path), tmp_path / "staged"
    install(source, destdir=staged)
    shutil.rmtree(source)

    system = boot_container(staged)
    system.run(f"tar -cC {staged} . | tar -xC / --no-overwrite-dir; test -s {CONFIG}")
    system.write(CONFIG, {"events": ["minor-faults"]})
    system.run(f"systemctl daemon-reload; systemctl enable --now {SERVICE}")
    assert system.scrape().select("pmu_event_status", event="minor-faults")

    system.write("/usr/share/pmu_exporter/vendor/cfg_Haswell_common.txt", "3C.01 MY_EVENT\n")
    assert "0x13c" in system.run("pmu_exporter events --cpu GenuineIntel-6-3C MY_EVENT")


def test_a_clone_installs_under_another_prefix_without_bpf_and_keeps_an_edited_config(tmp_path):
    source, prefix = clone(tmp_path), tmp_path / "prefix"
    install(source, f"--prefix={prefix}", "-Dbpf=disabled")
    assert "libbpf" not in run("ldd", prefix / "bin/pmu_exporter").stdout
    config = prefix / "etc/pmu_exporter/config.json"
    assert config.with_name("config.json.d").is_dir()
    assert config.read_bytes() == (source / "conf/config.json").read_bytes()

    edited = '{"events": ["alignment-faults"]}'
    config.write_text(edited)
    run("meson", "install", "-C", source / "build")
    assert config.read_text() == edited

    shutil.rmtree(source)
    plan = run(prefix / "bin/pmu_exporter", "check", "--cpu", "GenuineIntel-6-3F", cwd="/").stdout
    assert "alignment-faults" in plan and "remote_dram_read_ratio" in plan
