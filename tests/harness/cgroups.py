"""Services in cgroups of a test's own, on this host."""

import os
import pathlib
import re
import subprocess
import sys
import uuid

CPU = max(os.sched_getaffinity(0))
EVENTS, CPU_SECONDS = "pmu_cgroup_events_total", "pmu_cgroup_cpu_seconds_total"
CONFIG = {
    "events": ["page-faults", "minor-faults"],
    "metrics": [{"name": "minor_ratio", "expr": "{minor-faults} / {page-faults}"}],
    "window": "10m",
}


class Worker:
    def __init__(self):
        script = pathlib.Path(__file__).with_name("cgroup_worker.py")
        self.process = subprocess.Popen(
            [sys.executable, script, str(CPU)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.wait()

    def start(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        return self

    def wait(self):
        assert self.process.stdout.readline()

    def stop(self):
        self.process.kill()
        self.process.communicate()


class Slice:
    """A cgroup of the test's own, whose children named *.service are tracked."""

    def __init__(self, mount):
        self.path = f"/pmu-test-{uuid.uuid4().hex[:8]}.slice"
        self.folder = mount / self.path[1:]
        self.folder.mkdir()
        self.workers = []

    def config(self, **keys):
        return {**CONFIG, "cgroups": {"match": [f"{self.path}/*.service"], **keys}}

    def make(self, name):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def worker(self, name):
        self.workers.append(Worker())
        self.move(self.workers[-1], name)
        return self.workers[-1]

    def move(self, worker, name):
        (self.make(name) / "cgroup.procs").write_text(str(worker.process.pid))

    def faults(self, scrape, name):
        return scrape.value(EVENTS, event="page-faults", cgroup=f"{self.path}/{name}")

    def cpu_seconds(self, scrape, name):
        return scrape.total(CPU_SECONDS, cgroup=f"{self.path}/{name}")

    def true_cpu_seconds(self, name):
        stat = (self.folder / name / "cpu.stat").read_text()
        return int(re.search(r"usage_usec (\d+)", stat)[1]) / 1e6

    def clear(self):
        while self.workers:
            self.workers.pop().stop()
        for folder, _, _ in os.walk(self.folder, topdown=False):
            os.rmdir(folder)
