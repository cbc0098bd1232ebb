"""Every query of the dashboards, on a real Prometheus with the shipped config and rules.

It holds some minutes of six lab machines, and scrapes this host's daemon and a dead target.
"""

import contextlib
import socket

import pytest
import yaml

from harness import ROOT, host
from harness.backfill import backfill
from harness.daemon import Daemon, with_free_port
from harness.fleet import Recording, write_storage
from harness.grafana import OpenDashboard
from harness.lab import DRAM
from harness.process import write_file
from harness.prometheus import Prometheus

pytestmark = pytest.mark.xdist_group("fleet")

# Two services that wake now and then, on different sockets.
SERVICES = r"""
mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
preload mkdir taskset
start_service() {
    mkdir -p "/sys/fs/cgroup/system.slice/$1"
    (
        echo $BASHPID >"/sys/fs/cgroup/system.slice/$1/cgroup.procs"
        exec taskset -c "$2" /run/bin/busybox sh -c 'while sleep 4; do :; done'
    ) &>/dev/null &
}
start_service web.service 0
start_service 'db\x2dmain.service' 3
start_daemon
"""
UNPRIVILEGED = "chmod a+rX . config.json; start_daemon " + " ".join(host.AS_NOBODY)

# The lab gives bus locks an arbitrary rate, which is that of a storm.
METRICS = [
    "dram_read_ratio",
    "remote_dram_read_ratio",
    "read_latency_cycles",
    "instructions_per_cycle",
    "bus_locks_per_second",
]

OF_SOCKETS = ["memory_bandwidth", "dram_latency", "socket_link_traffic", "energy"]

IN_GRAPHS = ["numa_node:pmu_scope_info:named", "numa_node:pmu_derived_standard_error:mean5m"]

# Each `aggregate` occurs once.
MACHINES = {
    "stepped": dict(
        machine="sapphirerapids",
        n_scrapes=14,
        prepare=SERVICES + "set_load step:100000",
        config={
            "metrics": [*METRICS[:4], "topdown"],
            "cgroups": {"match": ["/system.slice/*.service"]},
            "correction": False,  # Its slopes would remember the share from before the step.
        },
    ),
    "by-cpu": dict(machine="haswell-ep", config={"aggregate": "cpu"}),
    "by-socket": dict(
        machine="skylake-sp", config={"aggregate": "socket", "metrics": METRICS + OF_SOCKETS}
    ),
    "by-host": dict(machine="zen4", config={"aggregate": "host"}),
    "hybrid": dict(machine="alderlake", config={"aggregate": "core"}),
}


@pytest.fixture(scope="module")
def recordings(lab):
    found = {name: Recording(lab, **how) for name, how in MACHINES.items()}
    return found | {"unprivileged": Recording(lab, "icelake-sp", UNPRIVILEGED, n_scrapes=2)}


def shipped_config(ports):
    """Only the targets, the pace and the folder of the rule files differ."""
    folder = ROOT / "conf/prometheus"
    config = yaml.safe_load((folder / "prometheus.yml").read_text())
    config["rule_files"] = [str(folder / name) for name in config["rule_files"]]
    config["global"]["evaluation_interval"] = "1s"
    (job,) = config["scrape_configs"]
    job["scrape_interval"] = "1s"
    job["static_configs"] = [
        {"targets": [f"127.0.0.1:{port}"], "labels": {"instance": name}}
        for name, port in ports.items()
    ]
    return config


@pytest.fixture(scope="module")
def prometheus(recordings, binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    with contextlib.ExitStack() as stack:

        def start(server):
            stack.callback(server.stop)
            server.wait_until_listening()
            return server

        config = write_file(folder / "config.json", with_free_port({"metrics": []}))
        daemon = start(Daemon([binary], config, folder / "daemon.log"))
        dead = stack.enter_context(socket.socket())
        dead.bind(("127.0.0.1", 0))
        ports = {"live": daemon.port, "dead": dead.getsockname()[1]}

        scrapes = {name: recording.scrapes for name, recording in recordings.items()}
        storage = write_storage(folder, scrapes)
        backfill(folder, storage, 8, IN_GRAPHS)
        server = start(Prometheus(folder, shipped_config(ports), storage))
        server.wait_for('instance:pmu_cpu_info:latest{instance="live"}')
        server.wait_for('ALERTS{alertname="PmuExporterDown"}')
        server.wait_for("count_over_time(instance:pmu_memory_written_bytes:rate5m[1m]) > 1")
        yield server


@pytest.fixture(scope="module")
def show(prometheus):
    # On a busy machine a scrape may miss its timeout of one second.
    ((_, now),) = prometheus.wait_for(
        'vector(time()) and on() min_over_time(up{instance="live"}[3s]) == 1'
    )
    return lambda uid, **variables: OpenDashboard(prometheus, now, uid, **variables)


def true_remote_share(recording, requests="demand_data", **where):
    """Over the ten scrapes, or fewer, that lie within the rules' five minutes."""
    kinds = ["demand_read"] + (["prefetch_read"] if "prefetch" in requests else [])
    traffic = recording.truths[-1] - recording.truths[-10:][0]
    return pytest.approx(traffic.share("remote_dram", DRAM, request=kinds, **where), rel=0.005)


# The services here are nearly idle, and have no memory controller. test_dashboard_pictures.py has
# busy ones.
NEED_PLACEMENT = {
    "Workloads",
    "Workloads with the most remote DRAM reads",
    "Workloads that are only predicted to read remote DRAM",
}


def test_every_rule_runs(prometheus):
    rules = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
    assert rules and [rule for rule in rules if rule["health"] == "err"] == []


def test_the_right_alerts_are_pending(prometheus):
    alerts = {(labels["alertname"], labels["instance"]) for labels, _ in prometheus.query("ALERTS")}
    assert {alert for alert in alerts if alert[1] != "live"} == {
        ("PmuRemoteDramShareHigh", "stepped"),
        ("PmuBusLockStorm", "by-socket"),
        ("PmuCountersDenied", "unprivileged"),
        ("PmuExporterDown", "dead"),
    }


@pytest.mark.parametrize("metric", ["remote_dram_read_ratio", "dram_read_ratio"])
def test_every_fleet_query_returns_data(show, metric):
    fleet = show("pmu-fleet", metric=metric)
    assert all(fleet.options.values()), fleet.options
    assert fleet.lacking_data() <= NEED_PLACEMENT


def test_the_host_with_the_step_tops_the_list(show, recordings):
    rows = show("pmu-fleet").rows("Worst hosts")
    assert rows[0]["instance"] == "stepped"
    assert sorted(row["instance"] for row in rows) == sorted(set(MACHINES) - {"hybrid"})
    for row in rows:
        assert row["Share"] == true_remote_share(recordings[row["instance"]], row["requests"])
        assert row["microarchitecture"] and row["Such reads/s"] > 0
        assert 0 <= row["Error"] < 0.01 and 0.1 < row["Coverage"] <= 1


def test_the_list_can_be_narrowed(show):
    def hosts(**variables):
        return [row["instance"] for row in show("pmu-fleet", **variables).rows("Worst hosts")]

    assert hosts(requests="demand_and_prefetch_data") == ["by-cpu"]
    assert hosts(min_reads="1e12") == []


def test_hosts_that_cannot_measure_say_why(show):
    rows = show("pmu-fleet").rows("Hosts that cannot measure")
    assert sorted((row["instance"], row["status"]) for row in rows) == [
        ("dead", "down"),
        ("hybrid", "unsupported"),
        ("live", "not_configured"),
        ("unprivileged", "denied"),
    ]


def test_two_clicks_lead_from_the_fleet_to_a_service(show, recordings):
    fleet = show("pmu-fleet")
    worst = fleet.click("Worst hosts", "instance", fleet.rows("Worst hosts")[0])
    rows = {row["workload"]: row for row in worst.rows("Workloads")}
    assert sum(row["Part"] for row in rows.values()) == pytest.approx(1)

    for name, cpu in {"web": 0, "db-main": 3}.items():
        service = worst.click("Workloads", "workload", rows[name])
        ((_, line),), _ = service.results(service.panel("Measured remote share"))
        assert line[-1] == true_remote_share(recordings["stepped"], cpu=cpu)


def test_the_other_links_lead_to_their_row(show):
    fleet = show("pmu-fleet")
    title = "Workloads with the most remote DRAM reads"
    row = next(row for row in fleet.rows(title) if row["workload"] == "db-main")
    service = fleet.click(title, "workload", row)
    (namesake,) = service.rows("$same_name on every host")
    again = service.click("$same_name on every host", "workload", namesake)
    assert (again.values["instance"], again.values["cgroup"]) == ("stepped", row["cgroup"])


TOPDOWN = {"Pipeline slots: $scope", "Memory bound", "Core bound"}
SOCKETS = {"Memory bandwidth", "DRAM latency", "Traffic between sockets", "Power"}
CGROUPS = {"Remote reads a second", "Free memory"}
NO_REMOTE_SHARE = {"Remote share", "Its error", "Its coverage", "Remote share: $scope"}
NODES = ["node 0", "node 1"]
KINDS = ["node 0 efficiency", "node 0 performance"]


@pytest.mark.parametrize(
    "instance, scopes, missing",
    [
        ("stepped", NODES, SOCKETS),
        ("by-cpu", NODES, {"Alerts", *CGROUPS, *TOPDOWN, *SOCKETS}),
        ("by-socket", ["socket 0", "socket 1"], CGROUPS | TOPDOWN),
        ("by-host", ["host"], {"Alerts", *CGROUPS, *TOPDOWN, *SOCKETS}),
        ("hybrid", KINDS, {"Alerts", *CGROUPS, *TOPDOWN, *SOCKETS, *NO_REMOTE_SHARE}),
    ],
)
def test_a_host_lacks_only_what_it_does_not_measure(show, instance, scopes, missing):
    board = show("pmu-host", instance=instance)
    assert list(board.options["scope"]) == scopes
    assert board.lacking_data() - NEED_PLACEMENT == {"Stalled cycles", *missing}


@pytest.mark.parametrize("instance", MACHINES)
def test_a_metric_and_an_event_can_be_plotted_with_any_aggregate(show, instance):
    board = show("pmu-metric", instance=instance, metric="instructions_per_cycle", event="cycles")
    assert board.lacking_data() == (set() if instance == "stepped" else {"By workload"})


def test_each_socket_has_its_latency_links_and_power(show):
    board = show("pmu-host", instance="by-socket")

    def latest(title):
        return [[line[-1] for _, line in query] for query in board.results(board.panel(title))]

    local, remote = latest("DRAM latency")
    assert local == pytest.approx([100e-9] * 2, rel=0.01) and min(remote) > 125e-9
    sent, received = latest("Traffic between sockets")
    assert sent == pytest.approx(received[::-1], rel=0.1) and min(sent) > 0
    package, dram = latest("Power")
    assert len(package) == 2 and min(package) > 40 > max(dram) > 5


def test_the_pipelines_slots_add_up_and_show_the_step(show):
    board = show("pmu-host", instance="stepped")
    parts = board.results(board.panel("Pipeline slots: $scope"))
    for node in 0, 1:
        assert sum(part[node][1][-1] for part in parts) == pytest.approx(1, abs=0.001)
    (memory,) = board.results(board.panel("Memory bound"))
    assert len(memory) == 2 and all(line[-1] > line[0] for _, line in memory)


def test_a_host_that_cannot_measure_shows_no_number(show):
    board = show("pmu-host", instance="unprivileged")
    shown = {panel["title"] for panel in board.panels} - board.lacking_data()
    assert shown == {"CPU", "Alerts", "Metrics"}
    assert {row["status"] for row in board.rows("Metrics")} == {"denied"}


def test_the_step_shows_inside_each_nodes_band(show, recordings):
    board = show("pmu-host", instance="stepped")
    lines, uppers, lowers = board.results(board.panel("Remote share: $scope"))
    assert [labels["scope"] for labels, _ in lines] == ["node 0", "node 1"]
    for node, ((_, line), (_, upper), (_, lower)) in enumerate(zip(lines, uppers, lowers)):
        assert line[-1] == true_remote_share(recordings["stepped"], socket=node)
        assert line[-1] - line[0] == pytest.approx(0.4, abs=0.01)
        assert lower[-1] <= line[-1] <= upper[-1]
        assert max(high - low for high, low in zip(upper, lower)) > 0


def test_memory_bandwidth_is_the_true_one(show, recordings):
    fleet = show("pmu-fleet")
    (row,) = fleet.rows("Busiest memory")
    board = fleet.click("Busiest memory", "instance", row)
    truth = recordings["by-socket"].guest.between(0, 4)
    read, written = board.results(board.panel("Memory bandwidth"))
    # A rate over five minutes of a shorter recording is too low, alike for all series.
    shares = [line[-1] / row["Total"] for _, line in read + written]
    moved = [truth.of_socket(n, f"dram_{way}_bytes") for way in ("read", "written") for n in (0, 1)]
    assert shares == pytest.approx([it / sum(moved) for it in moved], rel=0.01)
