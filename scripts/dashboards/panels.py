"""Grafana's JSON for each kind of panel that the dashboards use."""

import string
from typing import Any, NamedTuple, Optional, Sequence

Json = dict[str, Any]

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
SHARE = "percentunit"
COUNT = "short"
BYTES_PER_SECOND = "Bps"
SECONDS = "s"
WATTS = "watt"

# The same as on the status page; the upper one is also the alert's.
REMOTE_SHARE_STEPS = {
    "mode": "absolute",
    "steps": [
        {"color": "green", "value": None},
        {"color": "orange", "value": 0.1},
        {"color": "red", "value": 0.4},
    ],
}


class Column(NamedTuple):
    """A table's column of numbers."""

    title: str
    expr: str
    unit: str


def _target(index: int, expr: str, legend: str = "", kind: str = "range") -> Json:
    return {
        "refId": string.ascii_uppercase[index],
        "datasource": DATASOURCE,
        "expr": expr,
        "legendFormat": legend or "__auto",
        "range": kind == "range",
        "instant": kind != "range",
        "format": "table" if kind == "table" else "time_series",
        # With the shipped scrape interval as the least step, $__rate_interval holds four samples.
        "interval": "30s",
    }


def _panel(kind: str, title: str, about: str, targets: list[Json], **defaults: Any) -> Json:
    return {
        "type": kind,
        "title": title,
        "description": about,
        "datasource": DATASOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": defaults, "overrides": []},
    }


def override(panel: Json, field: str, properties: Json) -> Json:
    """Sets properties of one series or column, and returns the panel."""
    panel["fieldConfig"]["overrides"].append(
        {
            "matcher": {"id": "byName", "options": field},
            "properties": [{"id": key, "value": value} for key, value in properties.items()],
        }
    )
    return panel


def _legend(shown: bool) -> Json:
    return {
        "legend": {"showLegend": shown, "displayMode": "list", "placement": "bottom", "calcs": []},
        "tooltip": {"mode": "multi", "sort": "desc"},
    }


def stat(
    title: str, about: str, expr: str, unit: str, legend: str = "", steps: Optional[Json] = None
) -> Json:
    """The present value. An instant query, so that what is no longer measured is not shown."""
    panel = _panel(
        "stat",
        title,
        about,
        [_target(0, expr, legend, "instant")],
        unit=unit,
        noValue="not measured",
    )
    if steps:
        panel["fieldConfig"]["defaults"]["thresholds"] = steps
    panel["options"] = {
        "reduceOptions": {"calcs": ["last"]},
        "colorMode": "value" if steps else "none",
        "graphMode": "none",
        "justifyMode": "auto",
        "orientation": "auto",
        "textMode": "auto",
        "wideLayout": True,
        "showPercentChange": False,
        "percentChangeColorMode": "standard",
    }
    return panel


def label_stat(title: str, about: str, expr: str, legend: str) -> Json:
    """Shows a series' labels in place of its value."""
    panel = stat(title, about, expr, "none", legend)
    panel["options"].update(textMode="name", text={"valueSize": 20})
    return panel


def graph(title: str, about: str, unit: str, *lines: tuple[str, str]) -> Json:
    """Each line is a legend and a query. Gaps stay gaps."""
    panel = _panel(
        "timeseries",
        title,
        about,
        [_target(index, expr, legend) for index, (legend, expr) in enumerate(lines)],
        unit=unit,
        min=0,
        noValue="not measured",
        color={"mode": "palette-classic"},
        custom={"lineWidth": 2, "fillOpacity": 0, "showPoints": "never", "spanNulls": False},
    )
    panel["options"] = _legend(True)
    return panel


def band_graph(title: str, about: str, unit: str, value: str, margin: str, colour: str) -> Json:
    """One line inside its error band."""
    panel = graph(
        title,
        about,
        unit,
        ("value", value),
        ("upper", f"({value}) + ({margin})"),
        ("lower", f"clamp_min(({value}) - ({margin}), 0)"),
    )
    panel["options"] = _legend(False)
    panel["fieldConfig"]["defaults"]["color"] = {"mode": "fixed", "fixedColor": colour}
    override(panel, "lower", {"custom.lineWidth": 0})
    return override(
        panel,
        "upper",
        {"custom.lineWidth": 0, "custom.fillBelowTo": "lower", "custom.fillOpacity": 25},
    )


def histogram(title: str, about: str, expr: str) -> Json:
    """How many series have each share, in steps of five points."""
    panel = _panel(
        "histogram",
        title,
        about,
        [_target(0, expr, kind="table")],
        unit=SHARE,
        displayName="Hosts",
        color={"mode": "fixed", "fixedColor": "blue"},
        custom={"fillOpacity": 70},
    )
    panel["options"] = {**_legend(False), "bucketSize": 0.05}
    return panel


def table(
    title: str, about: str, labels: dict[str, str], columns: Sequence[Column], empty: str
) -> Json:
    """Joins the columns' results on their labels, and sorts by the first column, downwards.

    `labels` gives the title of each label to show. A column without a title is not shown.
    """
    targets = [_target(index, column.expr, kind="table") for index, column in enumerate(columns)]
    values = [f"Value #{target['refId']}" if len(targets) > 1 else "Value" for target in targets]
    shown = {value: column for value, column in zip(values, columns) if column.title}
    fields = [*labels, *shown]

    panel = _panel("table", title, about, targets, noValue=empty)
    panel["options"] = {"showHeader": True, "frameIndex": 0, "cellHeight": "sm"}
    if shown:
        panel["options"]["sortBy"] = [{"displayName": columns[0].title, "desc": True}]
    panel["transformations"] = [
        {"id": "merge", "options": {}},
        {"id": "filterFieldsByName", "options": {"include": {"names": fields}}},
        {"id": "organize", "options": {"indexByName": {f: i for i, f in enumerate(fields)}}},
    ]
    for label, name in labels.items():
        override(panel, label, {"displayName": name, "noValue": "-"})
    for value, column in shown.items():
        override(panel, value, {"displayName": column.title, "unit": column.unit, "noValue": "-"})
    return panel


def link(panel: Json, label: str, dashboard: str, **variables: str) -> Json:
    """Makes a table's column open a dashboard. The cell becomes the variable of its name."""
    variables[label] = "${__value.raw:percentencode}"
    query = "".join(f"&var-{name}={value}" for name, value in variables.items())
    url = f"/d/{dashboard}?${{__url_time_range}}&${{datasource:queryparam}}{query}"
    return override(panel, label, {"links": [{"title": "Open", "url": url}]})


def explain_status(panel: Json) -> Json:
    """Spells out a table's `status` column."""
    reasons = {
        "partial": "some CPUs were not counted",
        "paused": "resume it with SIGUSR2",
        "no_pmu": "the kernel has no counters, as in most virtual machines",
        "unsupported": "this CPU or kernel cannot count it",
        "denied": "needs CAP_PERFMON, or CAP_SYS_ADMIN at perf_event_paranoid=3",
        "error": "see the host's status page",
        "implausible": "a counter stands still although its CPU works",
        "starved": "another program holds the counters",
        "pending": "just started",
        "not_configured": "add it to the host's `metrics`",
        "down": "the scrape fails",
    }
    texts = {status: {"text": f"{status}: {reason}"} for status, reason in reasons.items()}
    return override(panel, "status", {"mappings": [{"type": "value", "options": texts}]})
