"""meson.build gives the version. The formats that cannot read it from there must repeat it."""

import re

import pytest

from harness import ROOT

COPIES = [
    ("CHANGELOG.md", r"^## (\S+)"),
    ("debian/changelog", r"^pmu-exporter \((.*)\)"),
    ("rpm/pmu_exporter.spec", r"^Version: *(\S+)"),
    ("kubernetes/pmu-exporter/Chart.yaml", r"^version: (\S+)"),
    ("kubernetes/pmu-exporter/Chart.yaml", r"^appVersion: (\S+)"),
    ("kubernetes/manifests.yaml", r'image: ".*:(.*)"'),
    ("docs/kubernetes.md", r"docker://\S+:(\S+)"),
    ("README.md", r"docker://\S+:(\S+)"),
]


@pytest.mark.parametrize("path, pattern", COPIES, ids=[path for path, _ in COPIES])
def test_a_file_names_the_programs_version(exporter, path, pattern):
    version = re.search(pattern, (ROOT / path).read_text(), re.MULTILINE)[1]
    assert exporter("--version").stdout == f"pmu_exporter {version}\n"
