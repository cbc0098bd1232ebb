"""Other ways to install it, and pods whose spec lacks something. They all start together."""

import errno
import pathlib
import re

import pytest

from harness import ROOT
from harness.certificates import CLIENT, SERVER, Identity
from harness.kubernetes import CHART, patiently
from harness.process import write_file

TOKEN = "0123456789abcdef"
HOST_WORDS = re.compile(r"systemd|systemctl|\bunit\b|\bboot\b|Limit[A-Z]|as root")
PROFILE = pathlib.Path("/var/lib/kubelet/seccomp/no-perf.json")
NO_PERF = {"names": ["perf_event_open"], "action": "SCMP_ACT_ERRNO", "errnoRet": errno.ENOSYS}


def secret_key(name, key):
    return {"name": name, "key": key}


VARIANTS = {
    "no-capability": {"capabilities": []},
    "perfmon": {"capabilities": ["PERFMON"], "hostPaths": {"containerLogs": ""}},
    "sys-admin": {"capabilities": ["SYS_ADMIN"], "port": 9999},
    "no-call": {
        "podSecurityContext": {
            "seccompProfile": {"type": "Localhost", "localhostProfile": PROFILE.name}
        }
    },
    "no-cgroups": {"hostPaths": {"cgroups": ""}},
    "bad-config": {"config": {"agregate": "host"}},
    "https": {"tls": {"secretName": "server"}, "bearerToken": {"secretName": "token"}},
    "client-certificates": {
        "tls": {"secretName": "server", "clientCASecretName": "client"},
        "bearerToken": {"secretName": "token"},
        "podMonitor": {
            "enabled": True,
            "interval": "1s",
            "tlsConfig": {
                "serverName": "127.0.0.1",
                "ca": {"secret": secret_key("server", "ca.crt")},
                "cert": {"secret": secret_key("client", "tls.crt")},
                "keySecret": secret_key("client", "tls.key"),
            },
        },
    },
}


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    authority = Identity(tmp_path_factory.mktemp("tls"), "authority")
    secrets = {"token": {"token": TOKEN}}
    for name, purpose in ("server", SERVER), ("client", CLIENT):
        it = authority.issue(name, purpose)
        files = {"tls.crt": it.cert_file, "tls.key": it.key_file, "ca.crt": authority.cert_file}
        secrets[name] = {key: path.read_text() for key, path in files.items()}
    return secrets


@pytest.fixture(scope="module")
def started(cluster, operator_kinds, secrets):
    """started(name) waits for that variant's pod."""
    PROFILE.parent.mkdir(exist_ok=True)
    write_file(PROFILE, {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [NO_PERF]})
    cluster.kubectl("apply", "--filename", ROOT / "kubernetes/manifests.yaml")
    for name, values in VARIANTS.items():
        cluster.add_namespace(name, "privileged")
        for secret, texts in secrets.items() if "tls" in values else ():
            cluster.add_secret(name, secret, texts)
        cluster.install(name, values, wait=False)
    return cluster.exporter


def check_remedy(exporter, cause, remedy):
    """The JSON status and `kubectl logs` both give it, and neither speaks of a host's set-up."""
    problems = exporter.status()["problems"]
    (problem,) = [it for it in problems if cause in it["cause"]]
    assert remedy in problem["remedy"] and "pod's spec" in problem["remedy"]
    patiently(lambda: problem["remedy"] in exporter.log, "the remedy in the log")
    assert not HOST_WORDS.search(exporter.log + str(problems))


def test_the_plain_manifests_name_pods_on_a_node_that_is_a_container(started):
    exporter = started("pmu-exporter")
    own = {"k8s_pod": exporter.name, "k8s_container": "pmu-exporter"}
    scrape = exporter.scrape_until(lambda it: it.select("pmu_cgroup_info", **own), "its own name")
    cgroup = scrape.one("pmu_cgroup_info", **own).labels["cgroup"]
    scrape = exporter.scrape_until(
        lambda it: it.by("cgroup", "pmu_cgroup_memory_bytes").get(cgroup)
        and it.by("cgroup", "pmu_cgroup_cpu_seconds_total").get(cgroup),
        "its own pages and CPU time",
    )
    assert scrape.one("pmu_cgroup_pod_names_status").labels["status"] == "ok"
    assert "pod's spec" not in exporter.log


def test_without_a_capability_it_starts_and_names_the_one_to_add(started):
    exporter = started("no-capability")
    assert exporter.scrape_until(bool, "a scrape").event_status("page-faults") == "denied"
    check_remedy(exporter, "cannot open", "PERFMON")
    assert "in cgroups.events" not in exporter.log


def test_a_profile_that_hides_the_call_is_no_lack_of_a_pmu(started):
    exporter = started("no-call")
    assert exporter.scrape_until(bool, "a scrape").event_status("page-faults") == "denied"
    check_remedy(exporter, "hides perf events", "seccompProfile")


def test_without_bpf_it_reads_records_and_says_so(started):
    exporter = started("perfmon")
    scrape = exporter.scrape_until(lambda it: it.select("pmu_cgroup_method_info"), "the method")
    assert scrape.event_status("page-faults") == "ok"
    assert scrape.one("pmu_cgroup_method_info").labels["method"] == "records"
    check_remedy(exporter, "without BPF", "add BPF")


def test_without_the_links_it_says_why_pods_have_no_names(started):
    exporter = started("perfmon")
    scrape = exporter.scrape_until(lambda it: it.select("pmu_cgroup_pod_names_status"), "a status")
    assert scrape.one("pmu_cgroup_pod_names_status").labels["status"] == "unsupported"
    check_remedy(exporter, "/var/log/containers", "hostPath")


def test_without_the_nodes_cgroups_it_counts_only_the_node(started):
    exporter = started("no-cgroups")
    scrape = exporter.scrape_until(
        lambda it: it.select("pmu_cgroup_status", status="unsupported"), "the status"
    )
    assert scrape.event_status("page-faults") == "ok"
    check_remedy(exporter, "cannot count per cgroup", "hostPath")


def test_sys_admin_alone_is_enough(started):
    scrape = started("sys-admin").scrape_until(
        lambda it: it.select("pmu_cgroup_status", status="ok"), "cgroups"
    )
    assert scrape.event_status("page-faults") == "ok"
    assert scrape.one("pmu_cgroup_method_info").labels["method"] == "bpf"


def test_a_bad_config_shows_in_the_pods_state(started, cluster):
    def messages():
        return re.findall(r"'message': (.*?agregate.*)", str(cluster.get("pods", "bad-config")))

    assert "values.json" in patiently(messages, "the daemon's message")[0]


def test_https_passes_the_probes_and_takes_a_renewed_secret_at_a_reload(started):
    exporter = started("https")
    assert "listening on https://" in exporter.log
    exporter.execute("pmu_exporter", "reload")
    patiently(lambda: "reloaded the config" in exporter.log, "the reload")


def job_from(monitor, cluster, secrets):
    """The scrape config that the Prometheus Operator's manual gives to the PodMonitor's fields."""
    (endpoint,) = monitor["spec"]["podMetricsEndpoints"]
    namespace, tls = monitor["metadata"]["namespace"], endpoint["tlsConfig"]
    selector = ",".join(map("=".join, monitor["spec"]["selector"]["matchLabels"].items()))
    meta = "__meta_kubernetes_pod_"

    def text(reference):
        return secrets[reference["name"]][reference["key"]]

    def in_snake_case(step):
        return {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in step.items()}

    discovery = {"role": "pod", "kubeconfig_file": str(cluster.kubeconfig)}
    discovery["namespaces"] = {"names": [namespace]}
    discovery["selectors"] = [{"role": "pod", "label": selector}]
    port = {"source_labels": [meta + "container_port_name"], "regex": endpoint["port"]}
    return {
        "job_name": f"podMonitor/{namespace}/{monitor['metadata']['name']}/0",
        "kubernetes_sd_configs": [discovery],
        "scrape_interval": endpoint["interval"],
        "scheme": endpoint["scheme"],
        "authorization": {"credentials": text(endpoint["authorization"]["credentials"])},
        "tls_config": {
            "server_name": tls["serverName"],
            "ca": text(tls["ca"]["secret"]),
            "cert": text(tls["cert"]["secret"]),
            "key": text(tls["keySecret"]),
        },
        "relabel_configs": [
            {"action": "keep", **port},
            {"source_labels": [meta + "name"], "target_label": "pod"},
            {"source_labels": [meta + "container_name"], "target_label": "container"},
            *map(in_snake_case, endpoint["relabelings"]),
        ],
    }


def test_the_pod_monitor_gets_in_with_its_certificate_and_token(
    started, cluster, secrets, start_prometheus_3
):
    started("client-certificates")
    (monitor,) = cluster.get("podmonitors", "client-certificates")
    job = job_from(monitor, cluster, secrets)
    tls = {key: job["tls_config"][key] for key in ("server_name", "ca")}
    relabelings = job["relabel_configs"]
    strangers = [
        {**job, **lack, "job_name": name, "relabel_configs": relabelings[:1]}
        for name, lack in (("no-token", {"authorization": None}), ("no-cert", {"tls_config": tls}))
    ]
    with start_prometheus_3(job, *strangers) as prometheus:
        ((labels, _),) = prometheus.wait_for("up == 1")
        assert labels == {"__name__": "up", "job": "pmu_exporter", "instance": "node1"}
        prometheus.wait_for('count(up{job=~"no-.*"} == 0) == 2')


def test_pod_security_objects_only_to_the_capabilities_and_the_host_paths(cluster):
    cluster.add_namespace("restricted", "restricted")

    def warnings(**values):
        text = cluster.helm("template", CHART, "--namespace=restricted", values=values).stdout
        return cluster.kubectl("apply", "--dry-run=server", "--filename=-", input=text).stderr

    assert "PERFMON" in warnings()
    assert warnings(capabilities=[], hostPaths={"cgroups": "", "containerLogs": ""}) == ""
