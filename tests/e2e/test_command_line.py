"""Help, version and exit statuses."""

import re
import socket

import pytest

from harness import ROOT
from harness.process import http_get


def test_help_names_every_command(exporter):
    result = exporter("--help")
    for word in ("serve", "once", "check", "events", "metrics", "--config.file"):
        assert word in result.stdout
    assert result.stderr == ""


def test_program_metrics_and_package_agree_on_the_version(exporter, start_daemon):
    version = re.match(r"\S+ \((.*?)\)", (ROOT / "debian/changelog").read_text())[1]
    assert exporter("--version").stdout == f"pmu_exporter {version}\n"
    assert start_daemon().scrape().value("pmu_exporter_build_info", version=version) == 1


@pytest.mark.parametrize(
    "arguments, advice",
    [
        ("serv", "serve"),
        ("--config.fil=x", "--config.file"),
        ("--config.f=x", "unknown flag"),
        ("-config.file x", "did you mean '--config.file'"),
        ("--config.file", "needs a value"),
        ("--config.file --log.level=debug", "needs a value"),
        ("--config.file=/nonexistent.json", "/nonexistent.json"),
        ("--log.level loud", "debug"),
        ("--web.listen-address 127.0.0.1:99999", "--web.listen-address"),
        ("once --duration soon", "--duration"),
        ("once -e", "needs a value"),
        ("once -e page-fualts", "-e: "),
        ("once -e page-faults,", "is empty"),
        ("once -M remote_dram_read_rati", "remote_dram_read_ratio"),
        ("once -M cycles", "with -e"),
        ("once -e dram_read_ratio", "with -M"),
        ("once -M x=(", "command line"),
        ("once --aggregate node", "numa_node"),
        ("once --strict=yes", "takes no value"),
        ("once --format tsv", "has no tsv"),
        ("once --", "sleep 1"),
        ("once -a -- true", "always counts the whole host"),
        ("once --per-socket", "use --aggregate"),
        ("once -x,", "--format=json"),
        ("once -aggregate cpu", "did you mean '--aggregate'"),
        ("once -e {cs,faults}", "remove the braces"),
        ("once sleep 1", "after --"),
        ("events --format prometheus", "has no prometheus"),
        ("--config.file a --config.file b", "given twice"),
        ("once --output a --output b", "given twice"),
        ("--web.config.file x", '"tls"'),
        ("check --log.format json", "remove it"),
        ("serve --forma json", "--help"),
        ("check --cpu saphire-rapids", "did you mean 'sapphire-rapids'"),
        ("events --cpu zen3 --cpu zen4", "only one CPU"),
        ("reload", "MAINPID"),
        ("serve -- true", "once"),
        ("serve --duration 1s", "--duration"),
        ("check --web.listen-address :1", "--web.listen-address"),
    ],
)
def test_bad_usage_exits_2_with_advice(exporter, arguments, advice):
    result = exporter(*arguments.split(), status=2)
    assert advice in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("command", ["serve", "once", "check"])
@pytest.mark.parametrize(
    "text, advice",
    [
        ('{\n\n  "window" "30s"\n}', ""),
        ('{\n\n  "agregate": "cpu"\n}', "aggregate"),
        ('{\n\n  "events": ["page-fualts"]\n}', "page-faults"),
    ],
    ids=["syntax", "key", "event"],
)
def test_bad_config_exits_2_with_file_and_line(exporter, config_file, command, text, advice):
    path = config_file(text)
    result = exporter(command, "--config.file", path, status=2)
    assert f"{path}:3" in result.stderr and advice in result.stderr


def test_port_in_use_exits_1_so_that_systemd_tries_again(exporter, config_file):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        result = exporter("--config.file", config_file({"listen": address}), status=1)
    assert address in result.stderr


def test_flag_beats_the_config(start_daemon):
    daemon = start_daemon({"listen": "127.0.0.1:0"}, "--web.listen-address=127.0.0.2:0")
    assert daemon.url.startswith("http://127.0.0.2:")
    assert daemon.get("/-/healthy")[0] == 200


def test_every_listen_address_answers(start_daemon):
    daemon = start_daemon({}, *(f"--web.listen-address=127.0.0.{n}:0" for n in (2, 3)))
    daemon.wait_for_log(r"listening on http://127.0.0.3:\d+\n")
    urls = re.findall(r"listening on (\S+)", daemon.log)
    assert [http_get(f"{url}/-/healthy", {}, None)[0] for url in urls] == [200, 200]


def test_output_that_cannot_be_written_exits_1(exporter):
    with open("/dev/full", "w") as full:
        assert "No space" in exporter("--help", stdout=full, status=1).stderr
