"""The release's series keep their names, types and label sets, and its routes their answers."""

import json
import pathlib
import platform
import signal
import time

import pytest

from harness import host, wait_until
from harness.json_keys import json_keys
from harness.process import http_get, run

AGGREGATES = ("host", "socket", "numa_node", "core", "cpu")
METRICS = """
    dram_read_ratio remote_dram_read_ratio read_latency_cycles remote_hitm_read_ratio
    local_hitm_read_ratio mcdram_read_ratio tiered_memory_read_ratio l2_hit_ratio
    bus_locks_per_second instructions_per_cycle memory_bandwidth
""".split()
CONFIG = {
    "metrics": [
        *METRICS,
        {"name": "share", "expr": "{minor-faults} / cs"},
        {"name": "rate", "expr": "cs / seconds"},
    ],
    "events": ["cs", {"name": "reads", "event": "uncore_imc/cas_count_read/"}],
    "slice": "2ms",
}
# The model, and the PMUs of its cores.
MACHINES = {
    "sapphire-rapids": (0x8F, ["cpu"]),
    "knights-landing": (0x57, ["cpu"]),
    "alder-lake": (0x97, ["cpu_core", "cpu_atom"]),
}
NAMING_LABELS = ("event", "metric", "core_type", "result", "unit")


@pytest.fixture(scope="session")
def soft_pmu(tmp_path_factory):
    library = tmp_path_factory.mktemp("soft_pmu") / "soft_pmu.so"
    source = pathlib.Path(__file__).with_name("soft_pmu.c")
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source)
    return library


def write_machine(folder, model, core_pmus):
    first, *others = host.online_cpus()
    fields = {"event": "config:0-7", "umask": "config:8-15"}
    files = {"cpuinfo": f"vendor_id: GenuineIntel\ncpu family: 6\nmodel: {model}\nmodel name: A"}
    for number, pmu in enumerate([*core_pmus, "uncore_imc_0"]):
        files[f"devices/{pmu}/type"] = 4 if number == 0 else 100 + number
        files |= {f"devices/{pmu}/format/{name}": bits for name, bits in fields.items()}
    for pmu, cpus in zip(core_pmus, [[first], others]):
        files[f"devices/{pmu}/format/offcore_rsp"] = "config1:0-63"
        files[f"devices/{pmu}/format/cmask"] = "config:24-31"
        if pmu != "cpu":
            files[f"devices/{pmu}/cpus"] = ",".join(map(str, cpus))
    files["devices/uncore_imc_0/cpumask"] = first
    for alias, umask in ("read", 0xCF), ("write", 0xF0):
        path = f"devices/uncore_imc_0/events/cas_count_{alias}"
        files |= {path: f"event=5,umask={umask}", f"{path}.scale": 2**-14, f"{path}.unit": "MiB"}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")


@pytest.fixture
def prefix_for(counting, soft_pmu, tmp_path):
    """prefix_for(machine) makes the command that follows it see that machine's CPU and PMUs."""
    host.require_root()
    if platform.machine() != "x86_64" or len(host.online_cpus()) < 2:
        pytest.skip("needs two x86 CPUs")

    def prefix(machine):
        write_machine(tmp_path, *MACHINES[machine])
        script = """
            mount --bind "$0/devices" /sys/bus/event_source/devices
            mount --bind "$0/cpuinfo" /proc/cpuinfo
            exec env "$@"
        """
        return ("unshare", "--mount", "sh", "-ec", script, tmp_path, f"LD_PRELOAD={soft_pmu}")

    return prefix


@pytest.fixture
def start_on(prefix_for, start_daemon, plain_binary):
    def start(machine, config):
        return start_daemon(config, prefix=prefix_for(machine), program=plain_binary)

    return start


def series_facts(scrape, stage):
    facts = set()
    for name, labels, _ in scrape.series.values():
        facts.add((f"{stage} {scrape.types[name]} {{{','.join(sorted(labels))}}}", name))
        facts.update((f"{stage} {key}", labels[key]) for key in NAMING_LABELS if key in labels)
    return facts


def require_series(daemon, released, configs):
    """Reloads each of the configs, by stage, and demands just the release's label sets."""
    present = set()
    for stage, config in configs.items():
        daemon.reload(config)
        wanted = set() if released.is_recording else released.facts
        wanted = {fact for fact in wanted if fact[0].split()[0] == stage}
        # Only a missing series waits this long, and then require() names it.
        deadline = time.monotonic() + (3 if released.is_recording else 20)

        def is_complete(scrape):
            present.update(series_facts(scrape, stage))
            return wanted and wanted <= present or time.monotonic() > deadline

        daemon.scrape_until(is_complete)
    released.require(present)

    shapes = {fact for fact in released.facts if "{" in fact[0]}
    families = {(topic.split()[0], name) for topic, name in shapes}
    changed = [
        (topic, name)
        for topic, name in sorted(present - shapes)
        if "{" in topic and (topic.split()[0], name) in families
    ]
    assert not changed, "released series have a new type or label set"


@pytest.mark.parametrize("machine", MACHINES)
def test_series(start_on, release, machine):
    aggregates = ["numa_node"] if machine == "knights-landing" else AGGREGATES
    configs = {aggregate: {**CONFIG, "aggregate": aggregate} for aggregate in aggregates}
    require_series(start_on(machine, CONFIG), release(f"series-{machine}"), configs)


def test_series_of_cgroups(start_on, release):
    host.require_counting_per_cgroup()
    config = {**CONFIG, "metrics": ["instructions_per_cycle", "dram_read_ratio"], "cgroups": {}}
    daemon = start_on("sapphire-rapids", config)
    require_series(daemon, release("series-cgroups"), {"cgroups": config})
    assert daemon.scrape().select("pmu_cgroup_events_total", cgroup="other")


def test_json_keys_of_a_check_that_is_tried(prefix_for, plain_binary, config_file, release):
    missing = {"event": "NO.SUCH", "optional": True}
    config = {"events": [missing], "metrics": ["memory_bandwidth"], "cgroups": {}}
    command = (plain_binary, "check", "--format=json", "--config.file", config_file(config))
    # CPU time needs no event, so it takes a missing mount for the cgroups to fail.
    unmount = ("sh", "-ec", 'umount -a -l -t cgroup2; exec "$@"', "sh")
    report = json.loads(run(*prefix_for("sapphire-rapids"), *unmount, *command, status=1).stdout)
    release("json-keys-tried").require(set(json_keys(report, "check")))


def test_routes_and_signals(start_daemon):
    daemon = start_daemon({"listen": "[::1]:1"}, "serve", "--web.listen-address", "127.0.0.1:0")
    wait_until(lambda: daemon.get("/-/ready")[0] == 200, "readiness")
    open_metrics = "application/openmetrics-text; version=1.0.0"
    for path, accept, content_type in [
        ("/metrics", "*/*", "text/plain; version=0.0.4"),
        ("/metrics", open_metrics, open_metrics),
        ("/", "*/*", "text/html"),
        ("/-/healthy", "*/*", "text/plain"),
        ("/-/ready", "*/*", "text/plain"),
    ]:
        status, headers, _ = daemon.get(path, {"Accept": accept})
        assert (status, headers["Content-Type"]) == (200, f"{content_type}; charset=utf-8"), path
    assert daemon.get("/metrics", {"Accept-Encoding": "gzip"})[1]["Content-Encoding"] == "gzip"

    assert daemon.reload().value("pmu_exporter_config_reloads_total", result="success") == 1
    for number, paused in (signal.SIGUSR1, 1), (signal.SIGUSR2, 0):
        daemon.send_signal(number)
        daemon.scrape_until(lambda scrape: scrape.value("pmu_exporter_paused") == paused)
    daemon.stop(signal.SIGINT)


def test_every_key_is_served(start_on, configs):
    config = (configs.folder / "every-key.json").read_text()
    for name in "server.", "authority.", 'token"', "sources/":
        config = config.replace(f'"{name}', f'"{configs.folder}/{name}')
    daemon = start_on("sapphire-rapids", config)
    url = f"https://127.0.0.1:{daemon.port}"
    daemon.url, daemon.tls, daemon.headers = url, configs.tls, configs.headers
    scrape = daemon.scrape_until(lambda scrape: scrape.select("pmu_custom_rate"))
    assert "cpu" in scrape.select("pmu_custom_rate")[0].labels
    assert scrape.event_status('any "text" in näme') == "ok"
    assert scrape.event_status("missing") == scrape.metric_status("custom_missing") == "unsupported"
    assert http_get(f"{url}/metrics", tls=configs.tls)[0] == 401
    with pytest.raises(OSError):
        http_get(f"{url}/metrics", configs.headers, configs.anonymous_tls)
