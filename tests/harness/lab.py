"""Runs a script on an emulated machine, and reads what it left."""

from typing import NamedTuple

from harness import ROOT
from harness.daemon import with_free_port
from harness.exposition import Exposition
from harness.process import run, write_file

PMU_LAB = ROOT / "tests/lab/pmu-lab/pmu-lab"
GUEST = ROOT / "tests/lab/guest.sh"
HELPERS = tuple(
    f"tests/lab/{name}" for name in ("crowd", "faulters", "reader", "scraper", "service")
)

DRAM = ("local_dram", "cluster_dram", "remote_dram")
MCDRAM = ("near_mcdram", "far_mcdram")
L3_MISS = ("cluster_cache", "remote_cache", *DRAM, *MCDRAM)

TOPDOWN_PARTS = {
    "retiring": ("light_operations", "heavy_operations"),
    "bad_speculation": ("branch_mispredicts", "machine_clears"),
    "frontend_bound": ("fetch_latency", "fetch_bandwidth"),
    "backend_bound": ("memory_bound", "core_bound"),
}


def topdown_shares(slots):
    """The shares of levels 1 and 2 over some rows of /proc/pmu-lab/slots."""
    counts = {}
    for parent, parts in TOPDOWN_PARTS.items():
        counts.update({part: sum(row[part] for row in slots) for part in parts})
        counts[parent] = sum(counts[part] for part in parts)
    total = sum(counts[parent] for parent in TOPDOWN_PARTS)
    return {name: count / total for name, count in counts.items()}


class Flow(NamedTuple):
    cpu: int
    socket: int
    request: str
    supplier: str
    latency_cycles: int


class Traffic:
    """The truth from /proc/pmu-lab/traffic. later - earlier gives the traffic in between.

    Filters are cpu, socket, request and supplier, each one value or a collection of them.
    """

    def __init__(self, counts, seconds):
        self.counts, self.seconds = counts, seconds

    @classmethod
    def parse(cls, text):
        rows = [line.split() for line in text.splitlines()[1:]]
        counts = {
            Flow(int(cpu), int(socket), request, supplier, int(latency)): int(count)
            for cpu, socket, request, supplier, count, latency, _ in rows
        }
        return cls(counts, int(rows[0][-1]) / 1e9)

    def __sub__(self, earlier):
        counts = {flow: count - earlier.counts[flow] for flow, count in self.counts.items()}
        return Traffic(counts, self.seconds - earlier.seconds)

    @property
    def cpus(self):
        return sorted({flow.cpu for flow in self.counts})

    @property
    def sockets(self):
        return sorted({flow.socket for flow in self.counts})

    def _select(self, filters):
        flows = list(self.counts)
        for field, wanted in filters.items():
            wanted = [wanted] if isinstance(wanted, (int, str)) else wanted
            flows = [flow for flow in flows if getattr(flow, field) in wanted]
        assert flows, f"no traffic matches {filters}"
        return flows

    def count(self, **filters):
        return sum(self.counts[flow] for flow in self._select(filters))

    def share(self, part, whole=None, **filters):
        """Requests from the suppliers in part, over those from whole (by default, from any)."""
        of_whole = {**filters, "supplier": whole} if whole else filters
        return self.count(supplier=part, **filters) / self.count(**of_whole)

    def latency_cycles(self, **filters):
        cycles = sum(self.counts[flow] * flow.latency_cycles for flow in self._select(filters))
        return cycles / self.count(**filters)


class LabRun:
    """The files that a guest left. Names are those given to `snapshot` in guest.sh."""

    def __init__(self, folder, stdout):
        self.folder, self.stdout = folder, stdout

    def text(self, file_name):
        return (self.folder / file_name).read_text(errors="backslashreplace")

    @property
    def log(self):
        return self.text("daemon.log")

    def scrape(self, name):
        return Exposition(self.text(f"{name}.prom"))

    def traffic(self, name):
        return Traffic.parse(self.text(f"{name}.traffic"))

    def series(self, name):
        """The scrapes between start_scraping and stop_scraping."""
        paths = sorted(self.folder.glob(f"{name}.series/*.prom"))
        assert paths, f"there is no series {name}"
        return [Exposition(path.read_text()) for path in paths]

    def between(self, start, end):
        return Interval(self, start, end)

    def true_event_counts(self, name):
        """Maps (event, CPU) to the count since boot, for the events that events.txt lists."""
        rows = (line.split() for line in self.text(f"{name}.events").splitlines())
        return {(event, int(cpu)): int(count) for event, cpu, count in rows}

    def _table(self, file_name):
        header, *rows = (line.split() for line in self.text(file_name).splitlines())
        return {int(row[0]): dict(zip(header, (int(cell, 0) for cell in row))) for row in rows}

    def msr(self, name):
        """Maps each CPU to its row of /proc/pmu-lab/msr, such as {"writes": 120, ...}."""
        return self._table(f"{name}.msr")

    def slots(self, name):
        """Maps each CPU to its row of /proc/pmu-lab/slots."""
        return self._table(f"{name}.slots")

    def sockets(self, name):
        """Maps each socket to its row of /proc/pmu-lab/sockets."""
        return self._table(f"{name}.sockets")


class Interval:
    """What was exported and what was true between two snapshots."""

    def __init__(self, lab_run, start, end):
        self.run, self.start, self.end = lab_run, start, end
        self.first, self.last = lab_run.scrape(start), lab_run.scrape(end)
        self.traffic = lab_run.traffic(end) - lab_run.traffic(start)

    def growth(self, name, /, **labels):
        return self.last.total(name, **labels) - self.first.total(name, **labels)

    def count(self, event, **labels):
        return self.growth("pmu_events_total", event=event, **labels)

    def quotient(self, metric, **labels):
        """A metric as PromQL would have it: the numerator's growth over the denominator's."""
        numerator = self.growth("pmu_derived_numerator_total", metric=metric, **labels)
        return numerator / self.growth("pmu_derived_denominator_total", metric=metric, **labels)

    def true_count(self, event, cpus):
        first, last = (self.run.true_event_counts(name) for name in (self.start, self.end))
        return sum(last[event, cpu] - first[event, cpu] for cpu in cpus)

    def topdown(self, cpus=None):
        """The true shares of levels 1 and 2, by default of all CPUs."""
        first, last = (self.run.slots(name) for name in (self.start, self.end))
        return topdown_shares(
            [{kind: n - first[cpu][kind] for kind, n in last[cpu].items()} for cpu in cpus or last]
        )

    def of_socket(self, socket, column):
        """The true growth of a column of /proc/pmu-lab/sockets, such as dram_read_bytes."""
        first, last = (self.run.sockets(name)[socket] for name in (self.start, self.end))
        return last[column] - first[column]

    def register_accesses(self, cpu):
        first, last = (self.run.msr(name)[cpu] for name in (self.start, self.end))
        return sum(last[kind] - first[kind] for kind in ("reads", "writes"))


def assert_no_total_falls(scrapes):
    """A total that is left out for a while must not come back lower either."""
    highest = {}
    for scrape in scrapes:
        for key, sample in scrape.series.items():
            if sample.name.endswith("_total"):
                assert sample.value >= highest.get(key, 0), f"{key} fell from {highest[key]}"
                highest[key] = sample.value
    assert len(scrapes) > 1 and highest


def run_in_lab(binary, folder, machine, script, config=None, files=None, **options):
    """Options are pmu-lab's: cpus=8, load="square:400", no_smt=True, kernel="6.1"..."""
    options = {"clock": "fast", "watchdog": True, "timeout": 900, **options}
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        flags += [] if value is False else [flag] if value is True else [flag, value]

    if "kernel" in options:
        run(PMU_LAB, "build", "--kernel", options["kernel"], timeout=3600)
    build = binary.parents[1]
    run("flock", build, "ninja", "--quiet", "-C", build, *HELPERS, timeout=600)

    inputs = {"script.sh": script, "config.json": config or {}, **(files or {})}
    for name, content in inputs.items():
        write_file(folder / name, with_free_port(content))
    print(f"the files of {machine} are in {folder}")
    result = run(
        *(PMU_LAB, "run", machine, *flags, "--out", folder, "--console", f"{folder}.console"),
        *("--", GUEST, binary, folder),
        timeout=options["timeout"] + 60,
        cwd=ROOT,
    )
    return LabRun(folder, result.stdout)
