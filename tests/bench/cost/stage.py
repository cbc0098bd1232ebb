"""Starts what is measured, reads its CPU time and memory, and prints tables."""

import http.client
import itertools
import pathlib
import re
import signal
import time

from harness import PATIENCE_SECONDS
from harness.daemon import with_free_port
from harness.exposition import Exposition
from harness.process import Server, run, write_file

MIB = 1 << 20
SOFTWARE_EVENTS = [
    *("context-switches", "cpu-migrations"),
    *("page-faults", "minor-faults", "major-faults"),
]
NODE_EXPORTER = [
    "prometheus-node-exporter",
    "--collector.disable-defaults",
    "--collector.perf",
    "--web.disable-exporter-metrics",
]


class Subject(Server):
    """A program whose cost is measured. If it serves, one connection to it is kept alive."""

    def cpu_seconds(self):
        """Of all its threads. The kernel books the time of one that runs only when it sleeps."""
        return time.clock_gettime(~self.pid << 3 | 2)  # As clock_getcpuclockid() makes it.

    def mib(self, field="VmRSS"):
        status = pathlib.Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(field + r":\s*(\d+) kB", status)[1]) * 1024 / MIB

    def connect(self):
        port = self.wait_for_log(r"(?:listening on http://|address=)127\.0\.0\.1:([1-9]\d*)\s")[1]
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
        return self

    def get(self, encoding="identity", path="/metrics"):
        self.connection.request("GET", path, headers={"Accept-Encoding": encoding})
        response = self.connection.getresponse()
        body = response.read()
        assert response.status == 200 and not response.will_close, (response.status, body)
        return body

    def scrape(self):
        return Exposition(self.get().decode())

    def logged(self, pattern):
        """The numbers that the group in the pattern matches, in order."""
        return [float(number) for number in re.findall(pattern, self.log)]

    def latency(self, encoding="identity", path="/metrics"):
        start = time.monotonic()
        self.get(encoding, path)
        return time.monotonic() - start

    def cpu_per_scrape(self, encoding, count=1):
        before = self.cpu_seconds()
        for _ in range(count):
            self.get(encoding)
        time.sleep(0.005)
        return (self.cpu_seconds() - before) / count

    def end(self):
        if self.process.poll() is None:
            self.send_signal(signal.SIGINT)
        self.process.wait(PATIENCE_SECONDS)


class Stage:
    """All that it starts is ended when the stack closes."""

    def __init__(self, build, folder, stack):
        self.folder, self.stack = folder, stack
        self.exporter_program = build / "daemon/pmu_exporter"
        self.programs = build / "tests/bench"
        self.serials = itertools.count()

    def file(self, content):
        return write_file(self.folder / str(next(self.serials)), content)

    def start(self, *command, env=None):
        subject = Subject(command, self.file(""), env={"TMPDIR": str(self.folder), **(env or {})})
        self.stack.callback(subject.end)
        return subject

    def exporter(self, config, program=None, env=None, prefix=()):
        path = self.file(with_free_port(config))
        command = *prefix, program or self.exporter_program, "--config.file", path
        subject = self.start(*command, env=env)
        subject.config_file = path
        return subject.connect()

    def made_up_exporter(self, config, cpus, kernel, past_seconds, cgroups=None):
        environment = {"BENCH_CPUS": cpus, "BENCH_KERNEL": kernel, "BENCH_PAST": past_seconds}
        environment.update({"BENCH_CGROUPS": cgroups} if cgroups else {})
        texts = {name: str(value) for name, value in environment.items()}
        return self.exporter(config, self.programs / "made_up_daemon", texts)

    def floor(self, body):
        return self.start(self.programs / "floor_server", self.file(body)).connect()

    def perf_stat(self, *flags):
        """It prints each second, as often as the exporter reads events that do not rotate."""
        events = ",".join(SOFTWARE_EVENTS)
        perf = self.start("perf", "stat", "-a", "-x,", "-I", 1000, "-e", events, *flags)
        perf.wait_for_log(SOFTWARE_EVENTS[-1])
        return perf

    def figures(self, program, *arguments):
        """Runs one of the C programs, and returns the numbers that it prints."""
        result = run(self.programs / program, *arguments, timeout=5 * PATIENCE_SECONDS)
        return [float(word) for word in result.stdout.split()]


class Usage:
    """The share of one core that each subject has used since this was made."""

    def __init__(self, *subjects):
        self.start = time.monotonic()
        self.before = {subject: subject.cpu_seconds() for subject in subjects}

    def share(self, subject):
        return (subject.cpu_seconds() - self.before[subject]) / (time.monotonic() - self.start)


def figure(value):
    """Three digits, without an exponent."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def print_table(header, rows):
    texts = [[figure(c) if isinstance(c, float) else str(c) for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *texts)]
    for row in header, ["-" * width for width in widths], *texts:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths)), "|")
    print(flush=True)


def latency_cells(seconds):
    """The median, the 99th percentile and the worst, in milliseconds."""
    ordered = sorted(seconds)
    return [1e3 * ordered[int(share * (len(ordered) - 1))] for share in (0.5, 0.99, 1)]
