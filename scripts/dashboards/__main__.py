"""Writes the dashboards. usage: python3 -m scripts.dashboards [FOLDER]"""

import json
import pathlib
import sys

from . import fleet, host, metric, workload

SHIPPED = pathlib.Path(__file__).resolve().parents[2] / "conf/grafana/dashboards"

folder = pathlib.Path(sys.argv[1]) if len(sys.argv) > 1 else SHIPPED
for dashboard in (fleet.build(), host.build(), workload.build(), metric.build()):
    (folder / f"{dashboard['uid']}.json").write_text(json.dumps(dashboard, indent=2) + "\n")
