"""Records lab machines as Prometheus would scrape them, and loads that into its storage."""

import json
import re
import time

from harness import ROOT
from harness.process import run, write_file

FLEET_CONFIG = ROOT / "conf/examples/fleet.json"
SCRAPE_SECONDS = 30

RECORD = """
for ((scrape = 0; scrape < {n_scrapes}; scrape++)); do
    sleep {seconds}
    snapshot $scrape
done
stop_daemon
"""


def fleet_config():
    """The recommended config as a dict."""
    text = re.sub(r"//.*", "", FLEET_CONFIG.read_text())
    return json.loads(re.sub(r",(\s*[]}])", r"\1", text))


class Recording:
    """One guest's scrapes. `prepare` is the part of its script that starts the daemon."""

    def __init__(self, lab, machine, prepare="start_daemon", n_scrapes=5, **options):
        script = prepare + RECORD.format(n_scrapes=n_scrapes, seconds=SCRAPE_SECONDS)
        self.guest = lab(machine, script, **options)
        self.truths = [self.guest.traffic(scrape) for scrape in range(n_scrapes)]
        # Each scrape's age at the time of the last one, and its text.
        self.scrapes = [
            (self.truths[-1].seconds - truth.seconds, self.guest.text(f"{scrape}.prom"))
            for scrape, truth in enumerate(self.truths)
        ]


def write_storage(folder, scrapes_by_instance):
    """Makes a storage folder in which each instance was last scraped just now."""
    now, lines = time.time() - 1, []
    for instance, scrapes in scrapes_by_instance.items():
        target = f'job="pmu_exporter",instance="{instance}"'
        for age, text in scrapes:
            for name, labels, value in re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", text, re.M):
                labels = f"{target},{labels}" if labels else target
                lines.append(f"{name}{{{labels}}} {value} {now - age:.3f}\n")
    source = write_file(folder / "series.om", "".join(lines) + "# EOF\n")
    run("promtool", "tsdb", "create-blocks-from", "openmetrics", source, folder / "data")
    return folder / "data"
