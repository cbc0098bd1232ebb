"""The busy time of the lab's whole guest, in which a nanosecond is one instruction."""

import re

from bench.cost.registers import CASES, run_cases
from bench.cost.stage import print_table

# A CPU's idle time is up to date only while it runs, so each reads its own.
MEASURE = """
preload taskset
save_idle() {
    for cpu in /sys/devices/system/cpu/cpu[0-9]*; do
        taskset -c "${cpu##*cpu}" cat /proc/timer_list >"$1.${cpu##*cpu}"
    done
}
measure() {
    sleep 1
    save_idle "$1-before"
    save_idle "$1-start"
    sleep "$2"
    save_idle "$1-end"
}
measure nothing 30
"""


def read_times(lab, name):
    """Returns the mean time of the readings, and how long all CPUs had been busy by then, in s."""
    cpus = re.findall(r"^cpu: (\d+)", lab.text(f"{name}.0"), re.MULTILINE)
    now_ns = idle_ns = 0
    for cpu in cpus:
        text = lab.text(f"{name}.{cpu}")
        own = text.split(f"\ncpu: {cpu}\n")[1]
        now_ns += int(re.search(r"now at (\d+)", text)[1])
        for kind in "idle", "iowait":
            idle_ns += int(re.search(rf"\.{kind}_sleeptime *: (\d+)", own)[1])
    return now_ns / len(cpus) / 1e9, (now_ns - idle_ns) / 1e9


def busy_ms_per_second(lab, case):
    """Two readings in a row show what a reading itself costs."""
    before, start, end = (read_times(lab, f"{case}-{when}") for when in ("before", "start", "end"))
    return 1e3 * (end[1] - start[1] - (start[1] - before[1])) / (end[0] - start[0])


def run(stage):
    lab = run_cases(stage, MEASURE)
    idle = busy_ms_per_second(lab, "nothing")
    added = {case: busy_ms_per_second(lab, case) - idle for case in CASES}
    print_table(
        ("Counting", "Busy, ms a second", "Ratio to perf stat"),
        [(name, added[case], added[case] / added["kernel"]) for case, name in CASES.items()],
    )
    print(f"That is beyond the {idle:.2f} ms a second of a guest that counts nothing.\n")
