"""When drift starts and ends, and what the baseline takes in."""

import shlex

import pytest

from ragmeter.rules.files import prometheus_alerts, recording_rules
from ragmeter.rules.options import DAY, HOUR, Options
from tests.rules.promtool import episodes, query, run, shipped
from tests.rules.series import METRIC, judged, scores

DRIFT = "RagmeterPrecisionDrift"
RULES = shipped("scores", "drift", "alerts", alerts=[DRIFT])

# promtool runs all groups at once, so each of the two steps between them takes a whole minute.
HANDOVERS = 2


def spells(series, minutes, rules=RULES):
    return episodes(rules, series, minutes)[DRIFT, "support"]


def test_starts_within_minutes_and_ends_soon_after_the_fix():
    [(first, last)] = spells(scores((60, 0.8), (60, 0.5), (90, 0.8)), 210)
    assert 60 < first <= 64 + HANDOVERS
    assert 120 < last <= 130 + HANDOVERS


def test_a_regression_in_several_metrics_is_one_alert():
    drop = [(40, 0.8), (20, 0.5)]
    series = scores(*drop) | scores(*drop, measure="relevant_share") | scores(*drop, metric="other")
    [[(labels, _)]] = query(RULES, series, [("ALERTS", 60)])
    assert labels["pipeline"] == "support"
    assert not {"metric", "measure", "window"} & set(labels)


def test_a_low_share_can_drift_by_less_than_the_minimum_drop():
    assert spells(scores((40, 0.05), (20, 0.025), measure="relevant_share"), 60)


def test_a_judged_metric_drifts_on_the_combined_estimate():
    """The sample stays the same by chance, but the overlap score of all events falls."""
    sample = [(1, 1, 10)] * 8 + [(0, 0, 10)] * 2
    series = judged((40, ([1] * 80 + [0] * 20, sample)), (20, ([1] * 50 + [0] * 50, sample)))
    [(first, _)] = spells(series, 60)
    assert first > 40


def test_lasts_through_a_night_without_traffic_or_series():
    evening = scores((60, 0.8), (30, 0.6), (60, None))
    morning = scores((30, 0.6), start=10 * HOUR, instance="b")
    [(_, last)] = spells(evening | morning, 10 * HOUR + 30)
    assert last == 10 * HOUR + 30


def test_ends_a_day_after_the_last_score():
    [(_, last)] = spells(scores((40, 0.8), (20, 0.5)), DAY + 90)
    assert last == pytest.approx(60 + DAY, abs=10)


def test_the_baseline_leaves_out_drift_whatever_the_alert_does():
    series = scores((2 * HOUR, 0.8), (2 * HOUR, 0.4), (2 * HOUR, 0.8))
    baseline = 'ragmeter:score:estimate{window="baseline"}'
    # The baseline leaves out the last hour, so it has grown again two hours after the drift.
    questions = [(baseline, 4 * HOUR), (baseline, 5 * HOUR), (baseline, 6 * HOUR)]
    questions.append(("ragmeter:baseline:seconds", 6 * HOUR))
    during, after, later, seconds = (
        found[0][1] for found in query(shipped("scores", "drift"), series, questions)
    )
    assert during == pytest.approx(0.8, abs=0.005)
    assert after == pytest.approx(0.8, abs=0.005)
    assert later == pytest.approx(0.8, abs=0.005)
    assert 2 * 3600 < seconds <= 3 * 3600


def test_the_baseline_leaves_out_the_longest_window():
    series = scores((7 * HOUR, 0.6), (6 * HOUR, 0.9))
    question = 'ragmeter:score:estimate{window="baseline"}', 13 * HOUR
    [[(_, baseline)]] = query(shipped("scores", "drift"), series, [question])
    assert baseline == pytest.approx(0.6)


def test_a_new_method_starts_a_new_baseline():
    old = scores((60, 0.8))
    new = scores((60, 0.5), (20, 0.2), start=60, instance="b", method="second")
    [(first, _)] = spells(old | new, 140)
    assert first > 120


def test_accepting_a_change_ends_drift_for_good():
    """Even through the gap that a second restart leaves."""
    old = scores((40, 0.8), (20, 0.5))
    new = scores((20, 0.5), start=60, instance="b", method="second")
    again = scores((20, 0.5), start=85, instance="c", method="second")
    [(_, last)] = spells(old | new | again, 105)
    assert last <= 65 + HANDOVERS


def test_replicas_add_up():
    """Neither has enough scores alone."""

    def replica(name):
        return scores((90, 0.9), (15, 0.3), rate=1.2, instance=name)

    assert not spells(replica("a"), 105)
    assert spells(replica("a") | replica("b"), 105)


def test_two_installs_never_mix():
    series = scores((40, 0.9), (20, 0.6), namespace="prod") | scores((60, 0.3), namespace="test")
    options = [
        Options(selector=f'job="ragmeter", namespace="{name}"', name=name)
        for name in ("prod", "test")
    ]
    their_own = [
        group
        for o in options
        for group in recording_rules(o)["groups"] + prometheus_alerts(o)["groups"]
    ]
    for rules in (RULES, their_own):
        [[(labels, _)]] = query(rules, series, [(f'ALERTS{{alertname="{DRIFT}"}}', 60)])
        assert labels["namespace"] == "prod"


def test_the_minimum_drop_can_be_chosen():
    o = Options(min_drop="0.2")
    series = scores((40, 0.8), (20, 0.65))
    assert spells(series, 60)
    assert not spells(series, 60, recording_rules(o)["groups"] + prometheus_alerts(o)["groups"])


def test_a_pipeline_name_stays_text():
    name = 'it\'s "$(odd)" & {{.}}'
    quoted = shlex.quote(name)
    expected = {
        "exp_labels": {"job": "ragmeter", "pipeline": name, "severity": "critical"},
        "exp_annotations": {
            "summary": f"Retrieval got worse in pipeline {name}.",
            "description": f"In pipeline {name}, the mean score of {METRIC} fell from 0.80 to "
            f"0.50, on 9000 events in 15m. Change in each score: ({METRIC} -0.300). "
            f"Find the cause with: ragmeter explain --pipeline={quoted}",
            "dashboard_url": "http://localhost:3000/d/ragmeter-quality?var-namespace=&var-job="
            "ragmeter&var-pipeline=it%27s+%22%24%28odd%29%22+%26+%7B%7B.%7D%7D",
            "runbook_url": "docs/runbook.md#ragmeterprecisiondrift",
        },
    }
    check = {"eval_time": "80m", "alertname": DRIFT, "exp_alerts": [expected]}
    assert not run(RULES, scores((60, 0.8), (20, 0.5), pipeline=name), {"alert_rule_test": [check]})
