"""The archive that scripts/image writes."""

import contextlib
import json
import tarfile

import pytest

from harness import ROOT
from harness.kubernetes import VERSION
from harness.process import run


@contextlib.contextmanager
def opened(image):
    """The image's config, and its only layer."""
    with tarfile.open(image) as archive:

        def blob(descriptor):
            return archive.extractfile("blobs/" + descriptor["digest"].replace(":", "/"))

        (entry,) = json.load(archive.extractfile("index.json"))["manifests"]
        manifest = json.load(blob(entry))
        (layer,) = manifest["layers"]
        with tarfile.open(fileobj=blob(layer)) as files:
            yield json.load(blob(manifest["config"]))["config"], files


@pytest.fixture(scope="module")
def contents(image):
    """The image's config, and its files by their paths."""
    with opened(image) as (config, files):
        return config, {it.name[1:]: it for it in files}


def test_its_user_is_not_root_and_can_change_nothing(contents):
    config, files = contents
    assert config["User"] == "65534:65534"
    assert config["Labels"]["org.opencontainers.image.version"] == VERSION
    assert {(it.uid, it.mode) for it in files.values()} == {(0, 0o644), (0, 0o755)}
    programs = {path for path, it in files.items() if "/bin/" in path}
    assert programs == {"/usr/bin/pmu_exporter", "/usr/bin/pmu_top"}


def test_the_daemon_is_hardened(image, tmp_path):
    program = tmp_path / "pmu_exporter"
    with opened(image) as (_, files):
        program.write_bytes(files.extractfile("./usr/bin/pmu_exporter").read())
    dynamic = run("readelf", "--wide", "--dynamic", "--dyn-syms", program).stdout
    for mark in ("NOW PIE", "__stack_chk_fail", "__snprintf_chk"):
        assert mark in dynamic


def test_what_others_wrote_comes_with_its_licence(contents):
    _, files = contents
    assert "/usr/share/pmu_exporter/vendor/LICENSE" in files
    for package in ("libc6", "libbpf1", "libgnutls30", "libpfm4", "ncurses-base"):
        assert f"/usr/share/doc/{package}/copyright" in files
        assert f"/var/lib/dpkg/status.d/{package}" in files


@pytest.mark.parametrize(
    "arguments, words",
    [(["--name", "pmu-exporter"], "no full name"), (["--events", "/nowhere"], "get-events")],
)
def test_a_bad_argument_is_named(arguments, words):
    assert words in run(ROOT / "scripts/image", *arguments, status=1).stderr
