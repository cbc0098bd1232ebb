"""Grafana's JSON for numbers and graphs, and what all panels share."""

import string
from typing import Any, Optional

Json = dict[str, Any]

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
SHARE = "percentunit"
COUNT = "short"
BYTES_PER_SECOND = "Bps"
SECONDS = "s"
WATTS = "watt"
BYTES = "bytes"

# The same as on the status page.
REMOTE_SHARE_STEPS = {
    "mode": "absolute",
    "steps": [
        {"color": "green", "value": None},
        {"color": "orange", "value": 0.1},
        {"color": "red", "value": 0.4},
    ],
}


def target(index: int, expr: str, legend: str = "", kind: str = "range") -> Json:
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


def new_panel(kind: str, title: str, about: str, targets: list[Json], **defaults: Any) -> Json:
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


def configure(panel: Json, **defaults: Any) -> Json:
    """Sets properties of all series, and returns the panel."""
    panel["fieldConfig"]["defaults"].update(defaults)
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
    panel = new_panel(
        "stat",
        title,
        about,
        [target(0, expr, legend, "instant")],
        unit=unit,
        noValue="not measured",
    )
    if unit == SHARE:
        configure(panel, decimals=1)
    if steps:
        configure(panel, thresholds=steps)
    panel["options"] = {
        "reduceOptions": {"calcs": ["last"]},
        "colorMode": "value" if steps else "none",
        "graphMode": "none",
        "justifyMode": "auto",
        "orientation": "auto",
        "textMode": "auto",
        "wideLayout": False,  # Else a value stands next to the following name.
        "text": {"titleSize": 14, "valueSize": 28},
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
    panel = new_panel(
        "timeseries",
        title,
        about,
        [target(index, expr, legend) for index, (legend, expr) in enumerate(lines)],
        unit=unit,
        min=0,
        noValue="not measured",
        color={"mode": "palette-classic"},
        custom={"lineWidth": 2, "fillOpacity": 0, "showPoints": "never", "spanNulls": False},
    )
    panel["options"] = _legend(True)
    return panel


def band_graph(title: str, about: str, value: str, margin: str, colour: str) -> Json:
    """A share inside its error band, on an axis that is the same in every copy of the panel."""
    panel = graph(
        title,
        about,
        SHARE,
        ("value", value),
        ("upper", f"clamp_max(({value}) + ({margin}), 1)"),
        ("lower", f"clamp_min(({value}) - ({margin}), 0)"),
    )
    panel["options"] = _legend(False)
    configure(panel, color={"mode": "fixed", "fixedColor": colour}, max=1)
    override(panel, "lower", {"custom.lineWidth": 0})
    return override(
        panel,
        "upper",
        {"custom.lineWidth": 0, "custom.fillBelowTo": "lower", "custom.fillOpacity": 25},
    )


def stacked(panel: Json, colours: dict[str, str]) -> Json:
    """Stacks a graph's lines. `colours` may name some."""
    custom = panel["fieldConfig"]["defaults"]["custom"]
    custom.update(lineWidth=1, fillOpacity=70, stacking={"mode": "normal"})
    for line, colour in colours.items():
        override(panel, line, {"color": {"mode": "fixed", "fixedColor": colour}})
    return panel


def logarithmic(panel: Json) -> Json:
    """Linear below 1, so that a count of zero is still drawn."""
    scale = {"type": "symlog", "log": 10, "linearThreshold": 1}
    panel["fieldConfig"]["defaults"]["custom"]["scaleDistribution"] = scale
    return panel


def in_words(panel: Json) -> Json:
    """Turns label values in the names of series into words, such as "demand data, exact"."""
    panel["transformations"] = [
        {"id": "renameByRegex", "options": {"regex": old, "renamePattern": new}}
        for old, new in (("/_/g", " "), ("/exact bound/", "exact"))
    ]
    return panel
