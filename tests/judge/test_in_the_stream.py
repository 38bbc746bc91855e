"""The judge inside the running monitor."""

import json
import sys
import time

import pytest

from tests.servers.collector import attributes
from tests.servers.judge import USAGE, Answer, verdicts
from tests.servers.monitor import Monitor
from tests.servers.process import wait_for

METRIC = "context_utilization"
KEY = "sk-a-key-that-must-stay-secret"
# Runs the monitor, and reports each name that it looks up and each address that it dials.
AUDITED = """
import json, sys
def report(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        address = arguments[1] if event == "socket.connect" else arguments
        print(json.dumps({"event": "dial", "address": f"{address[0]}:{address[1]}"}), flush=True)
sys.addaudithook(report)
from ragmeter.app.cli import main
main()
"""


def event(number, **fields):
    chunks = [f"private {number}", f"useful private {number}"]
    fields |= {"response": "private", "labels": {"tenant": "acme"}}
    return {"event_id": number, "retrieved_contexts": chunks, **fields}


def test_verdicts_reach_series_spans_and_the_results_topic(
    kafka, collector, judge_server, tmp_path
):
    topic, results = kafka.topic(), kafka.topic()
    price = {"input": 1, "output": 2}
    judge = judge_server.settings(
        model="gpt-4o", price=price, sample_rate=0.4, events_per_minute=6000, usd_per_day=10_000
    )
    options = {
        "env": collector.variables() | {"OPENAI_API_KEY": KEY},
        "command": [sys.executable, "-c", AUDITED],
        "kafka": {"results_topic": results},
        "prometheus": {"labels": ["tenant"]},
    }
    with Monitor(tmp_path, kafka, topic, judge=judge, **options) as monitor:
        late = [event(f"late{n}", timestamp=time.time() - 1000) for n in range(10)]
        empty = [event(f"empty{n}") | {"retrieved_contexts": []} for n in range(5)]
        kafka.send(topic, [*map(event, range(40)), *late, *empty])
        monitor.wait_for_events(55)
        wait_for(lambda: sum("EVALUATOR" in str(span) for span in collector.spans()) == 55)
        total, judged = monitor.total, len(judge_server.requests) // 2
        assert 8 < judged < 24
        assert total("judge_events_total", outcome="judged") == judged
        assert total("score_count", metric=METRIC) == judged
        sums = {"metric": METRIC, "measure": "score"}
        assert total("judged_sums_total", **sums, term="eligible") == 45
        assert total("judged_sums_total", **sums, term="empty") == 5
        assert total("judged_sums_total", **sums, term="w") == 2.5 * judged
        assert total("judged_sums_total", **sums, term="wy") == 1.25 * judged
        assert total("label_scores_total", metric=METRIC) == 2.5 * judged
        assert total("judge_sample_ratio") == 0.4
        assert total("judge_calls_total") == 2 * judged
        assert total("judge_tokens_total", type="input") == 2 * judged * USAGE[0]
        assert total("judge_spend_usd_total") == pytest.approx(2 * judged * 120e-6)
        assert total("judge_budget_usd_per_day") == 10_000
        wait_for(lambda: total("judge_unused_allowance_total", unit="events"))
        assert monitor.stop() == 0
    second = [result for result in kafka.results(results) if result["kind"] == "judged"]
    assert len(second) == judged
    assert all(isinstance(result["event_id"], int) for result in second)
    assert second[0]["sample_chance"] == 0.4
    assert second[0]["scores"] == {
        METRIC: {"value": 0.5, "passed": False, "verdicts": [0, 1], "reasons": ["because 1"] * 2}
    }
    spans = {span["spanId"]: span for span in collector.spans()}
    calls = [span for span in spans.values() if span["name"] == "chat gpt-4o"]
    assert len(calls) == 2 * judged
    assert attributes(calls[0])["gen_ai.usage.output_tokens"] == USAGE[1]
    assert attributes(spans[calls[0]["parentSpanId"]])["evaluations.1.evaluation.name"] == METRIC
    for secret in ("private", "because", KEY):
        assert secret not in collector.output.read_text() + monitor.log
    dialled = {line["address"] for line in monitor.logs() if line["event"] == "dial"}
    given = {kafka.address, judge_server.url, collector.endpoints["http"], monitor.address}
    assert judge_server.url.removeprefix("http://") in dialled
    assert dialled <= {address.removeprefix("http://") for address in given}


def test_a_failing_judge_holds_up_no_commit_and_leaks_no_key(kafka, judge_server, tmp_path):
    topic, results = kafka.topic(), kafka.topic()
    judge_server.script = lambda body: Answer(f"Wrong key {KEY} for {json.dumps(body)}", status=401)
    options = {"env": {"OPENAI_API_KEY": KEY}, "kafka": {"results_topic": results}}
    judge = judge_server.settings(events_per_minute=6000, timeout=600)
    with Monitor(tmp_path, kafka, topic, judge=judge, **options) as monitor:
        kafka.send(topic, map(event, range(10)))
        wait_for(lambda: monitor.total("judge_paused"))
        assert monitor.total("judge_failures_total", cause="unauthorized") >= 5
        assert monitor.total("score_count", metric=METRIC) == 0

        judge_server.script = lambda body: Answer(verdicts(body), delay=600)
        sent, seen = 10, len(judge_server.requests)
        while len(judge_server.requests) == seen:  # until a probe hangs
            kafka.send(topic, map(event, range(sent, sent := sent + 10)))
            time.sleep(1)
        wait_for(lambda: kafka.committed(topic, topic) == sent)
        assert monitor.stop() == 0
    assert KEY not in monitor.log
    assert "private" not in monitor.log
    causes = {r["skipped"][METRIC] for r in kafka.results(results) if r["kind"] == "judged"}
    assert {"judge_unauthorized", "judge_shed"} <= causes


def test_the_budget_goes_to_the_replica_that_has_the_traffic(apache_kafka, judge_server, tmp_path):
    kafka, topic = apache_kafka, apache_kafka.topic(2)
    kafka.send(topic, map(event, range(50)), partition=1, timestamp=int(time.time() - 120) * 1000)
    monitors = [Monitor(tmp_path, kafka, topic, judge=judge_server.settings()) for _ in range(2)]

    def shares():
        return sorted(round(each.total("judge_budget_usd_per_day"), 6) for each in monitors)

    with monitors[0], monitors[1]:
        wait_for(lambda: shares() == [0.1, 9.9])
