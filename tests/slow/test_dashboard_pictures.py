"""The dashboards as an engineer on call sees them, drawn with Grafana's libraries in Chromium.

A real Prometheus runs the shipped rules on half an hour of a small fleet, which is replayed from
the lab's recordings of the recommended config. `-- -k dashboard_pictures -rP` prints where the
pictures are.
"""

import re

import pytest

from harness import drawing, recordings, rules
from harness.backfill import backfill
from harness.browser import Browser
from harness.fleet import SCRAPE_SECONDS, write_storage
from harness.grafana import OpenDashboard
from harness.process import write_file
from harness.prometheus import Prometheus

pytestmark = pytest.mark.xdist_group("dashboard_pictures")

MINUTES, HISTORY = 30, 36
NARROW, WIDE = 1280, 1920
DB, POD = "postgresql@15-main", "storefront/checkout-api/server"
BAD, GOOD, LONG, CROWDED, VM, DENIED, AMD = (
    "db-11.fra1.example.org:10422",
    "db-12.fra1.example.org:10422",
    "ip-10-142-117-203.eu-central-1.compute.internal:10422",
    "db-07.ams2.example.org:10422",
    "vm-3.fra1.example.org:10422",
    "locked.fra1.example.org:10422",
    "search-2.ams2.example.org:10422",
)
# Each host's scenes, with their minutes. Only whole-host has every series.
FLEET = {
    BAD: [("whole-host/mended", 16), ("whole-host/misplaced", 20)],
    GOOD: [("whole-host/mended", HISTORY)],
    LONG: [("two-nodes/crossed", HISTORY)],
    CROWDED: [("two-nodes/mended", 12), ("two-nodes/misplaced", 24)],
    VM: [("two-nodes/misplaced-unmeasured", HISTORY)],
    DENIED: [("steady/denied", HISTORY)],
    AMD: [("amd-nodes/next-node", HISTORY)],
}
# The second host's pods are other replicas.
OTHER_PODS = {"x2k4q": "5tq7w", "m8zrt": "vb9dh", "3c9a1e": "77d204"}


def scrapes(instance):
    replayed = recordings.replay(FLEET[instance], instance)
    for step in range(2 * HISTORY + 1):
        lines = []
        for series, samples in replayed.items():
            before, after = samples[step // 2], samples[(step + 1) // 2]
            if before is not None and after is not None:
                value = (before + after) / 2 if recordings.is_counter(series) else after
                bare = re.sub(r'job="[^"]*",instance="[^"]*",?', "", series).removesuffix("{}")
                lines.append(f"{bare} {value}")
        text = "\n".join(lines)
        for old, new in OTHER_PODS.items() if instance == GOOD else ():
            text = text.replace(old, new)
        yield (2 * HISTORY - step) * SCRAPE_SECONDS, text


def rules_that_do_not_wait(folder):
    alerts = [{**alert, "for": "0s"} for alert in rules.ALERTS.values()]
    group = {"name": "all", "rules": [*rules.RECORDS.values(), *alerts]}
    return str(write_file(folder / "rules.yml", {"groups": [group]}))


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    storage = write_storage(folder, {instance: scrapes(instance) for instance in FLEET})
    backfill(folder, storage, MINUTES + 1)
    config = {
        "global": {"evaluation_interval": "3s"},
        "rule_files": [rules_that_do_not_wait(folder)],
    }
    server = Prometheus(folder, config, storage)
    try:
        server.wait_until_listening()
        ((_, now),) = server.wait_for(
            'max(timestamp(ALERTS{alertname="PmuCountersDenied"})) + 0.001'
        )
        yield lambda uid, **variables: OpenDashboard(server, now, uid, MINUTES, **variables)
    finally:
        server.stop()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


def row_of(board, title, **labels):
    (row,) = (row for row in board.rows(title) if labels.items() <= row.items())
    return row


def shown_rows(browser, title):
    """The cells of a drawn table, with its header."""
    return browser.evaluate(
        "[...[...document.querySelectorAll('.panel')].find(it => it.dataset.title == arguments[0])"
        ".querySelectorAll('[role=row]')].map(row => [...row.children].map(it => it.textContent))",
        title,
    )


VIEWS = {
    "fleet": ("pmu-fleet", {}),
    "host": ("pmu-host", {"instance": BAD}),
    "host-with-four-nodes": ("pmu-host", {"instance": AMD}),
    "host-without-counts": ("pmu-host", {"instance": VM}),
    "host-denied": ("pmu-host", {"instance": DENIED}),
    "service": ("pmu-service", {"name": DB, "instance": BAD}),
    "pod": ("pmu-service", {"name": POD}),
    "vendor-metric": (
        "pmu-metric",
        {"instance": BAD, "metric": "vendor_llc_demand_data_read_miss_latency_for_remote_requests"},
    ),
    "metric": ("pmu-metric", {"instance": BAD, "metric": "read_latency_cycles"}),
}


@pytest.mark.parametrize("view, width", [*((view, NARROW) for view in VIEWS), ("fleet", WIDE)])
def test_no_text_is_cut_off(show, browser, tmp_path, view, width):
    uid, variables = VIEWS[view]
    board = show(uid, **variables)
    drawing.draw(browser, board, width)
    browser.save_screenshot(tmp_path / f"{view}.png")
    assert browser.texts("[role=gridcell]")
    assert drawing.cut_texts(browser) == []
    # Only metrics, events, formulas and paths may have underscores.
    captions = browser.texts("[role=columnheader], .panel h2, [class*=LegendLabel]")
    for name in "metric", "event":
        captions = [it.replace(board.values.get(name, ""), "") for it in captions]
    assert [it for it in captions if re.search("_|Value #", it)] == []


def test_the_check_finds_text_that_is_cut_off(show, browser):
    board = show("pmu-fleet")

    def spoil(title, field, **properties):
        settings = [{"id": f"custom.{key}", "value": value} for key, value in properties.items()]
        board.panel(title)["fieldConfig"]["overrides"].append(
            {"matcher": {"id": "byName", "options": field}, "properties": settings}
        )

    spoil("Worst hosts", "instance", width=120, minWidth=50, wrapText=False)
    spoil("Worst hosts", "Value #D", width=60)
    spoil("Alerts", "instance", width=NARROW)
    title = board.panel("Hosts by share")["title"] = "Hosts by share " * 10
    drawing.draw(browser, board, NARROW)
    assert set(drawing.cut_texts(browser)) >= {
        ("Worst hosts", BAD),
        ("Worst hosts", "Such reads/s"),
        ("Alerts", "the last columns"),
        (title, title),
    }


def test_every_panel_works_with_the_recommended_config(show):
    assert show("pmu-fleet").lacking_data() == set()
    assert show("pmu-host", instance=BAD).lacking_data() == set()
    assert show("pmu-metric", instance=BAD).lacking_data() == set()
    for name in DB, POD:
        assert show("pmu-service", name=name, instance=BAD).lacking_data() == set()


def test_an_alert_leads_to_its_host_and_workload(show):
    fleet = show("pmu-fleet")
    alert = row_of(fleet, "Alerts", alertname="PmuWorkloadMisplaced", instance=BAD, workload=DB)
    workload = fleet.click("Alerts", "workload", alert)
    assert row_of(workload, "Placement", workload=DB)["verdict"] == "memory_elsewhere"

    alert = row_of(fleet, "Alerts", alertname="PmuRemoteDramShareHigh", instance=CROWDED)
    host = fleet.click("Alerts", "instance", alert)
    assert alert["numa_node"] == "1" and host.rows("Workloads")[0]["workload"] == DB
    workload = host.click("Workloads", "workload", host.rows("Workloads")[0])
    assert (workload.values["instance"], workload.values["same_name"]) == (CROWDED, DB)


def test_a_name_with_escapes_leads_to_its_workload(show):
    host = show("pmu-host", instance=LONG)
    guest = host.click("Workloads", "workload", row_of(host, "Workloads", workload="web-1"))
    assert "\\x2d" in guest.values["cgroup"]
    assert guest.options["cgroup"][guest.values["cgroup"]] == "web-1"
    assert row_of(guest, "Placement")["kind"] == "vm"


def test_a_prediction_is_never_shown_as_measured(show, browser):
    drawing.draw(browser, show("pmu-service", name=DB), NARROW)
    header, *rows = shown_rows(browser, f"{DB} on every host")
    cells = {row[1]: dict(zip(header, row)) for row in rows}
    assert len(rows) == len(cells) and {BAD, GOOD, VM, CROWDED} <= set(cells)
    assert cells[VM]["Measured"] == "-" and float(cells[VM]["Predicted"][:-1]) > 65
    assert cells[VM]["Verdict"] == cells[BAD]["Verdict"] == "memory elsewhere"
    assert float(cells[BAD]["Measured"][:-1]) > 60 > 5 > float(cells[GOOD]["Measured"][:-1])

    predicted = show("pmu-fleet").rows("Workloads that are only predicted to read remote DRAM")
    assert {row["instance"] for row in predicted} == {VM} and predicted[0]["workload"] == DB


def test_a_pods_replicas_are_compared_across_hosts(show):
    board = show("pmu-service", name=POD)
    assert list(board.options["instance"]) == [BAD, GOOD]
    rows = board.rows("$same_name on every host")
    assert len({row["cgroup"] for row in rows}) == 4
    assert {(row["instance"], row["workload"][-12:-7], row["verdict"]) for row in rows} == {
        (BAD, "x2k4q", "local"),
        (BAD, "m8zrt", "memory_elsewhere"),
        (GOOD, "5tq7w", "local"),
        (GOOD, "vb9dh", "memory_elsewhere"),
    }


def test_any_metric_can_be_chosen_and_plotted(show):
    scene = recordings.load("whole-host/misplaced")
    host = show("pmu-host", instance=BAD)
    values = {}
    for row in host.rows("Metrics"):
        if row["status"] == "ok":
            board = host.click("Metrics", "metric", row)
            (lines,) = board.results(board.panel("$metric"))
            values[row["metric"]] = {labels["scope"]: line[-1] for labels, line in lines}
            assert BAD in {it["instance"] for it in board.rows("Hosts")}, row["metric"]
    assert [metric for metric, lines in values.items() if not lines] == []
    assert {"memory_bandwidth", "energy_dram", "dram_latency_local", "vendor_smi_num"} < set(values)
    for metric, scope, labels in [
        ("custom_cycles_per_instruction", "node 1", 'socket="1",numa_node="1"'),
        (VIEWS["vendor-metric"][1]["metric"], "socket 0", 'socket="0"'),
    ]:
        assert values[metric][scope] == pytest.approx(scene[f"pmu_{metric}{{{labels}}}"], rel=0.02)


def test_rates_are_per_second_of_covered_time(show):
    """The scene is so short that its totals cover less time than passed."""
    scene = recordings.load("whole-host/misplaced")

    def rate(family, covered):
        total = sum(value for series, value in scene.items() if re.match(family, series))
        assert abs(scene[covered] - 1) > 0.03
        return pytest.approx(total / scene[covered], rel=0.005)

    def latest(board, title, query=0):
        results = board.results(board.panel(title))[query]
        return sum(it[-1] if isinstance(it, list) else it for _, it in results)

    host = show("pmu-host", instance=BAD)
    of_metric = 'pmu_derived_covered_seconds_total{{metric="{}"}}'.format
    reads = 'pmu_derived_numerator_total{metric="dram_read_ratio"'
    assert latest(host, "DRAM reads/s") == rate(reads, of_metric("dram_read_ratio"))
    energy = 'pmu_energy_joules_total.*"package"'
    assert latest(host, "Power") == rate(energy, of_metric("energy_package"))
    sent = 'pmu_socket_link_bytes_total.*"transmit"'
    covered = of_metric("socket_link_traffic_transmit")
    assert latest(host, "Traffic between sockets") == rate(sent, covered)
    event = show("pmu-metric", instance=BAD, event="cycles")
    covered = 'pmu_event_covered_seconds_total{event="cycles"}'
    assert latest(event, "$event, a second") == rate('pmu_events_total{event="cycles"', covered)
