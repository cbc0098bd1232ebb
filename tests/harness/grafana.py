"""Does with a shipped dashboard what Grafana would: fills in variables and runs the queries."""

import json
import re
import urllib.parse

from harness import ROOT

FOLDER = ROOT / "conf/grafana/dashboards"
VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{(\w+)\})")


def load(uid):
    return json.loads((FOLDER / f"{uid}.json").read_text())


class OpenDashboard:
    """A dashboard on the minutes up to `now`. `chosen` are the variables in its URL.

    `options` maps each variable's values to the texts in its list.
    """

    def __init__(self, prometheus, now, uid, minutes=10, **chosen):
        self.prometheus, self.json = prometheus, load(uid)
        self.start, self.now, self.minutes = now - 60 * minutes, now, minutes
        self.panels = [panel for panel in self.json["panels"] if panel["type"] != "row"]
        self.values, self.options = {"__rate_interval": "2m", "__range": f"{minutes}m"}, {}
        self.patterns = set()  # The variables that Grafana escapes for regular expressions.
        for variable in self.json["templating"]["list"]:
            name = variable["name"]
            value = chosen.pop(name, None) or variable.get("current", {}).get("value")
            if variable["type"] == "query":
                options = self.options[name] = self._options(variable)
                if value == "$__all":
                    value = variable.get("allValue", list(options))
                else:
                    assert value is None or value in options, f"{name} has only {options}"
                    value = value or next(iter(options), "")
                    self.patterns |= {name} if variable.get("includeAll") else set()
            self.values[name] = value
        assert not chosen, f"{uid} has no variable {chosen}"

    def _fill(self, text, is_query=True, **repeated):
        def value(match):
            name = match[1] or match[2]
            found = {**self.values, **repeated}[name]
            if is_query and name in self.patterns and name not in repeated:
                found = re.sub(r"[\\$^*{}\[\]+?.()|]", r"\\\g<0>", found)
            return found.replace("\\", "\\\\") if is_query else found

        return VARIABLE.sub(value, text)

    def _options(self, variable):
        query = self._fill(variable["query"])
        if match := re.fullmatch(r"label_values\((.+), (\w+)\)", query):
            span = {"start": self.start, "end": self.now, "match[]": match[1]}
            texts = self.prometheus.api(f"label/{match[2]}/values", **span)
        else:
            expr = re.fullmatch(r"query_result\((.+)\)", query)[1]
            texts = [
                "{" + ",".join(f'{name}="{value}"' for name, value in labels.items()) + "} 1 0"
                for labels, _ in self.prometheus.query(expr, time=self.now)
            ]
        pattern = variable.get("regex", "/(.*)/")[1:-1].replace("(?<", "(?P<")
        matches = filter(None, (re.search(pattern, text) for text in texts))
        pairs = {(it.groupdict().get("text", it[1]), it[1]) for it in matches}
        return {value: text for text, value in sorted(pairs)}

    def _answer(self, target, **repeated):
        expr = self._fill(target["expr"], **repeated)
        if target["instant"]:
            return self.prometheus.api("query", query=expr, time=self.now)
        span = {"start": self.start, "end": self.now, "step": 30}
        return self.prometheus.api("query_range", query=expr, **span)

    def _run(self, target, **repeated):
        return [
            (it["metric"], [float(value) for _, value in it["values"]])
            if "values" in it
            else (it["metric"], float(it["value"][1]))
            for it in self._answer(target, **repeated)["result"]
        ]

    def _copies(self, panel):
        name = panel.get("repeat")
        return [{name: value} for value in self.values[name]] if name else [{}]

    def results(self, panel):
        """Each query's (labels, value or values), for all copies of a repeated panel."""
        return [
            [series for copy in self._copies(panel) for series in self._run(target, **copy)]
            for target in panel["targets"]
        ]

    def laid_out(self):
        """Each panel and copy in its place, with its variables filled in and its `answers`."""
        found, added_height = [], 0
        for panel in self.json["panels"]:
            place, copies = panel["gridPos"], self._copies(panel)
            per_row = max(1, min(len(copies), panel.get("maxPerRow", 1)))
            for number, copy in enumerate(copies):
                row, column = divmod(number, per_row)
                width, y = place["w"] / per_row, place["y"] + added_height + row * place["h"]
                targets = [
                    {**it, "legendFormat": self._fill(it["legendFormat"], False, **copy)}
                    for it in panel.get("targets", [])
                ]
                filled = {
                    "title": self._fill(panel["title"], False, **copy),
                    "gridPos": {**place, "x": place["x"] + column * width, "y": y, "w": width},
                    "targets": targets,
                    "answers": [self._answer(target, **copy) for target in targets],
                }
                found.append(panel | filled)
            added_height += (len(copies) - 1) // per_row * place["h"]
        return found

    def panel(self, title):
        (panel,) = (panel for panel in self.panels if panel["title"] == title)
        return panel

    def lacking_data(self):
        """The titles of the panels in which some query returns nothing."""
        return {panel["title"] for panel in self.panels if not all(self.results(panel))}

    def rows(self, title):
        """A table's rows as dicts of labels and column titles, joined and sorted as shown."""
        panel = self.panel(title)
        names, rows = field_properties(panel, "displayName"), []
        hidden = field_properties(panel, "custom.hidden")
        for target, result in zip(panel["targets"], self.results(panel)):
            field = f"Value #{target['refId']}" if len(panel["targets"]) > 1 else "Value"
            earlier = list(rows)
            for labels, value in result:
                known = {*names, *hidden, "job", "instance", "__name__"}
                assert set(labels) <= known, f"not shown: {labels}"
                row = next((it for it in earlier if agree(it, labels)), None)
                if row is None:
                    rows.append(row := {})
                row |= {**labels, names.get(field, field): value}
        for order in panel["options"].get("sortBy", []):
            rows.sort(key=lambda row: row.get(order["displayName"], 0), reverse=order["desc"])
        return rows

    def click(self, title, label, row):
        """Follows the link in one cell of a table."""
        (link,) = field_properties(self.panel(title), "links")[label]
        known = dict(self.values)
        known |= {f"__data.fields.{name}": value for name, value in row.items()}
        url = re.sub(
            r"\$\{([\w.]+):percentencode\}",
            lambda match: urllib.parse.quote(known[match[1]], safe=""),
            link["url"],
        )
        uid, _, query = url.removeprefix("/d/").partition("?")
        chosen = {name.removeprefix("var-"): value for name, value in urllib.parse.parse_qsl(query)}
        return OpenDashboard(self.prometheus, self.now, uid, self.minutes, **chosen)


def agree(row, labels):
    return all(row.get(name, value) == value for name, value in labels.items())


def field_properties(panel, wanted):
    """Maps fields to the value that an override gives one of their properties."""
    return {
        override["matcher"]["options"]: setting["value"]
        for override in panel["fieldConfig"]["overrides"]
        for setting in override["properties"]
        if setting["id"] == wanted
    }
