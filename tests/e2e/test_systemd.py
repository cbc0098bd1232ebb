"""What `meson install` puts in place, under a real systemd."""

import re

import pytest

from harness import host, wait_until
from harness.container import CONFIG, SERVICE
from harness.process import run

LOG_ERR, LOG_INFO = 3, 6
RELOADED = "pmu_exporter_config_last_reload_successful"


@pytest.fixture(scope="module")
def staged(plain_binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("staged")
    run("meson", "install", "--no-rebuild", "-C", plain_binary.parents[1], "--destdir", folder)
    return folder


@pytest.fixture
def system(staged, boot_container):
    """A container with the program installed, and not yet started."""
    container = boot_container(staged)
    container.run(f"tar -cC {staged} . | tar -xC / --no-overwrite-dir; systemctl daemon-reload")
    if host.paranoid_level() > 2:
        enable_drop_in(container)
    return container


def enable_drop_in(system, name="cap-sys-admin"):
    system.run(
        f"""mkdir -p /etc/systemd/system/{SERVICE}.d
        ln -sf /usr/local/share/pmu_exporter/systemd/{name}.conf "$_"
        systemctl daemon-reload"""
    )


def reload(system, status=0, **options):
    """Returns the first scrape after the reload."""
    family = "pmu_exporter_config_reloads_total"
    reloads = system.scrape(**options).total(family)
    system.run(f"systemctl reload {SERVICE}", status=status)
    scrape = system.scrape(**options)
    assert scrape.total(family) == reloads + 1
    return scrape


def test_starts_counts_and_stops_cleanly(system):
    system.run(f"systemctl enable --now {SERVICE}")
    system.scrape()  # No waiting: it reports that it is ready only once it serves.
    assert system.wait_for_counts().event_status("page-faults") == "ok"
    assert system.show("StatusText") and system.show("UID") != "0"
    assert host.paranoid_level() > 2 or system.capabilities() == {host.CAP_PERFMON, host.CAP_BPF}
    assert system.priority_of("listening on http://127.0.0.1:10422") == LOG_INFO

    system.run(f"systemctl stop {SERVICE}")
    assert (system.show("Result"), system.show("ExecMainStatus")) == ("success", "0")


def test_the_units_are_valid_and_hardened(system):
    system.run(f"rm -rf /etc/systemd/system/{SERVICE}.d; systemctl daemon-reload")
    assert system.run(f"systemd-analyze verify --man=no {SERVICE} pmu_exporter.socket") == ""

    def exposure():
        report = system.run(f"systemd-analyze security {SERVICE}")
        score = float(re.search(r"Overall exposure level.*: (\S+)", report)[1])
        return score, set(re.findall(r"^[✗-] (\S+)", report, re.M))

    score, allowed = exposure()
    privileged = system.run("systemd-analyze syscall-filter @privileged").split()
    assert set(system.show("SystemCallFilter").split()) & set(privileged) == {"bpf"}
    enable_drop_in(system, "no-bpf")
    score_without_bpf, allowed_without_bpf = exposure()
    assert score_without_bpf <= 1.5 and score <= 1.6
    for_bpf = {"CapabilityBoundingSet=~CAP_BPF", "SystemCallFilter=~@privileged"}
    assert allowed - allowed_without_bpf == for_bpf


def test_the_drop_in_adds_one_capability(system):
    enable_drop_in(system)
    system.run(f"systemctl start {SERVICE}")
    system.wait_for_counts()
    assert system.capabilities() == {host.CAP_PERFMON, host.CAP_BPF, host.CAP_SYS_ADMIN}


def test_the_watchdog_is_fed_and_restarts_a_stuck_daemon(system):
    system.add_drop_in("WatchdogSec=6s\nRestartSec=0\nWatchdogSignal=SIGKILL")
    system.run(f"systemctl start {SERVICE}")
    pid, fed = system.show("MainPID"), system.show("WatchdogTimestampMonotonic")
    wait_until(lambda: system.show("WatchdogTimestampMonotonic") != fed, "a sign of life")
    assert system.show("MainPID") == pid

    system.run(f"kill -STOP {pid}")
    system.wait_for("NRestarts", "1")
    system.wait_for("ActiveState", "active")
    system.wait_for_counts()


def test_reloads_a_good_config_and_survives_a_bad_one(system):
    system.run(f"systemctl start {SERVICE}")
    pid = system.show("MainPID")
    system.write(CONFIG, {"events": ["minor-faults"]})
    assert reload(system).value(RELOADED) == 1
    system.scrape_until(lambda scrape: scrape.event_status("minor-faults") == "ok")

    drop_in = f"{CONFIG}.d/10-team.json"
    system.run(f"test -d {CONFIG}.d")
    system.write(drop_in, {"evnets": []})
    assert reload(system, status=1).value(RELOADED) == 0
    assert system.priority_of(f"{drop_in}:1: unknown key") == LOG_ERR
    assert system.scrape().event_status("minor-faults") == "ok"
    system.wait_for("ActiveState", "active")
    system.write(drop_in, {"events": ["cycles"], "metrics": ["memory_stall_ratio"]})
    assert reload(system).select("pmu_event_status", event="cycles")
    assert system.show("MainPID") == pid


def test_a_bad_config_fails_the_start_without_a_restart_loop(system):
    system.write(CONFIG, {"evnets": []})
    system.run(f"systemctl start {SERVICE}", status=1)
    system.wait_for("ActiveState", "failed")
    assert (system.show("ExecMainStatus"), system.show("NRestarts")) == ("2", "0")
    assert system.priority_of(f"{CONFIG}:1") == LOG_ERR


def test_listens_where_the_config_says(system):
    system.write(CONFIG, {"listen": "0.0.0.0:9500"})  # Of the container's private network.
    system.run(f"systemctl start {SERVICE}")
    assert system.scrape("http://127.0.0.2:9500").select("pmu_cpu_info")


def test_the_socket_starts_it_and_outlasts_it(system):
    system.run("systemctl start pmu_exporter.socket")
    for _ in range(2):
        assert system.show("ActiveState") == "inactive"
        system.wait_for_counts()
        system.run(f"systemctl stop {SERVICE}")


def test_a_bare_port_falls_back_to_ipv4_where_ipv6_is_off(system):
    system.add_drop_in("RestrictAddressFamilies=\nRestrictAddressFamilies=AF_UNIX AF_INET")
    system.write(CONFIG, {"listen": ":10422"})
    system.run(f"systemctl start {SERVICE}")
    system.priority_of("listening on http://0.0.0.0:10422")
    system.scrape()


def test_with_the_socket_it_needs_no_network(system):
    system.add_drop_in(
        "PrivateNetwork=yes\nRestrictAddressFamilies=\nRestrictAddressFamilies=AF_UNIX"
    )
    system.run("systemctl start pmu_exporter.socket")
    system.wait_for_counts()


def test_counts_by_cgroup_inside_the_sandbox(system):
    host.require_counting_per_cgroup()
    system.write(CONFIG, {"cgroups": {"match": ["/system.slice/*.service"]}})
    system.run(f"systemctl start {SERVICE}")
    own = {"cgroup": f"/system.slice/{SERVICE}", "event": "context-switches"}
    system.scrape_until(
        lambda scrape: any(s.value for s in scrape.select("pmu_cgroup_events_total", **own))
    )


def make_secrets(system, token):
    """Writes a new certificate, key and token that only root and the group adm can read."""
    system.run(
        f"""install -d -m 750 -g adm /etc/secrets; cd /etc/secrets
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \\
            -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem
        cp cert.pem /tmp/{token}.pem; echo {token} >token; chmod 644 *"""
    )
    flags = f"--cacert /tmp/{token}.pem --oauth2-bearer {token}"
    return {"url": "https://127.0.0.1:10422", "curl_flags": flags}


def secrets_config(folder):
    return {
        "tls": {"cert_file": f"{folder}cert.pem", "key_file": f"{folder}key.pem"},
        "bearer_token_file": f"{folder}token",
    }


def assert_needs_token(system, client):
    assert "401" in system.run(f"curl -fsSk {client['url']}/metrics", status=22)


def test_credentials_work_and_change_with_a_restart(system):
    old = make_secrets(system, "first-0123456789")
    names = ("cert.pem", "key.pem", "token")
    system.add_drop_in("\n".join(f"LoadCredential={name}:/etc/secrets/{name}" for name in names))
    system.write(CONFIG, secrets_config(""))
    system.run(f"systemctl start {SERVICE}")
    system.wait_for_counts(**old)
    assert_needs_token(system, old)

    # systemd 252 copies credentials when the service starts, and not when it reloads.
    new = make_secrets(system, "second-0123456789")
    assert reload(system, **old).value(RELOADED) == 1
    system.run(f"systemctl restart {SERVICE}")
    assert system.scrape(**new).select("pmu_cpu_info")
    assert "0123456789" not in system.run("journalctl")


def test_secrets_that_a_group_may_read_change_with_a_reload(system):
    old = make_secrets(system, "first-0123456789")
    system.add_drop_in("SupplementaryGroups=adm")
    system.write(CONFIG, secrets_config("/etc/secrets/"))
    system.run(f"systemctl start {SERVICE}")
    assert system.scrape(**old).select("pmu_cpu_info")

    new = make_secrets(system, "second-0123456789")
    system.run(f"systemctl reload {SERVICE}")
    system.priority_of("reloaded")
    assert system.scrape(**new).value(RELOADED) == 1
    assert_needs_token(system, new)


def test_a_drop_in_takes_bpf_away(system):
    host.require_counting_per_cgroup()
    system.write(CONFIG, {"cgroups": {}})
    enable_drop_in(system, "no-bpf")
    system.run(f"systemctl start {SERVICE}")
    assert system.wait_for_counts().value("pmu_cgroup_method_info", method="records") == 1
    assert host.CAP_BPF not in system.capabilities()


@pytest.mark.xdist_group("context-switches")  # Others there fill every daemon's maps.
def test_the_unit_counts_per_service(system):
    host.require_bpf()
    host.require_counting_per_cgroup()
    system.write(CONFIG, {"cgroups": {}})
    system.run(f"systemctl start {SERVICE}")
    system.wait_for_counts()
    system.run("systemd-run --unit=toucher bash -c 'while sleep 0.1; do :; done'")
    toucher = {"cgroup": "/system.slice/toucher.service", "event": "page-faults"}
    scrape = system.scrape_until(
        lambda scrape: any(s.value > 0 for s in scrape.select("pmu_cgroup_events_total", **toucher))
    )
    assert scrape.value("pmu_cgroup_status", status="ok") == 1
    assert scrape.value("pmu_cgroup_method_info", method="bpf") == 1
    assert system.show("NRestarts") == "0"
