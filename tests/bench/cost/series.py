"""A fresh snapshot of 12,000 series from a simulated machine, derived, rendered and sent."""

import statistics
import time

from bench.cost.stage import print_table

CPUS = 188  # With the default events and metrics.
SCRAPES = 25
LONGEST_ROUND_SECONDS = 0.3


def derivations(ours):
    return ours.logged(r"derived in (\S+) ms")


def measure(ours, floor, encoding):
    """Returns the median milliseconds of fresh scrapes, their deriving, and the floor."""
    samples = []
    while len(samples) < SCRAPES:
        time.sleep(LONGEST_ROUND_SECONDS / 2)
        floor_ms = 1e3 * floor.cpu_per_scrape(encoding)
        time.sleep(LONGEST_ROUND_SECONDS / 2)
        before = len(derivations(ours))
        our_ms = 1e3 * ours.cpu_per_scrape(encoding)
        samples += [(our_ms, derive_ms, floor_ms) for derive_ms in derivations(ours)[before:]]
    return [statistics.median(column) for column in zip(*samples)]


def run(stage):
    ours = stage.made_up_exporter({"aggregate": "cpu"}, CPUS, "simulated", past_seconds=60)
    body = ours.get()
    floor = stage.floor(body)
    assert ours.scrape().value("pmu_exporter_window_seconds") >= 30

    rows = []
    for name, encoding in ("plain", "identity"), ("gzip", "gzip"):
        our_ms, derive_ms, floor_ms = measure(ours, floor, encoding)
        again_ms = 1e3 * statistics.median(ours.cpu_per_scrape(encoding) for _ in range(SCRAPES))
        ratios = (our_ms - derive_ms) / floor_ms, our_ms / floor_ms
        cells = derive_ms, our_ms - derive_ms, floor_ms, *ratios, again_ms
        rows.append((name, len(ours.get(encoding)) / 1e3, *cells))

    times = "Deriving, ms", "Rendering and sending, ms", "Floor, ms"
    print_table(("Body", "kB", *times, "Ratio", "With deriving", "Sent again, ms"), rows)
    n_series = sum(not line.startswith(b"#") for line in body.splitlines())
    print(f"{n_series:,} series of {CPUS} CPUs. Peak RSS: {ours.mib('VmHWM'):.1f} MiB.\n")
