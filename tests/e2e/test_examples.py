"""The shipped configs load on every CPU, and the manuals keep up with the program."""

import re

import pytest

from harness import ROOT
from harness.exposition import Exposition

EXAMPLES = [ROOT / "conf/config.json", *sorted(ROOT.glob("conf/examples/*.json"))]
PROGRAM_PAGE = ROOT / "man/pmu_exporter.8.scd"
CONFIG_PAGE = ROOT / "man/pmu_exporter-config.5.scd"
MANUAL = ROOT / "docs/configuration.md"

CPU_IDS = [
    cpu_id
    for table in sorted(ROOT.glob("events/*.cpu"))
    for cpu_id in re.findall(r"^cpu +\S+ +(\S+)", table.read_text(), re.M)
]

each_example = pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)


@each_example
def test_example_plans_on_every_cpu(exporter, example):
    assert len(CPU_IDS) > 20
    for cpu_id in CPU_IDS:
        exporter("check", "--config.file", example, "--cpu", cpu_id)


@each_example
def test_example_runs_here(exporter, example):
    output = exporter("once", "--config.file", example, "--duration", "10ms").stdout
    first_metric = re.search(r'"metrics": \[[^"]*(?:"name": )?"(\w+)"', example.read_text())[1]
    first_metric = first_metric.replace("topdown", "topdown_retiring_ratio")
    assert Exposition(output).select("pmu_derived_status", metric=first_metric)


@pytest.mark.parametrize(
    "name, cpu_id, formula",
    [
        ("locality", "GenuineIntel-6-8F", "remote_dram_store_ratio"),
        ("contention", "GenuineIntel-6-96", "bus_lock_blocked_ratio"),
        ("mcdram", "GenuineIntel-6-57", "far_mcdram_read_ratio"),
    ],
)
def test_example_formula_is_planned_on_its_cpu_only(exporter, name, cpu_id, formula):
    check = ("check", "--config.file", ROOT / f"conf/examples/{name}.json", "--cpu")
    assert formula in exporter(*check, cpu_id).stdout
    assert formula not in exporter(*check, "AuthenticAMD-25-1").stdout


def test_what_the_installed_config_comments_out_is_valid(exporter, config_file):
    text = re.sub(r"^( +)// (?=[\"{].*,$)", r"\1", EXAMPLES[0].read_text(), flags=re.M)
    assert '\n  "slice"' in text and '\n  "tls"' in text
    text = re.sub(r'^  "(event_sources|tls|bearer_token_file)".*', "", text, flags=re.M)
    exporter("check", "--config.file", config_file(text), "--cpu", "GenuineIntel-6-8F")


@pytest.mark.parametrize("page", [MANUAL, CONFIG_PAGE], ids=lambda path: path.name)
def test_configs_in_the_manuals_are_valid(exporter, config_file, page):
    configs = re.findall(r"^```\w*\n(\{\n.*?)^```", page.read_text(), re.M | re.S)
    assert configs
    for config in configs:
        for cpu_id in "GenuineIntel-6-96", "AuthenticAMD-25-1":
            exporter("check", "--config.file", config_file(config), "--cpu", cpu_id)


@pytest.mark.parametrize(
    "config",
    [{"?": 1}, {"tls": {"?": 1}}, {"cgroups": {"?": 1}}, {"events": [{"?": 1}]},
     {"metrics": [{"?": 1}]}],
    ids=lambda config: next(iter(config)),
)
def test_manuals_name_every_key(exporter, config_file, config):
    message = exporter("check", "--config.file", config_file(config), status=2).stderr
    for key in re.search("the keys here are (.*)", message)[1].split(", "):
        assert f"*{key}*" in CONFIG_PAGE.read_text()
        assert f"{key}`" in MANUAL.read_text()


def test_man_page_names_every_command_and_flag(exporter):
    usage = exporter("--help").stdout
    words = re.findall(r"--[a-z.-]+", usage) + re.findall(r"^  ([a-z]+) ", usage, re.M)
    assert {"serve", "--cpu"} <= set(words)
    assert [word for word in words if f"*{word}*" not in PROGRAM_PAGE.read_text()] == []
