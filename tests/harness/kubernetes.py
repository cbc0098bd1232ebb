"""Helm, and the cluster that tests/kubernetes/cluster has started around the tests."""

import json
import pathlib
import re

import yaml

from harness import ROOT, wait_until
from harness.exposition import Exposition
from harness.process import http_get, run

CHART = ROOT / "kubernetes/pmu-exporter"
VERSION = re.search(r"^  version: '(.*)'", (ROOT / "meson.build").read_text(), re.M)[1]
TIMEOUT_SECONDS = 240


def patiently(condition, what):
    return wait_until(condition, what, timeout=TIMEOUT_SECONDS, interval=1)


def helm(*arguments, values=None, **options):
    given = () if values is None else ("--values", "-")
    text = json.dumps(values)
    return run("helm", *arguments, *given, input=text, timeout=2 * TIMEOUT_SECONDS, **options)


def render(values, chart=CHART):
    """The chart's objects, by kind and name."""
    objects = yaml.safe_load_all(helm("template", "pmu-exporter", chart, values=values).stdout)
    return {(it["kind"], it["metadata"]["name"]): it for it in objects if it}


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"

    def kubectl(self, *arguments, **options):
        command = "kubectl", "--kubeconfig", self.kubeconfig, *arguments
        return run(*command, timeout=2 * TIMEOUT_SECONDS, **options)

    def helm(self, *arguments, **options):
        return helm("--kubeconfig", self.kubeconfig, *arguments, **options)

    def get(self, kinds, namespace):
        answer = self.kubectl("get", kinds, "--namespace", namespace, "--output=json").stdout
        return json.loads(answer)["items"]

    def apply(self, *objects):
        listing = {"apiVersion": "v1", "kind": "List", "items": objects}
        self.kubectl("apply", "--filename=-", input=json.dumps(listing))

    def add_namespace(self, name, level):
        """Level is that of Pod Security."""
        labels = {"pod-security.kubernetes.io/enforce": level}
        metadata = {"name": name, "labels": labels}
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        patiently(lambda: self.get("serviceaccounts", name), "the namespace's account")

    def add_secret(self, namespace, name, texts):
        metadata = {"name": name, "namespace": namespace}
        self.apply(
            {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": texts}
        )

    def install(self, namespace, values, wait=True):
        """Installs or upgrades the chart's one release in the namespace."""
        flags = ("--wait", f"--timeout={TIMEOUT_SECONDS}s") if wait else ()
        self.helm(
            *("upgrade", "--install", "pmu-exporter", CHART, "--namespace", namespace, *flags),
            values=values,
        )

    def exporter(self, namespace):
        """Waits until the namespace has one pod, and that is ready."""

        def find():
            pods = self.get("pods", namespace)
            states = [it for pod in pods for it in pod["status"].get("containerStatuses", [])]
            return len(pods) == 1 and any(state["ready"] for state in states) and pods[0]

        try:
            return ExporterPod(self, patiently(find, f"the exporter in {namespace}"))
        except AssertionError:
            print(self.kubectl("describe", "daemonsets,pods", "--namespace", namespace).stdout)
            raise


class ExporterPod:
    def __init__(self, cluster, pod):
        self.cluster, self.pod = cluster, pod
        self.name = pod["metadata"]["name"]
        self.where = "--namespace", pod["metadata"]["namespace"], self.name
        port = pod["spec"]["containers"][0]["ports"][0]["containerPort"]
        self.address = f"{pod['status']['podIP']}:{port}"

    @property
    def log(self):
        return self.cluster.kubectl("logs", *self.where).stdout

    def cgroup_files(self, name):
        """The container's files of that name, one for each hierarchy that has it."""
        container = self.pod["status"]["containerStatuses"][0]["containerID"].split("/")[-1]
        return list(pathlib.Path("/sys/fs/cgroup").glob(f"**/{container}/{name}"))

    def execute(self, *command, **options):
        return self.cluster.kubectl("exec", *self.where, "--", *command, **options).stdout

    def get(self, path):
        status, _, body = http_get(f"http://{self.address}{path}")
        assert status == 200, body
        return body.decode()

    def status(self):
        return json.loads(self.get("/api/v1/status"))

    def scrape_until(self, condition, what):
        def attempt():
            scrape = Exposition(self.get("/metrics"))
            return condition(scrape) and scrape

        return patiently(attempt, what)
