"""Bash completion, driven as bash drives it."""

import json
import pathlib
import re

import pytest

from harness import ROOT
from harness.process import run

LIBRARY = pathlib.Path("/usr/share/bash-completion/bash_completion")
COMMANDS = {"serve", "once", "check", "events", "metrics", "verify"}

DRIVER = r"""
source "$1"; source "$2"; COMP_LINE=$3; shift 3
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_POINT=${#COMP_LINE}
[[ $(complete -p "$1") =~ -F\ ([^ ]+) ]] && "${BASH_REMATCH[1]}"
printf '%s\n' "${COMPREPLY[@]}"
"""


@pytest.fixture
def complete(binary, tmp_path):
    if not LIBRARY.exists():
        pytest.skip("bash-completion is not installed")

    def offers(typed, program="pmu_exporter"):
        line = f"{program} {typed}"
        words = re.findall(r"=|[^ =]+|(?<= )$", line)
        script = ROOT / f"completions/{program}.bash"
        path = {"PATH": f"{binary.parent}:/usr/bin:/bin", "HOME": str(tmp_path)}
        result = run("bash", "-c", DRIVER, "-", LIBRARY, script, line, *words,
                     env=path, cwd=tmp_path)
        return set(result.stdout.split())

    return offers


@pytest.mark.parametrize(
    "typed, expected",
    [
        ("", COMMANDS),
        ("--config.file events ", COMMANDS),
        ("--log.level=debug ch", {"check"}),
        ("--web", {"--web.listen-address"}),
        ("--log.level ", {"debug", "info", "warn", "error"}),
        ("check --format ", {"table", "json"}),
        ("events --format=t", {"table", "tsv"}),
        ("once --strict -e page-f", {"page-faults"}),
        ("once -M instructions_p", {"instructions_per_cycle"}),
        ("once -e cycles --format p", {"prometheus"}),
        ("events --cpu ", set()),
        ("check --dry-run --cpu sapph", {"sapphire-rapids"}),
        ("events --cpu nonsense OCR", set()),
        ("events --cpu GenuineIntel-6-96 BUS_LOCK.SE", {"BUS_LOCK.SELF_LOCKS"}),
        ("--cpu=GenuineIntel-6-96 events cycles bus_lock.se", {"BUS_LOCK.SELF_LOCKS"}),
        ("events page-f", {"page-faults"}),
        ("events --cpu AuthenticAMD-25-1 BUS_LOCK.SE", set()),
    ],
)
def test_offers(complete, typed, expected):
    assert complete(typed) == expected


def test_offers_the_flags_that_help_lists(complete, exporter):
    sections = dict(re.findall(r"^  (\w+) .*\n((?:    .*\n)+)", exporter("--help").stdout, re.M))
    common = sections.pop("For")
    assert set(sections) == COMMANDS
    for command, text in sections.items():
        assert complete(f"{command} --") == set(re.findall(r"--[a-z.-]+", text + common))


def test_pmu_top_offers_and_documents_what_its_help_lists(complete, top):
    text = top("--help").stdout
    flags = set(re.findall(r"--[a-z-]+", text))
    assert complete("--", "pmu_top") == flags
    assert set(re.findall(r"--[a-z-]+", (ROOT / "man/pmu_top.1.scd").read_text())) == flags
    keys = re.search(r"--sort KEY(.*?)--", text, re.S)[1]
    assert complete("--sort ", "pmu_top") == set(re.findall(r"\w+", keys)) - {"default", "or"}


def test_offers_configs(complete, tmp_path):
    (tmp_path / "mine.json").touch()
    (tmp_path / "mine.txt").touch()
    assert complete("check --config.file mi") == {"mine.json"}


def test_offers_the_plain_names_of_a_source(complete, tmp_path):
    names = ["MINE.ONE", "MINE.$(id)"]
    events = [{"EventName": name, "EventCode": "0x24", "UMask": "0x1"} for name in names]
    (tmp_path / "mine.json").write_text(json.dumps(events))
    assert complete("events --cpu GenuineIntel-6-96 --source ~/mine.json MINE") == {"MINE.ONE"}
