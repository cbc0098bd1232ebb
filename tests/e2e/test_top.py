"""pmu_top without a terminal: what it prints, and how it reaches the daemon."""

import copy
import json
import re
import socket

import pytest

from harness import wait_until
from harness.certificates import CLIENT, SERVER, Identity
from harness.process import run
from harness.status import metric, workload


@pytest.fixture
def show(top, status_server):
    return lambda *flags, **options: top("--url", status_server.url, *flags, **options).stdout


def assert_has_lines(text, *patterns):
    for pattern in patterns:
        assert re.search(pattern, text, re.M), f"{pattern}\n{text}"


def test_it_prints_nodes_totals_problems_and_workloads(show):
    assert_has_lines(
        show("--once"),
        # Of 40 cells, those from 74 % to 82 % are shaded.
        r"^Node 0  #{30}~{3}\.{7} 78\.0 % \+-4 +50 M +40\.0 GiB",
        r"^Top-down +retiring 25\.0 % .* backend 60\.0 %",
        r"^Bandwidth +read 11 GB/s +written 4 GB/s$",
        r"^partial: Another program .*\n  Remedy: Stop it",
        r"^search runs on node 0.*\n  Remedy: Run `migratepages PID 1 0`",
        r"WORKLOAD.*\n  search .* 38 M +95\.0 % .* node 0 +node 1  memory_elsewhere .*\n  api ",
    )


def test_it_shows_metrics_that_it_does_not_know(show, status_server):
    status_server.document["metrics"] += [
        metric("vendor_mlp", [2.5, None], unit="per_miss", bound="lower"),
        metric("vendor_walks", [{"total": 5e6}, {"total": 7}], kind="total"),
        metric("wait", [(160, 1e9), (180, 1e9)], 1e-9, "ratio", "seconds"),
        metric("custom_wait", [0.25, 3], unit="seconds"),
        metric("heat", [{"package": 100}, {"package": 50}], kind="new", unit="joules"),
        metric("clock", [2.1e9, 3e9], unit="hertz"),
        metric("absent", [], status="unsupported", cause="This CPU lacks it."),
        metric("also_absent", [], status="unsupported", cause="This CPU lacks it."),
    ]
    assert_has_lines(
        show(),
        r"^vendor_mlp \(per_miss\) +>2\.5 +-$",
        r"^vendor_walks +5 M/s +7/s$",
        r"^wait +160 ns \+-2 +180 ns \+-2$",
        r"^wait +170 ns$",
        r"^custom_wait +0\.25 s +3 s$",
        r"^heat +package 150 W$",
        r"^clock +2\.1 GHz +3 GHz$",
        r"^absent +unsupported: This CPU lacks it\.\nalso_absent +unsupported: likewise$",
    )


def test_the_sockets_figures_take_a_line_for_each_topic(show, status_server):
    def total(name, unit, rate):
        return metric(name, [{"total": rate}] * 2, kind="total", unit=unit, scope="Socket")

    status_server.document["metrics"] += [
        metric("dram_latency_local", [(100, 1e9)], None, "ratio", "seconds", "Socket"),
        metric("dram_latency_remote", [(160, 1e9)], None, "ratio", "seconds", "Socket"),
        total("socket_link_traffic_transmit", "bytes", 1e9),
        total("socket_link_traffic_receive", "bytes", 2e9),
        total("energy_package", "joules", 100),
        total("energy_dram", "joules", 10),
    ]
    assert (
        "Bandwidth  read 11 GB/s  written 4 GB/s\n"
        "DRAM latency  local 100 ns  remote 160 ns\n"
        "Links      sent 2 GB/s  received 4 GB/s\n"
        "Power      package 200 W  DRAM 20 W\n"
    ) in show()


def test_the_hosts_top_down_weighs_each_node_by_its_slots(show, status_server):
    status_server.document["metrics"] = parts = [
        metric("topdown_retiring_ratio", [0.1, 0.5]),
        metric("topdown_backend_bound_ratio", [(8e8, 1e9), (1.2e9, 3e9)], kind="ratio"),
    ]
    assert_has_lines(show(), r"^Top-down +retiring 40\.0 % +backend 50\.0 %$")
    parts.pop()
    assert_has_lines(show(), r"^Top-down +retiring 10\.0 % to 50\.0 %$")


def test_a_value_that_takes_turns_and_has_no_error_does_not_pass_for_exact(show, status_server):
    status_server.document["metrics"][0]["nodes"][0]["standard_error"] = None
    assert_has_lines(show(), r"^Node 0  #+\.+ 78\.0 % \+-\? ")


def test_a_part_does_not_pass_for_the_hosts_total(show, status_server):
    status_server.document["metrics"][-1]["nodes"][1]["rates"]["read"] = None
    assert_has_lines(show(), r"^Bandwidth +read - +written 4 GB/s$")


@pytest.mark.parametrize(
    "flags, names",
    [
        ([], "search api batch cron"),
        (["--sort=cpus"], "api search batch cron"),
        (["--sort=verdict"], "search batch api cron"),
        (["--sort=name", "--filter=CH"], "batch search"),
        (["--filter=elsewhere"], "search"),
        (["--filter=nothing"], ""),
    ],
)
def test_json_is_the_status_with_its_workloads_sorted_and_filtered(
    show, status_server, flags, names
):
    by_name = {it["name"]: it for it in status_server.document["workloads"]}
    expected = {**status_server.document, "workloads": [by_name[it] for it in names.split()]}
    assert json.loads(show("--format=json", *flags)) == expected


def test_users_text_stays_text(show, status_server):
    name = "a\x1b]0;x\x07\x9b\u202e\n%s%n日本\U0001f600"
    status_server.document["workloads"] = [workload(name, "node_full")]
    status_server.document["host"] = status_server.document["problems"][0]["cause"] = name
    text = show(env={"LC_ALL": "C.UTF-8"})
    assert r"a\x1b]0;x\x07\u009b\u202e\x0a%s%n日本" in text and text.replace("\n", "").isprintable()
    assert show().isascii()
    as_json = show("--format=json")
    assert as_json.isascii() and json.loads(as_json)["host"] == name


@pytest.mark.parametrize("stand_in", [None, "text", -1e300, [], [1], {"x": 1}], ids=str)
def test_values_of_another_type_do_no_harm(show, status_server, stand_in):
    def replace(node, depth):
        if depth == 0:
            return stand_in
        if isinstance(node, dict):
            return {key: replace(value, depth - 1) for key, value in node.items()}
        return [replace(it, depth - 1) for it in node] if isinstance(node, list) else node

    whole = copy.deepcopy(status_server.document)
    for depth in range(2, 7):
        status_server.document = replace(whole, depth)
        assert "db-17" in show()


@pytest.mark.parametrize(
    "status, body, complaint",
    [
        (200, b"<html>", "not the status of a pmu_exporter"),
        (200, b'{"metrics": [], "problems": [', "not the status of a pmu_exporter"),
        (200, b"", "not the status of a pmu_exporter"),
        (404, b"", "upgrade the daemon"),
        (302, b"", "HTTP 302"),
    ],
)
def test_another_answer_is_an_error(top, status_server, status, body, complaint):
    status_server.status, status_server.document = status, body
    result = top("--url", status_server.url, status=1)
    assert complaint in result.stderr and result.stdout == ""


def test_a_daemon_that_is_not_there_is_named(top):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        error = top("--url", address, status=1).stderr
    assert f"http://{address}: cannot connect" in error and "systemctl status" in error


@pytest.mark.parametrize(
    "form, path",
    [("127.0.0.1:{}", ""), (":{}", ""), ("http://127.0.0.1:{}/metrics", ""),
     ("http://127.0.0.1:{}/api/v1/status", ""), ("http://127.0.0.1:{}/still", ""),
     ("http://127.0.0.1:{}/behind/", "/behind")],
)
def test_any_address_of_the_daemon_will_do_and_no_proxy_is_asked(top, status_server, form, path):
    top("--url", form.format(status_server.server_port), env={"http_proxy": status_server.url})
    assert status_server.paths == [f"{path}/api/v1/status"]


@pytest.mark.parametrize(
    "flags, complaint",
    [
        (["--colour"], "--help lists the flags"),
        (["db-17"], "goes after --url"),
        (["--sort"], "needs a value"),
        (["--sort=size"], "cannot sort by 'size'"),
        (["--format=xml"], "use text or json"),
        (["--interval=1ms"], "from 100ms to 1h"),
        (["--url=file:///dev/null"], "write it like"),
        (["--url=http://["], "write it like"),
        (["--key-file=/dev/null"], "add --cert-file"),
        (["--ca-file=/dev/null"], "https://"),
        (["--bearer-token-file=/missing"], "/missing"),
    ],
)
def test_bad_usage(top, status_server, flags, complaint):
    assert complaint in top("--url", status_server.url, *flags, status=2).stderr
    assert not status_server.paths


def test_tls_a_client_certificate_and_a_token(top, start_daemon, tmp_path):
    authority, stranger = Identity(tmp_path, "authority"), Identity(tmp_path, "stranger")
    client = authority.issue("client", CLIENT)
    tls = {**authority.issue("server", SERVER).files, "client_ca_file": str(authority.cert_file)}
    (tmp_path / "token").write_text("s3cret-t0ken\n")
    (tmp_path / "copy").write_text("\ufeffs3cret-t0ken\r\n")
    (tmp_path / "wrong").write_text("wrong")
    (tmp_path / "locked").write_bytes(client.key_pem(b"passphrase"))
    daemon = start_daemon({"tls": tls, "bearer_token_file": "token"})

    def complaint(*flags):
        return top("--url", daemon.url, *flags, status=1, cwd=tmp_path).stderr

    trust = ["--ca-file", authority.cert_file]
    identity = [*trust, "--cert-file", client.cert_file, "--key-file", client.key_file]
    assert "--ca-file" in complaint()
    assert "--ca-file" in complaint("--ca-file", stranger.cert_file)
    assert "--cert-file" in complaint(*trust)
    assert "no passphrase" in complaint(*identity, "--key-file=locked")
    assert "wants a token" in complaint(*identity)
    assert "token is wrong" in complaint(*identity, "--bearer-token-file=wrong")
    assert "https://" in complaint("--url", f"http://127.0.0.1:{daemon.port}")
    assert "page-faults" in top("--url", f":{daemon.port}", *identity,
                                "--bearer-token-file", tmp_path / "copy").stdout


def test_it_shows_a_real_daemons_services_and_formulas(top, start_daemon, services):
    worker = services.worker("web.service")
    daemon = start_daemon(services.config())
    daemon.next_round()
    worker.start("touch", 1000).wait()
    daemon.next_round()
    wait_until(lambda: re.search(r"^  web +\d", top("--url", daemon.url).stdout, re.M), "web")
    assert_has_lines(top("--url", daemon.url).stdout, r"^custom_minor_ratio +[\d.]+ %",
                     r"^  web .*/web\.service$", r"^page-faults +ok")


def test_the_daemon_links_neither_curses_nor_curl(binary, top_binary):
    def libraries(program):
        return set(re.findall(r"lib(curl|ncurses)", run("ldd", program).stdout))

    assert libraries(top_binary) == {"curl", "ncurses"} and not libraries(binary)
