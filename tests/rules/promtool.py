"""Evaluates rules minute by minute over simulated time, in Prometheus's own engine."""

import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import yaml

from tests.paths import ROOT
from tests.servers.prometheus import tool

GENERATED = ROOT / "grafana/generated"
SAMPLE = re.compile(r'\{((?:\w+="(?:[^"\\]|\\.)*"(?:, )?)*)\} ([^\s,]+)')
LABEL = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*")')


def selector(name, **labels):
    pairs = (f"{label}={json.dumps(value)}" for label, value in labels.items() if value)
    return f"{name}{{{', '.join(pairs)}}}"


def shipped(*wanted, alerts=None):
    """The named groups of the committed rules, or all, optionally with only some of the alerts."""
    files = [GENERATED / "recording-rules.yaml", GENERATED / "prometheus-alerts.yaml"]
    groups = [group for file in files for group in yaml.safe_load(file.read_text())["groups"]]
    if alerts:
        groups[-1]["rules"] = [rule for rule in groups[-1]["rules"] if rule["alert"] in alerts]
    names = {f"ragmeter.{name}" for name in wanted}
    return [group for group in groups if not names or group["name"] in names]


def run(groups, series, checks, interval="1m", evaluation_interval="1m"):
    """Runs `promtool test rules`, and returns its complaints."""
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    test = {
        "rule_files": ["rules.yaml"],
        "evaluation_interval": evaluation_interval,
        "group_eval_order": [group["name"] for group in groups],
        "tests": [{"interval": interval, "input_series": inputs, **checks}],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rules.yaml").write_text(json.dumps({"groups": groups}))
        Path(folder, "test.yaml").write_text(json.dumps(test))
        command = [tool("promtool"), "test", "rules", "test.yaml"]
        env = os.environ | {"GOGC": "400"}  # a fifth faster
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    return f"{done.stdout}{done.stderr}exit status {done.returncode}" if done.returncode else ""


def query(groups, series, questions, **intervals):
    """For each (expression, minute), its samples as (labels, value).

    promtool prints results only when they are unexpected, so this expects none.
    """
    checks = [{"expr": expr, "eval_time": f"{minute}m"} for expr, minute in questions]
    output = run(groups, series, {"promql_expr_test": checks}, **intervals)
    results = re.findall(r'expr: (".*"), time: (\w+),\s+exp: nil\s+got: (.*)', output)
    assert bool(results) == bool(output), output[:3000]
    assert ", err: " not in output, output[:3000]
    answers = defaultdict(list)
    for expr, time, samples in results:
        sizes = {"w": 10080, "d": 1440, "h": 60, "m": 1, "s": 0}
        minute = sum(int(count) * sizes[unit] for count, unit in re.findall(r"(\d+)(\w)", time))
        answers[json.loads(expr), minute] = [
            ({name: json.loads(text) for name, text in LABEL.findall(labels)}, float(value))
            for labels, value in SAMPLE.findall(samples)
        ]
    return [answers[question] for question in questions]


def episodes(groups, series, minutes, by=("alertname", "pipeline"), **intervals):
    """The (first, last) minutes of each spell of firing, by the values of these labels."""
    firing = f'count by ({", ".join(by)}) (ALERTS{{alertstate="firing"}})'
    began = f"{firing} unless {firing.replace('})', '} offset 1m)')}"
    # Each spell is a series, named for its first minute, that keeps its last.
    log = f"""
        count_values without () ("first", 0 * ({began}) + time() / 60) * time() / 60
        or (spell == time() / 60 - 1) + 1 and on ({", ".join(by)}) {firing}
        or spell
    """
    groups = [*groups, {"name": "log", "rules": [{"record": "spell", "expr": log}]}]
    spells = defaultdict(list)
    for labels, last in query(groups, series, [("spell", minutes)], **intervals)[0]:
        key = tuple(map(labels.get, by))
        spells[key] = sorted([*spells[key], (int(labels["first"]), int(last))])
    return spells
