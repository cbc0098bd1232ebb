"""The fixtures of every suite that pytest runs."""

import contextlib
import os
import pathlib
import shutil
import tempfile

import pytest

pytest.register_assert_rewrite("harness")

from harness import ROOT, host, process  # noqa: E402
from harness.cgroups import Slice  # noqa: E402
from harness.container import SERVICE, Container  # noqa: E402
from harness.daemon import Daemon, with_free_port  # noqa: E402
from harness.lab import PMU_LAB, run_in_lab  # noqa: E402
from harness.prometheus import Prometheus  # noqa: E402
from harness.status import StatusServer, two_nodes  # noqa: E402


def built_program(variable, build_folder):
    path = pathlib.Path(os.environ.get(variable) or ROOT / build_folder / "daemon/pmu_exporter")
    assert path.is_file(), f"{path} is missing: run scripts/test, or set {variable}"
    return path.resolve()


@pytest.fixture(scope="session")
def binary():
    """The program under test, normally built with sanitizers."""
    return built_program("PMU_EXPORTER", "build-dev")


@pytest.fixture(scope="session")
def plain_binary():
    """The program as it ships, for the lab, for containers and for measuring memory."""
    return built_program("PMU_EXPORTER_PLAIN", "build")


@pytest.fixture(scope="session")
def exporter(binary):
    """exporter("events", "cycles", status=0) runs one command to its end."""
    return lambda *arguments, **options: process.run(binary, *arguments, **options)


@pytest.fixture(scope="session")
def top_binary(binary):
    path = binary.parent / "top/pmu_top"
    assert path.is_file(), f"{path} is missing: run scripts/test, or configure with -Dtop=enabled"
    return path


@pytest.fixture(scope="session")
def top(top_binary):
    """Like exporter, for pmu_top. It prints ASCII."""
    return lambda *arguments, env=None, **options: process.run(
        top_binary, *arguments, env={"LC_ALL": "C", **(env or {})}, **options
    )


@pytest.fixture
def status_server():
    """Serves a made-up /api/v1/status, which the test may change."""
    with contextlib.closing(StatusServer(two_nodes())) as server:
        yield server


@pytest.fixture
def config_file(tmp_path):
    """config_file(content) writes a dict, text or bytes, and returns the path."""
    return lambda content, name="config.json": process.write_file(tmp_path / name, content)


@pytest.fixture
def public_path():
    """Like tmp_path, but any user may read it."""
    folder = pathlib.Path(tempfile.mkdtemp(prefix="pmu_exporter-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def stop_afterwards():
    """Waits until a server listens. After the test, prints its log and demands a clean exit."""
    with contextlib.ExitStack() as stack:

        def adopt(server):
            stack.callback(lambda: print(f"{server.log_file}:\n{server.log[-20000:]}"))
            stack.callback(server.stop)
            server.wait_until_listening()
            return server

        yield adopt


@pytest.fixture
def start_daemon(binary, tmp_path, stop_afterwards):
    """start_daemon(config, *flags) returns a Daemon that listens.

    Its config is config.json in the folder, so relative paths in it start from there. The prefix
    is a command such as ("taskset", "-c", "1"). Other options are env and subprocess.Popen's.
    """
    daemons = []

    def start(config=None, *flags, prefix=(), program=binary, folder=tmp_path, **options):
        suffix = len(daemons) or ""
        path = process.write_file(folder / f"config{suffix}.json", with_free_port(config or {}))
        log_file = tmp_path / f"daemon{suffix}.log"
        daemons.append(Daemon([*prefix, program, *flags], path, log_file, **options))
        return stop_afterwards(daemons[-1])

    return start


@pytest.fixture
def services():
    """A Slice of the test's own, which is removed afterwards."""
    made = Slice(host.require_counting_per_cgroup())
    yield made
    made.clear()


@pytest.fixture
def start_prometheus(tmp_path_factory, stop_afterwards):
    """start_prometheus(scrape_job(daemon), ...) returns a Prometheus that answers queries."""
    host.require_program("prometheus")

    def start(*jobs, rule_files=(), **options):
        config = {"scrape_configs": jobs, "rule_files": [str(path) for path in rule_files]}
        folder = tmp_path_factory.mktemp("prometheus")
        return stop_afterwards(Prometheus(folder, config, **options))

    return start


@pytest.fixture
def boot_container(tmp_path):
    """boot_container(folder, ...) returns a booted Container that can read those folders."""
    host.require_root()
    host.require_program("systemd-nspawn", "mmdebstrap")
    with contextlib.ExitStack() as stack:

        def boot(*binds, root=None):
            container = Container(tmp_path, binds, root)
            stack.callback(container.stop)
            container.wait_until_booted()
            stack.callback(lambda: print(container.run(f"journalctl --unit={SERVICE}")))
            return container

        yield boot


@pytest.fixture
def counting():
    """Skips the test unless we may count on every CPU."""
    host.require_counting()


@pytest.fixture(scope="session")
def shared_data():
    return host.folder_from("PMU_SHARED")


@pytest.fixture(scope="session")
def perf_events():
    return host.folder_from("PMU_PERF_EVENTS")


@pytest.fixture(scope="session")
def lab(plain_binary, tmp_path_factory):
    """lab(machine, script, config=..., files=..., **options) boots a guest and gives a LabRun."""
    process.run(PMU_LAB, "build", timeout=3600)

    def boot(machine, script, **options):
        folder = tmp_path_factory.mktemp(machine + "-")
        return run_in_lab(plain_binary, folder, machine, script, **options)

    return boot
