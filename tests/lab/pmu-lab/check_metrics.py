#!/usr/bin/python3
"""For selftest: counts with perf in the lab, and compares vendors' formulas with the truth.

usage: check_metrics.py VENDOR_LISTS WORKLOADS MACHINE

Encodings and formulas come from perf's lists, and the truth from files that know no encoding.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, NamedTuple

LAB = Path(__file__).with_name("pmu-lab")
PMUS = {
    "CHA": "uncore_cha",
    "UPI": "uncore_upi",
    "UPI LL": "uncore_upi",
    "iMC": "uncore_imc",
    "L3PMC": "amd_l3",
    "DFPMC": "amd_df",
    "UMCPMC": "amd_umc",
}
TERMS = {
    "EventCode": "event",
    "UMask": "umask",
    "CounterMask": "cmask",
    "EdgeDetect": "edge",
    "AnyThread": "any",
    "RdWrMask": "rdwrmask",
}
FIXED = {
    "INST_RETIRED.ANY": "cpu/event=0xc0/",
    "CPU_CLK_UNHALTED.THREAD": "cpu/event=0x3c/",
    "CPU_CLK_UNHALTED.CORE": "cpu/event=0x3c/",
    "CPU_CLK_UNHALTED.THREAD_ANY": "cpu/event=0x3c,any=1/",
    "TOPDOWN.SLOTS": "cpu/slots/",
}
WORD = re.compile(r"(?<![\w.])[A-Za-z](?:[\w.@]|\\.)*")
TRUTH_FILES = "/proc/pmu-lab/slots /proc/pmu-lab/sockets /proc/pmu-lab/traffic"


class Lists:
    """One model's events and metrics."""

    def __init__(self, folder):
        rows = [row for path in folder.glob("*.json") for row in json.loads(path.read_text())]
        self.events = {row["EventName"].upper(): row for row in rows if "EventName" in row}
        self.metrics = {row["MetricName"]: row["MetricExpr"] for row in rows if "MetricName" in row}

    def for_perf(self, word):
        """The event that a word of a formula names, or None."""
        word = word.replace("\\", "")
        pmu, name, added = None, word, []
        if "@" in word:
            pmu, terms, _ = word.split("@")
            name, *added = terms.split(",")
        row = self.events.get(name.upper())
        if name in FIXED:
            return FIXED[name]
        if name.startswith("topdown-"):
            return f"cpu/{name}/"
        if not row:
            return pmu and f"{pmu}/{','.join([name, *added])}/"
        terms = [f"{term}={row[key].lower()}" for key, term in TERMS.items() if key in row]
        terms += [row["Filter"]] if "Filter" in row else []
        return f"{PMUS.get(row.get('Unit'), 'cpu')}/{','.join(terms + added or ['event=0'])}/"

    def as_python(self, formula, events):
        """Events become count[N], where N is their place in the list, which grows."""

        def replace(match):
            if match[0] in self.metrics:
                return f"({self.as_python(self.metrics[match[0]], events)})"
            event = self.for_perf(match[0])
            if event and event not in events:
                events.append(event)
            return f"count[{events.index(event)}]" if event else match[0]

        # These machines have SMT on, and all CPUs are counted.
        return WORD.sub(replace, re.sub("#SMT_on|#core_wide", "1", formula))


class Truth:
    """What happened between two copies of TRUTH_FILES, in one socket."""

    def __init__(self, before, after, socket):
        self.socket, self.rows = socket, []
        for old, new in zip(before.splitlines(), after.splitlines()):
            if not old[0].isdigit():
                header = old.split()
                continue
            row = {}
            for key, first, last in zip(header, old.split(), new.split()):
                is_label = key in ("cpu", "socket", "request", "supplier", "latency")
                row[key] = last if is_label else int(last) - int(first)
            self.rows.append(row)
        self.cpus = {row["cpu"] for row in self.rows if "request" in row and self.is_own(row)}
        self.seconds = self.of_socket("nanoseconds") / 1e9

    def is_own(self, row):
        return row.get("socket") == str(self.socket)

    def of_socket(self, column):
        return next(row[column] for row in self.rows if READ in row and self.is_own(row))

    def slot_share(self, kinds):
        rows = [row for row in self.rows if "core_bound" in row and row["cpu"] in self.cpus]
        slots = [(kind, count) for row in rows for kind, count in row.items() if kind != "cpu"]
        return sum(n for kind, n in slots if re.search(kinds, kind)) / sum(n for _, n in slots)

    def requests(self, request, supplier, own=True, weight=lambda row: 1):
        return sum(
            row["count"] * weight(row)
            for row in self.rows
            if re.search(request, row.get("request", "")) and re.search(supplier, row["supplier"])
            if self.is_own(row) == own
        )

    def latency_ns(self, request, supplier):
        total = self.requests(request, supplier, weight=lambda row: int(row["latency"]) / 2)
        return total / self.requests(request, supplier)


class Check(NamedTuple):
    formula: str
    truth: Callable[[Truth], float]
    kind: str = "total"  # or "ratio", both within 0.5 %, or "share", within half a point


class Run(NamedTuple):
    """Checks whose events are counted at once."""

    checks: list
    load: str = "steady"
    command: str = "sleep 3"


def shares(prefix, **kinds):
    return [
        Check(prefix + name, lambda truth, kind=kind: truth.slot_share(kind), "share")
        for name, kind in kinds.items()
    ]


def column(formula, *names, scale=1):
    return Check(formula, lambda truth: scale * sum(map(truth.of_socket, names)))


def lines(formula, request, supplier, own=True):
    return Check(formula, lambda truth: truth.requests(request, supplier, own))


def latency(formula, request, supplier):
    return Check(formula, lambda truth: truth.latency_ns(request, supplier), "ratio")


def constant(formula, value):
    return Check(formula, lambda truth: value, "ratio")


def energy(*domains):
    names = {"pkg": "package", "ram": "dram", "cores": "cores"}
    return [
        column(rf"power@energy\-{domain}@", f"{names[domain]}_microjoules", scale=1e-6)
        for domain in domains
    ]


LEVEL_1 = {
    "retiring": "operations",
    "bad_speculation": "mispredicts|clears",
    "frontend_bound": "fetch",
    "backend_bound": "bound",
}
BAD = {kind: kind for kind in ("branch_mispredicts", "machine_clears")}
OTHERS = "light_operations heavy_operations fetch_latency fetch_bandwidth memory_bound core_bound"
INTEL = shares("tma_", **LEVEL_1, **BAD, **{kind: kind for kind in OTHERS.split()})
ATOM = shares("tma_", **LEVEL_1, **BAD, ifetch_latency="latency", ifetch_bandwidth="bandwidth")
ATOM += shares("tma_", core_bound="core", resource_bound="memory")
ZEN = shares("", **LEVEL_1, smt_contention="none", retiring_microcode="heavy")
ZEN += shares("", bad_speculation_mispredicts="mispredicts", backend_bound_memory="memory")

READ, WRITTEN = "dram_read_bytes", "dram_written_bytes"
SENT, RECEIVED = "link_sent_bytes", "link_received_bytes"
CAS = [column("64 * UNC_M_CAS_COUNT.RD", READ), column("64 * UNC_M_CAS_COUNT.WR", WRITTEN)]
UPI = [
    column("64 / 9 * UNC_UPI_TxL_FLITS.ALL_DATA", SENT),
    column("64 / 9 * UNC_UPI_RxL_FLITS.ALL_DATA", RECEIVED),
]
HOME = [
    lines("UNC_CHA_REQUESTS.READS_LOCAL", ".", "local_dram"),
    lines("UNC_CHA_REQUESTS.READS_REMOTE", ".", "remote_dram", own=False),
    lines("UNC_CHA_REQUESTS.WRITES_LOCAL", "rfo", "local_dram"),
    lines("UNC_CHA_REQUESTS.WRITES_REMOTE", "rfo", "remote_dram", own=False),
]
UMC = [column("64 * umc_cas_cmd.rd", READ), column("64 * umc_cas_cmd.wr", WRITTEN)]
L3 = [
    latency(f"10 * l3_xi_sampled_latency.{at} / l3_xi_sampled_latency_requests.{at}", ".", supplier)
    for at, supplier in (("dram_near", "local_dram"), ("dram_far", "cluster_dram|remote_dram"))
] + [lines("l3_lookup_state.l3_miss", ".", "dram|peer_cache|remote_cache")]
CLOCKS = [
    constant(r"cpu@ref\-cycles@ / msr@tsc@", 1),
    constant("msr@aperf@ / CPU_CLK_UNHALTED.THREAD", 1),
    constant("BR_INST_RETIRED.ALL_BRANCHES / INST_RETIRED.ANY", 0.2),
    lines("MEM_LOAD_RETIRED.L3_MISS", "demand_read", "dram|remote_cache"),
]


def misses(event, request, supplier):
    """The requests that an event selects in the CHA's table, and how long they stay."""
    inserts, occupancy = (event.format(f"UNC_CHA_TOR_{name}") for name in ("INSERTS", "OCCUPANCY"))
    tick = r"1e9 * duration_time / uncore_cha_0@event\=0@"
    return [
        lines(inserts, request, supplier),
        latency(f"{occupancy} / {inserts} * {tick}", request, supplier),
    ]


def topdown(checks):
    return [Run(checks, load, "sleep 1") for load in ("steady", "step:0")]


def chase(checks):
    return Run(checks, "tasks", "numactl --all --physcpubind 0 --membind 1 $workloads chase")


MACHINES = {
    "skylake-sp": (
        "skylakex",
        *topdown(INTEL),
        Run(CAS + UPI + HOME + energy("pkg", "ram")),
        Run(misses("{}.IA_MISS_DRD", "_read", "dram|remote_cache")),
        Run(misses(r"cha@{}.IA_MISS\,config1\=0x4043100000000@", "_read", "remote")),
    ),
    "icelake-sp": (
        "icelakex",
        *topdown(INTEL),
        Run(CAS + UPI + HOME + energy("pkg", "ram") + CLOCKS),
        Run(misses("{}.IA_MISS_DRD_LOCAL", "demand_read", "local_dram")),
        Run(
            misses("{}.IA_MISS_DRD_REMOTE", "demand_read", "remote")
            + [lines("UNC_CHA_TOR_INSERTS.IA_MISS_RFO_PREF_REMOTE", "prefetch_rfo", "remote")]
            + [column("uncore_imc_free_running@read@", READ, scale=2**-20)]
        ),
        chase(CAS[:1] + UPI + HOME[:2] + energy("ram")),
    ),
    "sapphirerapids": (
        "sapphirerapids",
        *topdown(INTEL),
        Run(INTEL, "square:100"),
        Run(energy("pkg", "ram") + CLOCKS),
        chase(INTEL),
    ),
    "sierraforest": ("sierraforest", *topdown(ATOM)),
    "haswell": ("haswell", Run(energy("pkg", "ram", "cores"))),
    "zen3": (
        "amdzen3",
        Run(
            [column("32 * all_remote_links_outbound", SENT), *energy("pkg")]
            + [latency("l3_read_miss_latency / 2", ".", "dram|peer_cache|remote_cache")]
        ),
        Run([column("64 * nps1_die_to_dram", READ, WRITTEN)]),
    ),
    "zen4": (
        "amdzen4",
        *topdown(ZEN + shares("", frontend_bound_latency="latency")),
        Run(UMC + L3 + [column("64 * local_socket_outbound_data_from_all_links", SENT)]),
        Run([lines("dram_read_data_for_remote_processor", ".", "remote_dram", own=False)]),
        Run([lines("dram_write_data_for_local_processor", "rfo", "local_dram")]),
        Run([lines("remote_socket_inbound_data_to_cpu / 2", ".", "remote")]),
    ),
    "zen5": (
        "amdzen5",
        *topdown(shares("", **LEVEL_1, backend_bound_by_memory="memory")),
        Run(UMC + L3 + energy("pkg")),
        chase(UMC[:1]),
    ),
}


def perf_command(run, events, folder, number):
    """The top-down events must be one group, which the slots lead."""
    named = [f"{event[:-1]},name=e{i}/" for i, event in enumerate(events)]
    group = [event for event in named if "/slots" in event]
    group += [event for event in named if "/topdown-" in event]
    lists = [event for event in named if event not in group]
    lists += ["{" + ",".join(group) + "}"] if group else []
    save = f"cat {TRUTH_FILES} >/run/{number}"
    return (
        f"echo {run.load} >/proc/pmu-lab/load; echo 1 >/proc/pmu-lab/wrap\n"
        f"perf stat -a --per-socket -j -o /run/{number}.counts "
        f"-e {shlex.quote(','.join(lists))} -e duration_time "
        f'/run/busybox sh -ec "{save}.before; {run.command}; {save}.after"\n'
        f"cp /run/{number}.* {folder}\n"
    )


def read_counts(path):
    """Maps each socket to its counts by the event's number, and gives the seconds."""
    counts, seconds = {}, None
    for row in (json.loads(line) for line in path.read_text().splitlines() if line.startswith("{")):
        value = row["counter-value"]
        if row["event"] == "duration_time":
            seconds = seconds or float(value) / 1e9  # Only the first socket has it.
        else:
            own = counts.setdefault(int(row["socket"][1:]), {})
            number = int(re.match(r"e(\d+)", row["event"])[1])
            own[number] = own.get(number, 0) + float(value)
    return counts, seconds


def judge(machine, run, formulas, stem):
    counts, seconds = read_counts(stem.with_suffix(".counts"))
    before, after = (stem.with_suffix(end).read_text() for end in (".before", ".after"))
    for socket, count in counts.items():
        truth = Truth(before, after, socket)
        names = {"count": count, "duration_time": seconds, "d_ratio": lambda a, b: a / b}
        for check, formula in zip(run.checks, formulas):
            if run.load == "tasks" and check.kind == "share" and socket:
                continue  # The program runs on the other socket.
            measured, expected = eval(formula, names), check.truth(truth)
            # perf counts for a little longer than the truth is taken.
            if check.kind == "total" and (run.load != "tasks" or "energy" in check.formula):
                expected *= seconds / truth.seconds
            good = abs(measured - expected) <= 0.005 * (1 if check.kind == "share" else expected)
            place = f"{machine}, {run.load}, socket {socket}"
            verdict = "ok  " if good else "FAIL"
            print(f"{verdict} {place}: {check.formula[:60]} is {measured:.6g} of {expected:.6g}")
            yield good


def main(vendor_lists, workloads, machine):
    model, *runs = MACHINES[machine]
    lists = Lists(Path(vendor_lists) / model)
    with tempfile.TemporaryDirectory() as folder:
        script = f"cp /bin/busybox /run; workloads={shlex.quote(workloads)}\n"
        # perf counts the copying of the truth too, so that must happen away from the workload.
        script += "taskset -pc 3 $$ >/dev/null\n"
        formulas = []
        for number, run in enumerate(runs):
            events = []
            formulas.append([lists.as_python(check.formula, events) for check in run.checks])
            script += perf_command(run, events, folder, number)
        script += "! dmesg | grep -E 'WARNING|BUG:|Call Trace|unchecked MSR'"
        options = ["--clock", "fast", "--out", folder, "--timeout", "900"]
        subprocess.run([LAB, "run", machine, *options, "--", "sh", "-ec", script], check=True)
        results = [
            good
            for number, run in enumerate(runs)
            for good in judge(machine, run, formulas[number], Path(folder, str(number)))
        ]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
