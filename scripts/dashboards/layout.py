"""A dashboard's frame: its variables, and the places of its panels."""

from typing import Any, Sequence

from .panels import DATASOURCE, Json

FLEET, HOST, WORKLOAD, METRIC = "pmu-fleet", "pmu-host", "pmu-service", "pmu-metric"
GRID_WIDTH = 24


def query_variable(name: str, label: str, query: str, **settings: Any) -> Json:
    return {
        "type": "query",
        "name": name,
        "label": label,
        "datasource": DATASOURCE,
        "query": query,
        "refresh": 2,  # Whenever the time range changes.
        "sort": 1,
        **settings,
    }


def multi_variable(name: str, label: str, query: str, **settings: Any) -> Json:
    everything = {"text": "All", "value": "$__all"}
    return query_variable(
        name, label, query, multi=True, includeAll=True, current=everything, **settings
    )


INSTANCE_VARIABLE = query_variable("instance", "Host", "label_values(pmu_cpu_info, instance)")


class Dashboard:
    def __init__(self, uid: str, title: str, about: str, *variables: Json) -> None:
        datasource = {
            "type": "datasource",
            "name": "datasource",
            "label": "Data source",
            "query": "prometheus",
        }
        self.bottom = 0
        self.json: Json = {
            "uid": uid,
            "title": f"pmu_exporter / {title}",
            "description": about,
            "tags": ["pmu_exporter"],
            "schemaVersion": 39,
            "graphTooltip": 1,  # One crosshair for all panels.
            "time": {"from": "now-3h", "to": "now"},
            "refresh": "1m",
            "links": [],
            "templating": {"list": [datasource, *variables]},
            "panels": [],
        }

    def link_to(self, title: str, uid: str, *variables: str) -> None:
        """Passes on only the named variables: another may have a different meaning there."""
        query = "&".join(f"${{{name}:queryparam}}" for name in ("datasource", *variables))
        self.json["links"].append(
            {
                "type": "link",
                "title": title,
                "url": f"/d/{uid}?{query}",
                "icon": "dashboard",
                "tooltip": "",
                "tags": [],
                "asDropdown": False,
                "targetBlank": False,
                "includeVars": False,
                "keepTime": True,
            }
        )

    def add(self, height: int, *panels: Json, widths: Sequence[int] = ()) -> None:
        """Puts panels side by side, below the others. By default they are equally wide."""
        widths = widths or [GRID_WIDTH // len(panels)] * len(panels)
        for index, panel in enumerate(panels):
            place = {"x": sum(widths[:index]), "y": self.bottom, "w": widths[index], "h": height}
            self.json["panels"].append(
                {"id": len(self.json["panels"]) + 1, "gridPos": place, **panel}
            )
        self.bottom += height

    def heading(self, title: str) -> None:
        self.add(1, {"type": "row", "title": title, "collapsed": False, "panels": []})
