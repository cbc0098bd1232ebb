"""VictoriaMetrics and vmalert, on free loopback ports."""

import json
import time
import urllib.request

from harness import PATIENCE_SECONDS, wait_until
from harness.process import Server, http_get
from harness.rules import newer_servers


class VictoriaServer(Server):
    def __init__(self, folder, program, *flags):
        command = [newer_servers() / program, "-httpListenAddr=127.0.0.1:0", *flags]
        super().__init__(command, folder / f"{program}.log")
        self.url = None

    def wait_until_listening(self):
        self.url = self.wait_for_log(r"started server at (http://127\.0\.0\.1:\d+)/")[1]

    def api(self, path):
        return json.loads(http_get(f"{self.url}/api/v1/{path}")[2])["data"]


class VictoriaMetrics(VictoriaServer):
    def __init__(self, folder):
        flags = "-search.latencyOffset=1ms", "-search.disableCache", "-memory.allowedBytes=256MB"
        super().__init__(folder, "victoria-metrics", f"-storageDataPath={folder / 'data'}", *flags)

    def add(self, replayed, minutes_ago):
        """Stores a sample a minute of each series, from that long ago on."""
        start = time.time() - 60 * minutes_ago
        lines = [
            f"{series} {value} {1000 * (start + 60 * minute):.0f}\n"
            for series, samples in replayed.items()
            for minute, value in enumerate(samples)
            if value is not None
        ]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url = self.url + "/api/v1/import/prometheus"
        opener.open(url, "".join(lines).encode(), PATIENCE_SECONDS).close()

    def flush(self):
        http_get(self.url + "/internal/force_flush")
        wait_until(lambda: self.api("label/instance/values"), "the series")


class Vmalert(VictoriaServer):
    """It evaluates every two seconds, and notifies nobody."""

    def __init__(self, folder, storage, rule_files):
        super().__init__(
            folder,
            "vmalert",
            *(f"-rule={path}" for path in rule_files),
            f"-datasource.url={storage.url}",
            f"-remoteWrite.url={storage.url}",
            "-remoteWrite.flushInterval=200ms",
            "-evaluationInterval=2s",
            "-rule.evalDelay=0s",
            "-notifier.blackhole",
        )

    def alerts(self):
        return self.api("alerts")["alerts"]

    def rules(self):
        return [rule for group in self.api("rules")["groups"] for rule in group["rules"]]
