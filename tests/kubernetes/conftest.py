import contextlib
import os
import pathlib

import pytest

from harness import ROOT, host
from harness.kubernetes import VERSION, Cluster
from harness.process import run
from harness.prometheus import Prometheus


@pytest.fixture(scope="session", autouse=True)
def programs():
    host.require_program("helm")


@pytest.fixture(scope="session")
def image():
    archive = ROOT / f"build-image/pmu-exporter-{VERSION}.tar"
    assert archive.is_file(), f"{archive} is missing: run scripts/image"
    return archive


@pytest.fixture(scope="session")
def cluster(image):
    """The test cluster, and never one that the user's own kubeconfig names."""
    if not os.environ.get("PMU_CLUSTER"):
        pytest.skip("needs the cluster of scripts/test --kubernetes, which takes root")
    run("ctr", "--namespace=k8s.io", "images", "import", image, timeout=300)
    return Cluster(pathlib.Path(os.environ["PMU_CLUSTER"]))


@pytest.fixture(scope="session")
def operator_kinds(cluster):
    """Lets the API server keep the Prometheus Operator's objects, whatever their fields."""
    group = "monitoring.coreos.com"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for kind in ("PodMonitor", "PrometheusRule"):
        plural = kind.lower() + "s"
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        header = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
        cluster.apply({**header, "metadata": {"name": f"{plural}.{group}"}, "spec": spec})
    cluster.kubectl("wait", "--for=condition=Established", "--timeout=240s", "crds", "--all")


@pytest.fixture(scope="session")
def start_prometheus_3(tmp_path_factory):
    """Debian 12's Prometheus cannot discover pods."""
    program = pathlib.Path(run(ROOT / "tests/slow/get-servers").stdout.strip(), "prometheus")

    @contextlib.contextmanager
    def start(*jobs, **settings):
        config = {"global": {"evaluation_interval": "2s"}, "scrape_configs": jobs, **settings}
        server = Prometheus(tmp_path_factory.mktemp("prometheus"), config, program=program)
        try:
            server.wait_until_listening()
            yield server
        finally:
            server.stop()

    return start
