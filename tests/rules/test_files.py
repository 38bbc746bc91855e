"""The generated files."""

import json
import subprocess

import pytest
import yaml
from click.testing import CliRunner

from grafana.rules import COMMITTED
from ragmeter.app.commands.rules import rules
from ragmeter.rules.alerts import alerts
from ragmeter.rules.files import render
from ragmeter.rules.options import Options
from tests.paths import ROOT
from tests.rules.promtool import query, shipped
from tests.rules.series import RERANKER, events, gauge, segment, shape, signal
from tests.servers.prometheus import tool

PLAIN, CHART = COMMITTED


@pytest.mark.parametrize("folder", COMMITTED, ids=lambda folder: folder.name)
def test_committed_files_are_fresh(folder):
    for name, text in render(COMMITTED[folder]).items():
        assert (folder / name).read_text() == text, "run `python -m grafana.rules`"


def test_promtool_accepts_the_rules():
    files = [PLAIN / "recording-rules.yaml", PLAIN / "prometheus-alerts.yaml"]
    command = [tool("promtool"), "check", "rules", "--lint-fatal", *files]
    subprocess.run(command, check=True)


def test_replacing_the_charts_tokens_gives_what_the_generator_would(tmp_path):
    choices = {
        "selector": 'job="team/rag", namespace="prod"',
        "min-drop": "0.1",
        "grafana-url": "https://grafana.example.com/sub",
        "runbook-url": "https://wiki.example.com/ragmeter?view=1",
        "datasource-uid": "mimir",
    }
    flags = [f"--{name}={value}" for name, value in choices.items()]
    assert CliRunner().invoke(rules, [f"--output={tmp_path}", *flags]).exit_code == 0
    for name in render(Options()):
        text = (CHART / name).read_text()
        for choice, value in (choices | {"name": "ragmeter"}).items():
            text = text.replace(f"__{choice.upper().replace('-', '_')}__", value)
        assert yaml.safe_load(text) == yaml.safe_load((tmp_path / name).read_text())


def test_the_command_writes_the_committed_rules_and_the_dashboards(tmp_path):
    arguments = [f"--output={tmp_path}", '--selector={job="ragmeter"}']
    assert CliRunner().invoke(rules, arguments).exit_code == 0
    for name in render(Options()):
        assert (tmp_path / name).read_text() == (PLAIN / name).read_text()
    boards = {json.loads(file.read_text())["uid"] for file in (tmp_path / "dashboards").iterdir()}
    assert boards == {"ragmeter-quality", "ragmeter-health"}


@pytest.mark.parametrize("selector", ["", "ragmeter", "job=ragmeter", 'job="a" namespace="b"'])
def test_a_selector_that_prometheus_would_refuse_is_refused(tmp_path, selector):
    result = CliRunner().invoke(rules, [f"--output={tmp_path}", f"--selector={selector}"])
    assert result.exit_code == 2
    assert 'job="ragmeter"' in result.output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("alert", alerts(Options()), ids=lambda alert: alert.name)
def test_each_alert_is_in_the_manual_and_the_runbook(alert):
    assert f"`{alert.name}`" in (ROOT / "docs/alerts.md").read_text()
    assert f"\n## {alert.name}\n" in (ROOT / "docs/runbook.md").read_text()


def test_no_group_is_over_mimirs_limit():
    for text in render(Options()).values():
        assert max(len(group["rules"]) for group in yaml.safe_load(text)["groups"]) <= 20


def test_the_order_of_the_groups_changes_nothing():
    drop = [(35, 0.8), (15, 0.2)]
    series = signal(RERANKER, *drop) | shape("chunk_count", *drop) | events((35, 99), (15, 0))
    series |= segment("a", *drop) | segment("b", (50, 0.8))
    series |= gauge(
        "ragmeter_score_threshold", (50, 0.9), metric=RERANKER, kind="floor", pipeline="support"
    )
    everything = [('{__name__=~"ragmeter:.+|ALERTS"}', minute) for minute in (38, 39, 41, 50)]
    groups = shipped()
    forwards, backwards = (
        [
            {frozenset(labels.items()): round(value, 6) for labels, value in found}
            for found in query(order, series, everything)
        ]
        for order in (groups, groups[::-1])
    )
    assert forwards == backwards
    firing = {dict(labels).get("alertname") for labels in forwards[-1]}
    assert {
        "RagmeterPrecisionDrift",
        "RagmeterSegmentDrift",
        "RagmeterRetrievalShapeChanged",
    } < firing
