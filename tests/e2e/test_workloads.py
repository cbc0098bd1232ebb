"""The inventory of workloads, on this host's cgroups."""

import json
import os
import pathlib
import socket
import time

import pytest

from harness import host, wait_until
from harness.cgroups import CPU

pytestmark = pytest.mark.xdist_group("context-switches")

MIB = 1 << 20
ID = "0123456789abcdef" * 4


def status(daemon):
    code, headers, body = daemon.get("/api/v1/status")
    assert (code, headers["Content-Type"]) == (200, "application/json")
    return json.loads(body)


def tracked(scrape, services):
    paths = scrape.by("cgroup", "pmu_cgroup_info")
    return {path.removeprefix(services.path + "/") for path in paths if services.path in path}


@pytest.fixture
def charge(services):
    """charge(worker, name) has its new pages charged to that service. Returns the daemon's prefix.

    In cgroup v1 the worker stays below the test's own memory cgroup, and so within its limits. The
    daemon is shown that one as the root.
    """
    mounts = [line.split() for line in pathlib.Path("/proc/self/mounts").read_text().splitlines()]
    v1 = [path for _, path, kind, flags, *_ in mounts if kind == "cgroup" and "memory" in flags]
    if not v1:
        if "memory" not in (services.folder / "cgroup.controllers").read_text().split():
            pytest.skip("needs the memory controller")
        (services.folder / "cgroup.subtree_control").write_text("+memory")
        yield lambda worker, name: ()
        return

    lines = pathlib.Path("/proc/self/cgroup").read_text().splitlines()
    own = v1[0] + next(line for line in lines if "memory" in line.split(":")[1]).split(":", 2)[2]
    twin = pathlib.Path(own + services.path)

    def in_v1(worker, name):
        (twin / name).mkdir(parents=True)
        (twin / name / "cgroup.procs").write_text(str(worker.process.pid))
        return host.after_mounts('mount --bind "$1" "$2"', own, v1[0])

    yield in_v1
    services.clear()
    for folder, _, _ in os.walk(twin, topdown=False):
        os.rmdir(folder)


def test_the_defaults_give_a_placement_with_or_without_a_pmu(services, charge, start_daemon):
    worker = services.worker("db.service")
    services.make("asleep.service")
    prefix = charge(worker, "db.service")
    worker.start("hold", 32 * MIB).wait()
    daemon = start_daemon({"cgroups": {}}, prefix=prefix)
    db = {"cgroup": f"{services.path}/db.service"}
    daemon.scrape_until(lambda scrape: scrape.select("pmu_cgroup_memory_bytes", **db))
    worker.start("spin", 0.5).wait()
    scrape = daemon.next_round()

    node = next(pathlib.Path(f"/sys/devices/system/cpu/cpu{CPU}").glob("node*")).name[4:]
    assert scrape.one("pmu_cgroup_info", **db).labels["name"] == "db"
    assert 32 * MIB <= scrape.total("pmu_cgroup_memory_bytes", type="anon", **db) < 36 * MIB
    seconds = scrape.by("numa_node", "pmu_cgroup_cpu_seconds_total", **db)
    assert 0 < seconds[node] == sum(seconds.values()) < 0.6
    assert scrape.value("pmu_cgroup_expected_remote_ratio", **db) < 0.2
    memory = scrape.by("state", "pmu_numa_node_memory_bytes", numa_node=node)
    assert 0 < memory["free"] < memory["total"] > memory["file"] > 0

    document = status(daemon)
    assert document["host"] == socket.gethostname() and 0 <= document["age_seconds"] < 30
    rows = {row["name"]: row for row in document["workloads"] if services.path in row["cgroup"]}
    assert {name: row["verdict"] for name, row in rows.items()} == {"db": "local", "asleep": "idle"}
    assert rows["db"]["sentence"].startswith("db runs where its pages are: ")
    assert rows["db"]["expected_remote_ratio"] < 0.2
    if not host.has_pmu():
        assert rows["db"]["measured_remote_ratio"] is None
        assert {metric["status"] for metric in document["metrics"]} == {"no_pmu"}


@pytest.mark.parametrize("pattern", [None, "/kubepods.slice/**/*.scope"])
def test_pods_of_any_depth_are_found_and_named(services, start_daemon, tmp_path, pattern):
    parents = {
        "db-0": "kubepods-pod1_a.slice",
        "api-7d9f8b6c5-x2k4q": "kubepods-burstable.slice/kubepods-burstable-pod2_b.slice",
    }
    paths = {pod: f"kubepods.slice/{it}/cri-containerd-{ID}.scope" for pod, it in parents.items()}
    (tmp_path / "log/containers").mkdir(parents=True)
    for (pod, path), uid in zip(paths.items(), ["1-a", "2-b"]):
        services.make(path)
        link = tmp_path / f"log/containers/{pod}_shop_main-{ID}.log"
        link.symlink_to(f"/var/log/pods/shop_{pod}_{uid}/main/0.log")

    config = {"metrics": [], "cgroups": {"match": [services.path + pattern]} if pattern else {}}
    prefix = host.after_mounts('mount --bind "$1" /var/log', tmp_path / "log")
    scrape = start_daemon(config, prefix=prefix).scrape_until(
        lambda scrape: len(scrape.select("pmu_cgroup_info", k8s_namespace="shop")) == 2
    )
    for (pod, path), name in zip(paths.items(), ["shop/db/main", "shop/api/main"]):
        labels = scrape.one("pmu_cgroup_info", cgroup=f"{services.path}/{path}").labels
        keys = "kind", "name", "k8s_pod", "k8s_container"
        assert [labels[key] for key in keys] == ["pod", name, pod, "main"]


def test_a_very_long_name_hides_no_other_cgroup(services, start_daemon):
    # The kernel lists a folder in the order of a hash, so some of these follow a long name.
    names = {f"{number}.service" for number in range(20)}
    for name in [*names, *(letter * 3000 for letter in "abcde")]:
        services.make(name)
    daemon = start_daemon({"metrics": [], "cgroups": {"match": [f"{services.path}/*.service"]}})
    assert tracked(daemon.next_round(), services) == names


def test_a_drop_ins_pattern_adds_to_the_search(services, start_daemon, tmp_path):
    found = f"kubepods/pod0b3a6f52-1c1e-4f0a-9d53-7a1f6c2e8b41/{ID}"
    services.make(found)
    services.make("mine")
    (tmp_path / "config.json.d").mkdir()
    drop_in = {"cgroups": {"match": [f"{services.path}/mine"]}}
    (tmp_path / "config.json.d/a.json").write_text(json.dumps(drop_in))
    daemon = start_daemon({"metrics": [], "cgroups": {}})
    assert tracked(daemon.next_round(), services) == {found, "mine"}


def test_a_pattern_that_matches_nothing_is_named(services, start_daemon, exporter, config_file):
    services.make("docker/a")
    services.make("b.service")
    braces = services.path + "/{docker,kubepods}/*"
    config = {"metrics": [], "cgroups": {"match": [braces, f"{services.path}/*.service "]}}
    daemon = start_daemon(config)
    assert tracked(daemon.next_round(), services) == {"b.service"}
    (problem,) = [it for it in status(daemon)["problems"] if "cgroups.match" in it["cause"]]
    assert braces in problem["cause"] and "braces" in problem["remedy"] and braces in daemon.log
    text = exporter("check", "--config.file", config_file(config), status=None).stdout
    assert f"{services.path}/b.service" in text and braces in text


@pytest.mark.parametrize("maker", ["a counted CPU", "an excluded CPU"])
def test_dead_jobs_give_way_to_a_service(services, start_daemon, maker):
    config, allowed = services.config(max=3), os.sched_getaffinity(0)
    if maker == "an excluded CPU":
        if len(allowed) < 2:
            pytest.skip("needs two CPUs")
        config["exclude_cpus"] = str(min(allowed))
    host.require_bpf()
    job, service = services.worker("shell"), services.worker("shell")
    daemon = start_daemon(config)
    daemon.next_round()

    def run_job():
        folder = services.make(f"job{time.monotonic_ns()}.service")
        job.start("join_and_touch", folder, 250).wait()
        services.move(job, "shell")
        folder.rmdir()
        return daemon.scrape()

    try:
        os.sched_setaffinity(0, {min(allowed)})
        wait_until(lambda: len(tracked(run_job(), services)) == 3, "jobs", interval=0.5)
        services.move(service, "long.service")
        wait_until(lambda: "long.service" in tracked(run_job(), services), "room", interval=0.5)
    finally:
        os.sched_setaffinity(0, allowed)
    service.start("touch", 5_000).wait()
    assert services.faults(daemon.next_round(), "long.service") >= 5_000


def test_past_max_the_busiest_shows_in_other_and_then_gets_series(services, start_daemon):
    services.make("idle.service")
    busy = services.worker("shell")
    daemon = start_daemon(services.config(max=1))
    services.move(busy, "busy.service")
    busy.start("spin", 0.1).wait()  # Too little to take another's place.
    daemon.next_round()
    assert tracked(daemon.scrape(), services) == {"idle.service"}
    reasons = {it["cgroup"]: it["reason"] for it in status(daemon)["other"]["contributors"]}
    assert reasons[f"{services.path}/busy.service"] == "past_max"

    before = services.true_cpu_seconds("busy.service")
    while services.true_cpu_seconds("busy.service") < before + 0.6:
        busy.start("spin", 0.2).wait()
    daemon.scrape_until(lambda scrape: tracked(scrape, services) == {"busy.service"}, interval=0.5)


def test_a_private_namespace_is_told_to_mount_the_hosts_cgroups(services, start_daemon):
    join = "sh", "-ec", 'echo 0 >"$0/cgroup.procs"; exec "$@"', services.make("container")
    hide = "findmnt -rno TARGET -t cgroup2 | xargs umount; mount -t cgroup2 none /sys/fs/cgroup"
    prefix = *join, "unshare", "--cgroup", *host.after_mounts(hide)
    daemon = start_daemon({"metrics": [], "cgroups": {}}, prefix=prefix)
    try:
        assert daemon.next_round().one("pmu_cgroup_status").labels["status"] == "unsupported"
        remedies = [problem["remedy"] or "" for problem in status(daemon)["problems"]]
        assert any("mount the host's /sys/fs/cgroup" in remedy for remedy in remedies)
    finally:
        daemon.stop()  # Its cgroup is about to be removed.


def test_of_two_branches_the_higher_is_watched(services, start_daemon, tmp_path):
    """As in a pod on a node that is itself a container."""
    mounts = [tmp_path / "own", tmp_path / "node"]
    for folder in mounts:
        folder.mkdir()
    script = (
        'mount --bind "$1" "$3"; mount --bind "$2" "$4"; '
        "findmnt -rno TARGET -t cgroup2 | grep ^/sys/ | xargs umount"
    )
    prefix = host.after_mounts(script, services.make("a.service"), services.folder, *mounts)
    daemon = start_daemon({"metrics": [], "cgroups": {}}, prefix=prefix)
    daemon.scrape_until(lambda scrape: scrape.select("pmu_cgroup_info", cgroup="/a.service"))
