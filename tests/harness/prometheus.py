"""Debian's Prometheus, on a free loopback port."""

import json
import urllib.parse

from harness import wait_until
from harness.process import Server, http_get, write_file


def scrape_job(daemon, **settings):
    """A scrape config for one daemon. Settings are Prometheus's, such as tls_config."""
    url = urllib.parse.urlsplit(daemon.url)
    return {
        "job_name": "pmu_exporter",
        "scheme": url.scheme,
        "scrape_interval": "1s",
        "static_configs": [{"targets": [url.netloc]}],
        **settings,
    }


class Prometheus(Server):
    def __init__(self, folder, config, storage=None, flags=(), program="prometheus"):
        super().__init__(
            [
                program,
                f"--config.file={write_file(folder / 'prometheus.yml', config)}",
                f"--storage.tsdb.path={storage or folder / 'data'}",
                "--web.listen-address=127.0.0.1:0",
                *flags,
            ],
            folder / "prometheus.log",
        )
        self.url = None

    def wait_until_listening(self):
        self.url = "http://" + self.wait_for_log(r'msg="Listening on".* address=(\S+)\s')[1]
        self.wait_for_log("Server is ready to receive web requests")

    def api(self, path, **parameters):
        """The data of an answer from /api/v1/PATH."""
        _, _, body = http_get(f"{self.url}/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        answer = json.loads(body)
        assert answer["status"] == "success", f"{parameters}: {answer}"
        return answer["data"]

    def query(self, expression, **parameters):
        """An instant vector, as a list of (labels, value)."""
        result = self.api("query", query=expression, **parameters)["result"]
        return [(sample["metric"], float(sample["value"][1])) for sample in result]

    def wait_for(self, expression):
        """The first result that is not empty. Prometheus takes 5 s to find its targets."""
        return wait_until(lambda: self.query(expression), expression, interval=0.2)
