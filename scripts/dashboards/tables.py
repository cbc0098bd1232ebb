"""Tables. Every column has a width, and label values are shown in words."""

import math
from typing import NamedTuple, Optional, Sequence

from .panels import SHARE, Json, new_panel, override, target


class Column(NamedTuple):
    """A column of numbers. One without a title is not shown, and only brings its labels."""

    title: str
    expr: str
    unit: str = "none"
    decimals: Optional[int] = None


class Label(NamedTuple):
    """A column of text. Those without a width share what is left. Long texts wrap."""

    title: str
    width: Optional[int] = None
    mappings: Sequence[Json] = ()


def words(texts: dict[str, str], **colours: str) -> list[Json]:
    options = {value: {"text": text} for value, text in texts.items()}
    for value, colour in colours.items():
        options[value]["color"] = colour
    return [{"type": "value", "options": options}]


SPACES = [{"type": "regex", "options": {"pattern": "/_/g", "result": {"text": " "}}}]
BOUNDS = {"exact": "exact", "lower": "at least", "upper": "at most"}
VERDICTS = {
    "idle": "idle",
    "local": "local",
    "spans_nodes": "spans nodes",
    "node_full": "node full",
    "memory_elsewhere": "memory elsewhere",
}
VERDICT_COLOURS = {"spans_nodes": "orange", "node_full": "red", "memory_elsewhere": "red"}
STATUSES = {
    "ok": "ok",
    "partial": "partial: some CPUs were not counted",
    "paused": "paused: resume it with SIGUSR2",
    "no_pmu": "no PMU: the kernel has no counters, as in most virtual machines",
    "unsupported": "unsupported: this CPU or kernel cannot count it",
    "denied": "denied: needs CAP_PERFMON, or CAP_SYS_ADMIN at perf_event_paranoid=3",
    "error": "error: see the host's status page",
    "implausible": "implausible: a counter stands still although its CPU works",
    "starved": "starved: another program holds the counters",
    "pending": "pending: just started",
    "too_few_rounds": "too few rounds: just started, or the window is too short",
    "not_configured": "not configured: add it to the host's metrics",
    "down": "down: the scrape fails",
}
METHODS = {"one_group": "together", "several_turns": "in turns", "several_pmus": "on several PMUs"}

LABELS = {
    "alertname": Label("Alert", 280),
    "alertstate": Label("State", 80, words({"firing": "firing"}, firing="red")),
    "bound": Label("Bound", 80, words(BOUNDS)),
    "cgroup": Label("cgroup"),
    "core_type": Label("Cores", 110),
    "expr": Label("Formula"),
    "instance": Label("Host"),
    "kind": Label("Kind", 90),
    "method": Label("Inputs counted", 140, words(METHODS)),
    "metric": Label("Metric"),
    "microarchitecture": Label("CPU", 160),
    "numa_node": Label("Node", 70),
    "requests": Label("Requests", 215, SPACES),
    "status": Label("Status", 330, words(STATUSES)),
    "unit": Label("Unit", 150),
    "verdict": Label("Verdict", 145, words(VERDICTS, **VERDICT_COLOURS)),
    "workload": Label("Workload"),
}


def _label_properties(label: Label) -> Json:
    properties: Json = {"displayName": label.title, "noValue": "-"}
    properties |= {"custom.width": label.width} if label.width else {"custom.minWidth": 200}
    properties["custom.wrapText"] = True
    if label.mappings:
        properties["mappings"] = list(label.mappings)
    if any("color" in str(mapping) for mapping in label.mappings):
        properties["color"] = {"mode": "fixed", "fixedColor": "text"}
        properties["custom.cellOptions"] = {"type": "color-text"}
    return properties


def _number_properties(column: Column, is_sorted: bool) -> Json:
    width = max(80, math.ceil(7.2 * len(column.title)) + 24) + 20 * is_sorted  # For the arrow.
    properties = {"displayName": column.title, "unit": column.unit, "custom.width": width}
    decimals = 1 if column.unit == SHARE and column.decimals is None else column.decimals
    return properties | {"noValue": "-"} | ({} if decimals is None else {"decimals": decimals})


def table(
    title: str, about: str, labels: str, columns: Sequence[Column], empty: str, **special: Label
) -> Json:
    """Joins the columns' results on their common labels, and sorts by the first number, downwards.

    `labels` names those to show, which LABELS or `special` describes. One with a leading "-" is
    kept for links, but hidden.
    """
    targets = [target(index, column.expr, kind="table") for index, column in enumerate(columns)]
    values = [f"Value #{it['refId']}" if len(targets) > 1 else "Value" for it in targets]
    shown = {value: column for value, column in zip(values, columns) if column.title}
    fields = [*(name.removeprefix("-") for name in labels.split()), *shown]

    panel = new_panel("table", title, about, targets, noValue=empty)
    panel["options"] = {"showHeader": True, "frameIndex": 0, "cellHeight": "sm"}
    if shown:
        panel["options"]["sortBy"] = [{"displayName": [*shown.values()][0].title, "desc": True}]
    panel["transformations"] = [
        {"id": "merge", "options": {}},
        {"id": "filterFieldsByName", "options": {"include": {"names": fields}}},
        {"id": "organize", "options": {"indexByName": {f: i for i, f in enumerate(fields)}}},
    ]
    for name in labels.split():
        if name.startswith("-"):
            # Grafana 12 has renamed the first to the second.
            override(panel, name[1:], {"custom.hidden": True, "custom.hideFrom.viz": True})
        else:
            override(panel, name, _label_properties((LABELS | special)[name]))
    for index, (value, column) in enumerate(shown.items()):
        override(panel, value, _number_properties(column, is_sorted=index == 0))
    return panel


def cell(label: str) -> str:
    """In a link, the clicked row's value of a label."""
    return f"${{__data.fields.{label}:percentencode}}"


def link(panel: Json, label: str, dashboard: str, **variables: str) -> Json:
    """Makes a column open a dashboard with these variables."""
    query = "".join(f"&var-{name}={value}" for name, value in variables.items())
    url = f"/d/{dashboard}?${{__url_time_range}}&${{datasource:queryparam}}{query}"
    return override(panel, label, {"links": [{"title": "Open", "url": url}]})
