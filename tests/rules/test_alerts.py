"""Each alert fires with the right words when it should, and is silent when it should not."""

import math
import re
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlencode

import pytest
import yaml

from ragmeter.rules.alerts import alerts
from ragmeter.rules.options import DAY, Options
from tests.rules.promtool import GENERATED, query, run, shipped
from tests.rules.series import (
    METRIC,
    OVERLAP,
    RERANKER,
    counter,
    events,
    gauge,
    scores,
    segment,
    shape,
    signal,
)

ALERTS = {alert.name.removeprefix("Ragmeter"): alert for alert in alerts(Options())}
GRAFANA = yaml.safe_load((GENERATED / "grafana-alerts.yaml").read_text())["groups"][0]["rules"]
SUPPORT = {"pipeline": "support"}
INSPECT = "See the worst retrievals with: ragmeter inspect --pipeline='support'"
EXPLAIN = "Find the cause with: ragmeter explain --pipeline='support'"
UP = gauge("up", (200, 1))
plain_scores = partial(scores, family="score_sums")
FLOOR = gauge("ragmeter_score_threshold", (200, 0.5), metric=METRIC, kind="floor", **SUPPORT)


@dataclass
class Firing:
    series: dict
    minute: int
    summary: str
    description: str
    labels: dict = field(default_factory=dict)


def judge_events(outcome, rate):
    return counter("judge_events", (60, rate), outcome=outcome, **SUPPORT)


def lag(*phases):
    return gauge("ragmeter_consumer_lag_records", *phases, topic="events", partition="0")


FIRING = {
    "PrecisionDrift": Firing(
        scores((60, 0.8), (20, 0.5)),
        80,
        "Retrieval got worse in pipeline support.",
        f"In pipeline support, the mean score of {METRIC} fell from 0.80 to 0.50, on 9000 events "
        f"in 15m. Change in each score: ({METRIC} -0.300). {EXPLAIN}",
        SUPPORT,
    ),
    "AnswersChanged": Firing(
        signal(OVERLAP, (60, 0.8), (20, 0.5)) | signal(RERANKER, (60, 0.5), (20, 0.501)),
        80,
        "The answers changed in pipeline support, while its retrieval held.",
        f"In pipeline support, the mean score of {OVERLAP} fell from 0.80 to 0.50, on 9000 events "
        f"in 15m. Change in each score: ({OVERLAP} -0.300) ({RERANKER} +0.001). Look for a new "
        f"generator or prompt. {EXPLAIN}",
        SUPPORT,
    ),
    "RetrievalShapeChanged": Firing(
        shape("chunk_length", (60, 1200), (20, 150), deviation=400),
        80,
        "The chunk_length of retrievals changed in pipeline support.",
        "In pipeline support, the mean chunk_length went from 1200 to 150, on 1500 events in 15m. "
        + EXPLAIN,
        SUPPORT | {"measure": "chunk_length"},
    ),
    "SegmentDrift": Firing(
        segment("v7", (50, 0.88), label="index")
        | segment("v8", (20, 0.6), label="index", start=30),
        50,
        "Retrieval fell behind for index v8 in pipeline support.",
        f"In pipeline support, the mean of {RERANKER} for index v8 is 0.60, where the others would "
        f"suggest 0.88, on 960 events in 1h. {EXPLAIN}",
        SUPPORT | {"label": "index", "value": "v8"},
    ),
    "PrecisionBelowThreshold": Firing(
        scores((34, 0.4)) | FLOOR,
        34,
        f"{METRIC} is below its floor in pipeline support.",
        f"In pipeline support, the mean of {METRIC} is 0.40, below its floor of 0.50, on 18000 "
        f"events in 30m. {INSPECT}",
        SUPPORT | {"metric": METRIC},
    ),
    "EmptyRetrievalsRising": Firing(
        events((76, 100)) | counter("empty_retrievals", (60, 2), (16, 30), **SUPPORT),
        76,
        "More retrievals come back empty in pipeline support.",
        "In pipeline support, the share of empty retrievals rose from 2% to 30%, on 1500 events "
        f"in 15m. {EXPLAIN}",
        SUPPORT,
    ),
    "NoEvents": Firing(
        events((DAY + 60, 10)) | gauge("up", (DAY + 100, 1)),
        DAY + 95,
        "Pipeline support has stopped sending events.",
        "Events from pipeline support fell from the 150 in 15m that are usual at this hour to "
        "none, so its retrieval is not watched.",
        SUPPORT,
    ),
    "EventsUnscorable": Firing(
        events((30, 2)) | events((30, 8), outcome="unscorable"),
        30,
        "Most events from pipeline support cannot be scored.",
        "In pipeline support, 80% of 150 events in 15m lacked the fields for any metric. "
        "`ragmeter check` says which.",
        SUPPORT,
    ),
    "MetricStopped": Firing(
        events((120, 600)) | plain_scores((120, 0.8), metric="other") | plain_scores((90, 0.8)),
        120,
        f"{METRIC} no longer covers the events of pipeline support.",
        f"In pipeline support, the share of events that {METRIC} applies to fell from 100% to 0%, "
        "on 9000 events in 15m. `ragmeter check` says which fields are missing.",
        SUPPORT | {"metric": METRIC},
    ),
    "EventsLate": Firing(
        events((30, 10)) | counter("late_events", (30, 10), **SUPPORT),
        30,
        "Most events from pipeline support arrive too late to count.",
        "In pipeline support, 100% of 150 events in 15m were older than kafka.max_event_age, so "
        "quality alerts ignore them.",
        SUPPORT,
    ),
    "EventsInvalid": Firing(
        events((30, 9)) | events((30, 1), outcome="invalid", pipeline="_unknown"),
        30,
        "Records on the topic are being refused.",
        "10% of 150 records in 15m were not valid events. `ragmeter check` says why.",
    ),
    "JudgeFailing": Firing(
        events((60, 100)) | judge_events("judged", 4) | judge_events("failed", 6),
        30,
        "The judge is failing.",
        "The judge gave verdicts on 60 of the 150 events sampled in 15m. `ragmeter check` tries "
        "it and shows the error.",
    ),
    "ConsumerBehind": Firing(
        counter("records", (30, 100)) | lag((30, 9000)),
        20,
        "ragmeter is not keeping up with its topic.",
        "9000 records are waiting, more than ragmeter read in 5m.",
    ),
    "BrokerUnreachable": Firing(
        gauge("ragmeter_broker_up", (10, 1), (10, 0)),
        16,
        "ragmeter cannot reach Kafka.",
        "Kafka does not answer 1 of ragmeter's replicas.",
    ),
    "GoldenSetBroken": Firing(
        gauge("ragmeter_golden_set_ok", (10, 1), (10, 0)),
        16,
        "The golden set's file is broken.",
        "1 of ragmeter's replicas cannot read all of the golden set's file. The log says why.",
    ),
    "MonitorDown": Firing(
        gauge("up", (10, 1), (10, 0)),
        16,
        "ragmeter is down.",
        "Prometheus reaches no replica of ragmeter, so retrieval is not watched.",
    ),
}

ALSO_FIRING = {
    "JudgeFailing: paused": events((60, 100)) | gauge("ragmeter_judge_paused", (60, 1)),
    "ConsumerBehind: has read nothing": lag((60, 1)),
    "MonitorDown: its target is gone": gauge("up", (10, 1)),
    "MonitorDown: never scraped": gauge("up", (60, 1), job="other"),
}

SILENT = {
    "PrecisionDrift: steady": scores((60, 0.8)),
    "PrecisionDrift: a rise": scores((30, 0.6), (30, 0.9)),
    "PrecisionDrift: a drop too small to matter": scores((30, 0.8), (30, 0.76), rate=100_000),
    "PrecisionDrift: a drop within the noise": scores((30, 0.8), (30, 0.6), rate=3),
    "AnswersChanged: retrieval fell too": signal(OVERLAP, (30, 0.8), (30, 0.5))
    | signal(RERANKER, (30, 0.5), (30, 0.45)),
    "RetrievalShapeChanged: a little": shape("chunk_length", (30, 1200), (30, 1100), deviation=400),
    "RetrievalShapeChanged: fewer duplicates": shape("duplicate_share", (30, 0.4), (30, 0.1)),
    "SegmentDrift: ahead": segment("a", (60, 0.5)) | segment("b", (30, 0.5), (30, 0.52)),
    "PrecisionBelowThreshold: above": scores((60, 0.55)) | FLOOR,
    "PrecisionBelowThreshold: within the noise": scores((60, 0.45), rate=5) | FLOOR,
    "PrecisionBelowThreshold: no floor": scores((60, 0.2)),
    "PrecisionBelowThreshold: a share": scores((60, 0.2), measure="relevant_share") | FLOOR,
    "EmptyRetrievalsRising: always high": events((60, 100))
    | counter("empty_retrievals", (60, 30), **SUPPORT),
    "EmptyRetrievalsRising: within the noise": events((60, 2))
    | counter("empty_retrievals", (40, 0.2), (20, 0.4), **SUPPORT),
    "EmptyRetrievalsRising: after a backlog": events((5, 60_000), (55, 100))
    | counter("late_events", (5, 59_900), (55, 0), **SUPPORT)
    | counter("empty_retrievals", (60, 10), **SUPPORT),
    "MetricStopped: steady": events((200, 600)) | plain_scores((200, 0.8)),
    "MetricStopped: traffic stops": events((90, 600), (110, 0))
    | plain_scores((90, 0.8), (110, None)),
    "MetricStopped: hourly golden questions": events((200, 600))
    | plain_scores(*[(5, 0.8), (55, None)] * 4),
    "MetricStopped: another alert covers it": events((90, 600), (110, 0))
    | events((90, 0), (110, 600), outcome="unscorable")
    | plain_scores((90, 0.8)),
    "NoEvents: a first idle evening": events((20, 10)) | UP,
    "EventsUnscorable: some": events((60, 8)) | events((60, 2), outcome="unscorable"),
    "EventsUnscorable: too few to tell": events((60, 1), outcome="unscorable"),
    "EventsLate: a backlog is read": events((5, 1000), (55, 100))
    | counter("late_events", (2, 1000), (58, 0), **SUPPORT),
    "EventsInvalid: rare": events((60, 99))
    | events((60, 1), outcome="invalid", pipeline="_unknown"),
    "JudgeFailing: rarely": events((60, 100))
    | judge_events("judged", 9)
    | judge_events("failed", 1),
    "JudgeFailing: over budget": events((60, 100))
    | judge_events("judged", 1)
    | judge_events("shed", 9),
    "JudgeFailing: there is none": events((60, 100)),
    "ConsumerBehind: by seconds": counter("records", (60, 6000)) | lag((60, 500)),
    "ConsumerBehind: many records to an event": counter("records", (60, 6000))
    | events((60, 10))
    | lag((60, 500)),
    "ConsumerBehind: idle": counter("records", (60, 0)) | lag((60, 0)),
    "BrokerUnreachable: briefly": gauge("ragmeter_broker_up", (10, 1), (3, 0), (47, 1)),
    "GoldenSetBroken: sound": gauge("ragmeter_golden_set_ok", (60, 1)),
    "MonitorDown: one of two replicas": gauge("up", (60, 0)) | gauge("up", (61, 1), instance="b"),
    "MonitorDown: a restart": gauge("up", (10, 1)) | gauge("up", (60, 1), start=13, instance="b"),
}


GROUPS = {
    "PrecisionDrift": ["scores", "drift"],
    "AnswersChanged": ["scores", "drift"],
    "PrecisionBelowThreshold": ["scores", "floor"],
    "RetrievalShapeChanged": ["shape"],
    "SegmentDrift": ["segment_means", "segments"],
}


def rules(name):
    return shipped(*GROUPS.get(name, ["traffic"]), "alerts", alerts=[f"Ragmeter{name}"])


def expect_count(expr, minute, count):
    samples = [{"labels": "{}", "value": count}] if count else []
    return {"expr": f"count({expr})", "eval_time": f"{minute}m", "exp_samples": samples}


def test_every_alert_has_both_kinds_of_test():
    assert set(FIRING) == {case.split(":")[0] for case in SILENT} == set(ALERTS)


@pytest.mark.parametrize("name", FIRING)
def test_fires(name):
    case, alert = FIRING[name], ALERTS[name]
    variables = {"var-namespace": "", "var-job": "ragmeter"}
    variables |= {"var-pipeline": "support"} if case.labels else {}
    severity = "critical" if name in ("PrecisionDrift", "MonitorDown") else "warning"
    expected = {
        "exp_labels": {"job": "ragmeter", "severity": severity} | case.labels,
        "exp_annotations": {
            "summary": case.summary,
            "description": case.description,
            "dashboard_url": f"http://localhost:3000/d/{alert.dashboard}?{urlencode(variables)}",
            "runbook_url": f"docs/runbook.md#ragmeter{name.lower()}",
        },
    }
    check = {"eval_time": f"{case.minute}m", "alertname": alert.name, "exp_alerts": [expected]}
    assert not run(rules(name), case.series, {"alert_rule_test": [check]})


def in_grafana(name, groups, series, minute):
    """The labels of the one alert, and the sample that Grafana's templates get for each query."""
    [rule] = (rule for rule in GRAFANA if rule["title"] == f"Ragmeter{name}")
    queries = {step["refId"]: step["model"]["expr"] for step in rule["data"][:-1]}
    answers = query(groups, series, [(expr, minute) for expr in queries.values()])
    [(own, _)] = answers[0]
    values = {}
    for step, samples in zip(queries, answers, strict=True):
        [values[step]] = (
            value
            for labels, value in samples
            if labels.items() <= own.items() or labels.items() >= own.items()
        )
    return own, values, rule["annotations"]


@pytest.mark.parametrize("name", FIRING)
def test_grafana_finds_every_label_and_figure_that_its_texts_use(name):
    case = FIRING[name]
    labels, values, texts = in_grafana(name, rules(name), case.series, case.minute)
    assert labels == {"job": "ragmeter"} | case.labels
    assert set(re.findall(r"\$labels\.(\w+)", str(texts))) <= set(labels)
    for step in re.findall(r"\$values\.(\w+)", str(texts)):
        metric = step.removeprefix("changes_")
        assert math.isnan(values[step]) == (
            metric != step and f"({metric} " not in case.description
        )


def test_a_missing_figure_does_not_resolve_an_alert_in_grafana():
    raised = gauge("ragmeter:empty_share:raised", (5, 0.3), instance="", **SUPPORT)
    _, values, _ = in_grafana("EmptyRetrievalsRising", shipped("alerts"), raised, 3)
    assert values["value"] == 0.3
    assert math.isnan(values["usual"])


@pytest.mark.parametrize("case", ALSO_FIRING)
def test_also_fires(case):
    check = expect_count('ALERTS{alertstate="firing", job="ragmeter"}', 55, 1)
    assert not run(rules(case.split(":")[0]), ALSO_FIRING[case], {"promql_expr_test": [check]})


@pytest.mark.parametrize("case", SILENT)
def test_is_silent(case):
    minutes = 199 if case.startswith("MetricStopped") else 59
    check = expect_count('present_over_time(ALERTS{alertstate="firing"}[1d])', minutes, 0)
    assert not run(rules(case.split(":")[0]), SILENT[case], {"promql_expr_test": [check]})


@pytest.mark.parametrize(
    ("name", "series"),
    [
        ("EmptyRetrievalsRising", counter("empty_retrievals", (120, 2), (600, 12), **SUPPORT)),
        ("MetricStopped", plain_scores((120, 0.8), rate=100)),
    ],
    ids=["empty", "stopped"],
)
def test_an_incident_does_not_become_the_norm(name, series):
    check = expect_count('ALERTS{alertstate="firing"}', 720, 1)
    groups = shipped("traffic", "alerts", alerts=[f"Ragmeter{name}"])
    assert not run(groups, series | events((720, 100)), {"promql_expr_test": [check]})
