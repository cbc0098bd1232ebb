"""The shipped rules and alerts, and `promtool test rules` on them."""

import functools
import json
import pathlib

import yaml

from harness import ROOT
from harness.process import run, write_file

CONF = ROOT / "conf/prometheus"
FILES = [CONF / it for it in yaml.safe_load((CONF / "prometheus.yml").read_text())["rule_files"]]
GROUPS = [group for path in FILES for group in yaml.safe_load(path.read_text())["groups"]]
RECORDS = {it["record"]: it for group in GROUPS for it in group["rules"] if "record" in it}
ALERTS = {it["alert"]: it for group in GROUPS for it in group["rules"] if "alert" in it}
HOUR = 60  # Samples are a minute apart.


@functools.cache
def newer_servers():
    """The folder with Prometheus 3 and VictoriaMetrics."""
    return pathlib.Path(run(ROOT / "tests/slow/get-servers", timeout=900).stdout.strip())


def promtools():
    return "promtool", newer_servers() / "promtool"


def selector(name, labels):
    return name + "{" + ",".join(f"{key}={json.dumps(str(v))}" for key, v in labels.items()) + "}"


def promtool_test(folder, series, **checks):
    """Runs one test under Prometheus 2 and 3."""
    minutes = max(int(it["eval_time"][:-1]) for kind in checks.values() for it in kind)
    content = {
        "rule_files": [str(path) for path in FILES],
        "evaluation_interval": "1m" if minutes < 2 * HOUR else "5m",  # Hours are dear.
        "group_eval_order": [group["name"] for group in GROUPS],
        "tests": [{"interval": "1m", "input_series": series, **checks}],
    }
    for promtool in promtools():
        run(promtool, "test", "rules", write_file(folder / "test.yml", content))


def expect(expr, by, values, minute=10):
    """`values` maps each value of the label `by` to the result; several for it fail the test."""
    result = f"round({expr}, 0.0001) * on ({by}) group by ({by}) ({expr})"
    samples = [{"labels": selector("", {by: key}), "value": v} for key, v in values.items()]
    return {"expr": result, "eval_time": f"{minute}m", "exp_samples": samples}


def expect_ever_fired(alerts, minute):
    """These alerts have fired by that minute, and no others."""
    fired = f'group by (alertname) (count_over_time(ALERTS{{alertstate="firing"}}[{minute}m]))'
    return expect(fired, "alertname", dict.fromkeys(alerts, 1), minute)


def firing(alert, labels=None, **annotations):
    """An alert of the instance "a". Annotations that depend on more than that must be given."""
    rule = ALERTS[alert]
    texts = rule["annotations"].items()
    fixed = {key: text.replace("{{ $labels.instance }}", "a") for key, text in texts}
    return {
        "exp_labels": {"job": "pmu_exporter", "instance": "a", **rule["labels"], **(labels or {})},
        "exp_annotations": fixed | annotations,
    }


def expect_alerts(alert, minute, *expected):
    return {"eval_time": f"{minute}m", "alertname": alert, "exp_alerts": list(expected)}
