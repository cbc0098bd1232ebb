"""The dashboards as files: current, provisioned, and of the types in @grafana/schema."""

import json
import shutil
import sys

import pytest
import yaml

from harness import ROOT, grafana
from harness.process import run

pytestmark = pytest.mark.xdist_group("grafana_schema")

UIDS = sorted(path.stem for path in grafana.FOLDER.glob("*.json"))
PLUGINS = {"timeseries": "TimeSeries", "table": "Table", "stat": "Stat"}
FOR_OLDER_GRAFANAS = {"custom.hidden"}
LONGEST_QUERY = 1100

# JSON has plain strings where the schema has enums.
PRELUDE = """
import type {Dashboard, FieldConfig} from '@grafana/schema';
type Plain<T> = T extends string ? `${T}` : T extends (infer U)[] ? Plain<U>[]
    : T extends object ? {[K in keyof T]: Plain<T[K]>} : T;
"""


@pytest.fixture(scope="module")
def typescript_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("schema")
    shutil.copytree(ROOT / "tests/slow/grafana_schema", folder, dirs_exist_ok=True)
    flags = ("--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
    run("npm", "ci", *flags, cwd=folder, timeout=600)
    return folder


def panels_of(uid):
    return grafana.load(uid)["panels"]


def typed_values(dashboard):
    """`Dashboard` leaves the panels' options and overrides open, so they get their own types."""
    yield "Dashboard", dashboard
    for panel in dashboard["panels"]:
        if panel["type"] == "row":
            continue
        plugin, fields = PLUGINS[panel["type"]], panel["fieldConfig"]
        yield f"{plugin}.Options", panel["options"]
        if "custom" in fields["defaults"]:
            yield f"Partial<{plugin}.FieldConfig>", fields["defaults"]["custom"]
        for override in fields["overrides"]:
            for setting in override["properties"]:
                if setting["id"] in FOR_OLDER_GRAFANAS:
                    continue
                path, value = setting["id"].removeprefix("custom."), setting["value"]
                kind = "FieldConfig" if path == setting["id"] else f"Partial<{plugin}.FieldConfig>"
                if path == "hideFrom.viz":
                    path, value = "hideFrom", {"viz": value, "legend": False, "tooltip": False}
                yield kind, {path: value}


def type_check(folder, dashboards, status):
    lines = [PRELUDE]
    for kind, name in PLUGINS.items():
        path = f"@grafana/schema/dist/esm/raw/composable/{kind}/panelcfg/x/{name}PanelCfg_types.gen"
        lines.append(f"import type * as {name} from '{path}';")
    values = [pair for dashboard in dashboards for pair in typed_values(dashboard)]
    for number, (kind, value) in enumerate(values):
        lines.append(f"const value{number}: Plain<{kind}> = {json.dumps(value, indent=1)};")
    (folder / "check.ts").write_text("\n".join(lines))

    flags = "--strict --noEmit --skipLibCheck --module preserve --target es2022".split()
    tsc = folder / "node_modules/.bin/tsc"
    return run(tsc, *flags, "check.ts", cwd=folder, status=status, timeout=300).stdout


def test_the_dashboards_fit_grafanas_schema(typescript_folder):
    type_check(typescript_folder, [grafana.load(uid) for uid in UIDS], status=0)


def test_the_schema_check_finds_mistakes(typescript_folder):
    dashboard = grafana.load("pmu-host")
    band = next(panel for panel in dashboard["panels"] if "repeat" in panel)
    band["repeatDirection"] = "sideways"
    band["options"]["legend"]["placement"] = "beneath"
    band["fieldConfig"]["overrides"][0]["properties"][0]["id"] = "custom.lineWidht"
    report = type_check(typescript_folder, [dashboard], status=2)
    assert all(mistake in report for mistake in ("sideways", "beneath", "lineWidht"))


def test_the_dashboards_are_what_their_source_gives(tmp_path):
    run(sys.executable, "-m", "scripts.dashboards", tmp_path, cwd=ROOT)
    fresh = {path.stem: json.loads(path.read_text()) for path in tmp_path.iterdir()}
    shipped = {uid: grafana.load(uid) for uid in UIDS}
    assert fresh == shipped, "run: python3 -m scripts.dashboards"


@pytest.mark.parametrize("uid", UIDS)
def test_every_query_goes_to_the_chosen_data_source(uid):
    dashboard = grafana.load(uid)
    first, *variables = dashboard["templating"]["list"]
    assert (first["type"], first["query"]) == ("datasource", "prometheus")
    users = [variable for variable in variables if variable["type"] == "query"]
    users += [target for panel in dashboard["panels"] for target in panel.get("targets", [])]
    assert {user["datasource"]["uid"] for user in users} == {"${" + first["name"] + "}"}


@pytest.mark.parametrize("uid", UIDS)
def test_queries_are_short_enough_to_read(uid):
    targets = [(it["title"], target) for it in panels_of(uid) for target in it.get("targets", [])]
    assert [title for title, target in targets if len(target["expr"]) > LONGEST_QUERY] == []


def test_the_copies_of_a_panel_have_the_same_axis():
    repeated = [it["fieldConfig"]["defaults"] for it in panels_of("pmu-host") if "repeat" in it]
    assert repeated and {(it.get("min"), it.get("max")) for it in repeated} == {(0, 1)}


def test_grafana_is_told_the_shipped_scrape_interval():
    def read(path):
        return yaml.safe_load((ROOT / "conf" / path).read_text())

    (job,) = read("prometheus/prometheus.yml")["scrape_configs"]
    (source,) = read("grafana/provisioning/datasources/pmu_exporter.yml")["datasources"]
    assert source["jsonData"]["timeInterval"] == job["scrape_interval"]
    (provider,) = read("grafana/provisioning/dashboards/pmu_exporter.yml")["providers"]
    assert provider["options"]["path"] in (ROOT / "docs/fleet.md").read_text()
