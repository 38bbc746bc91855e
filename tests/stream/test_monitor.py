"""The monitor as a process, between a real broker and its outputs."""

import json
import time
from pathlib import Path

import pytest

from tests.ranked import by_ids
from tests.servers.collector import attributes
from tests.servers.monitor import Monitor
from tests.servers.process import get, wait_for

AP = "id_based_average_precision"
TRACE_ID, SPAN_ID = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
SECRET = "the customer's private words"


def test_scores_become_series_and_results(kafka, tmp_path):
    topic, results = kafka.topic(), kafka.topic()
    events = [
        by_ids("axb", event_id="e1", pipeline="support", labels={"tenant": "acme", "user": "u1"}),
        by_ids("xy", event_id=2, pipeline="support", labels={"tenant": 7}),
        by_ids("", event_id="empty", pipeline="support"),
        {"event_id": "bare", "retrieved_contexts": ["text"]},
        by_ids("a", event_id="late", pipeline="support", timestamp=time.time() - 901),
    ]
    settings = {"kafka": {"results_topic": results}, "prometheus": {"labels": ["tenant"]}}
    with Monitor(tmp_path, kafka, topic, **settings) as monitor:
        kafka.send(topic, events, partition=1)
        monitor.wait_for_events(5)
        assert get(f"{monitor.url}/healthz") == "ok\n"
        total, ap = monitor.total, {"metric": AP, "pipeline": "support"}
        assert total("events_total", pipeline="support", outcome="scored") == 4
        assert total("events_total", pipeline="default", outcome="unscorable") == 1
        assert total("late_events_total") == total("empty_retrievals_total") == 1
        assert total("score_count", **ap) == 3
        assert total("score_sum", **ap) == pytest.approx(5 / 6)
        assert [total("score_bucket", **ap, le=le) for le in ("0.0", "0.7", "0.9")] == [2, 2, 3]
        assert total("score_sums_total", **ap, measure="score", term="yy") == pytest.approx(25 / 36)
        share = total("score_sums_total", **ap, measure="relevant_share", term="y")
        assert share == pytest.approx(2 / 3)
        assert [total("rank_chunks_total", **ap, rank=rank) for rank in "123"] == [2, 2, 1]
        assert [total("rank_relevant_total", **ap, rank=rank) for rank in "123"] == [1, 0, 1]
        assert [total("marks_total", **ap, mark=mark) for mark in ("passed", "failed")] == [1, 2]
        assert total("score_threshold", **ap, kind="pass_mark") == 0.7
        assert total("score_threshold", **ap, kind="floor") == 0.5
        assert total("skips_total", metric=AP, pipeline="default", reason="no_reference") == 1
        assert total("label_score_sum_total", **ap, tenant="acme") == pytest.approx(5 / 6)
        assert total("label_scores_total", **ap, tenant="7") == 1
        assert not any("user" in sample.labels for sample in monitor.samples())
        assert total("event_age_seconds_bucket", le="900.0") == 4
        assert total("records_total") == 5
        assert total("build_info") == total("broker_up") == 1
        assert monitor.stop() == 0
    published = {result["event_id"]: result for result in kafka.results(results)}
    assert published.keys() == {"e1", 2, "empty", "bare", "late"}
    assert published["e1"]["scores"][AP] == {
        "value": pytest.approx(5 / 6),
        "passed": True,
        "verdicts": [1, 0, 1],
    }
    assert published["e1"]["source"] == {"topic": topic, "partition": 1, "offset": 0}
    assert published["e1"]["chunk_ids"] == ["a", "x", "b"]
    assert kafka.committed(topic, topic) == 5


def test_bad_records_are_counted_logged_dead_lettered_and_passed(kafka, tmp_path):
    topic, letters = kafka.topic(), kafka.topic()
    bad = [SECRET.encode(), b"\xff\x00\xfe", json.dumps({"retrieved_contexts": SECRET}).encode()]
    bad += [b"[1]"] * 50
    with Monitor(tmp_path, kafka, topic, kafka={"dead_letter_topic": letters}) as monitor:
        kafka.send(topic, [*bad, by_ids()], partition=0, key=b"k")
        monitor.wait_for_events(54)
        assert monitor.total("events_total", outcome="invalid") == 53
        assert monitor.total("events_total", outcome="scored") == 1
        assert monitor.total("refusals_total", reason="not_json") == 2
    refused = [line for line in monitor.logs() if line["event"] == "refused a record"]
    assert (refused[0]["position"], refused[0]["reason"]) == (f"{topic}:0:0", "not_json")
    assert len(refused) < 10
    assert SECRET not in monitor.log
    dead = list(kafka.records(letters))
    assert [(letter.key(), letter.value()) for letter in dead] == [(b"k", value) for value in bad]
    headers = dict(dead[2].headers())
    assert (headers["ragmeter.offset"], headers["ragmeter.reason"]) == (b"2", b"wrong_type")


def test_every_codec_is_read_without_litellm(kafka, tmp_path):
    topic, codecs = kafka.topic(), ["none", "gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        kafka.send(topic, [by_ids(response="long " * 500)] * 10, {"compression.type": codec})
    with Monitor(tmp_path, kafka, topic, env={"PYTHONPROFILEIMPORTTIME": "1"}) as monitor:
        monitor.wait_for_events(50)
        assert monitor.total("events_total", outcome="scored") == 50
    assert "aiokafka" in monitor.log
    assert "litellm" not in monitor.log


def test_a_new_group_can_start_from_the_latest_and_then_misses_nothing(apache_kafka, tmp_path):
    kafka, topic = apache_kafka, apache_kafka.topic()
    kafka.send(topic, [by_ids(pipeline="before")] * 8)
    monitor = Monitor(tmp_path, kafka, topic, kafka={"start_from": "latest"})
    with monitor:
        wait_for(lambda: kafka.committed(topic, topic) == 8)
        wait_for(lambda: any("lag" in sample.name for sample in monitor.samples()))
        assert monitor.stop() == 0
    kafka.send(topic, [by_ids(pipeline="meanwhile")] * 20)
    with monitor:
        monitor.wait_for_events(20)
        assert monitor.total("events_total", pipeline="before") == 0


@pytest.mark.parametrize("protocol", ["http", "grpc"])
def test_spans_link_to_the_request_and_hold_no_text(kafka, collector, tmp_path, protocol):
    topic = kafka.topic()
    texts = {"user_input": SECRET, "response": SECRET, "retrieved_contexts": [SECRET] * 3}
    with Monitor(tmp_path, kafka, topic, env=collector.variables(protocol)) as monitor:
        # The request was not sampled, which must not lose our span.
        kafka.send(topic, [by_ids(**texts)], headers={"traceparent": f"00-{TRACE_ID}-{SPAN_ID}-00"})
        (span,) = wait_for(collector.spans)
        exemplars = [sample.exemplar for sample in monitor.samples() if sample.exemplar]
    assert [(link["traceId"], link["spanId"]) for link in span["links"]] == [(TRACE_ID, SPAN_ID)]
    assert not span.get("parentSpanId")
    found = attributes(span)
    assert found["openinference.span.kind"] == "EVALUATOR"
    assert found["evaluations.1.evaluation.name"] == AP
    assert found["evaluations.1.evaluation.score"] == pytest.approx(5 / 6)
    assert json.loads(found["evaluations.1.evaluation.metadata"]) == {"verdicts": [1, 0, 1]}
    assert span["events"][1]["name"] == "gen_ai.evaluation.result"
    assert attributes(span["events"][1]) == {
        "gen_ai.evaluation.name": AP,
        "gen_ai.evaluation.score.value": pytest.approx(5 / 6),
        "gen_ai.evaluation.score.label": "pass",
        "ragmeter.verdicts": [1, 0, 1],
    }
    assert {exemplar.labels["trace_id"] for exemplar in exemplars} == {span["traceId"]}
    assert "private" not in collector.output.read_text()


def test_above_the_cap_the_worst_get_spans_and_text_is_opt_in(kafka, collector, tmp_path):
    topic = kafka.topic()
    events = [by_ids("x" if n % 40 == 20 else "a", user_input=SECRET) for n in range(200)]
    kafka.send(topic, events, partition=0)
    spans = {"per_second": 5, "include_text": True}
    with Monitor(tmp_path, kafka, topic, env=collector.variables(), spans=spans) as monitor:
        wait_for(lambda: monitor.total("spans_total") == 200)
        exported = monitor.total("spans_total", outcome="exported")
        wait_for(lambda: len(collector.spans()) == exported)
        exemplars = {s.exemplar.labels["trace_id"] for s in monitor.samples() if s.exemplar}
    scores = [attributes(span)["evaluations.1.evaluation.score"] for span in collector.spans()]
    assert scores.count(0) == 5
    assert exported <= 10
    assert exemplars <= {span["traceId"] for span in collector.spans()}
    assert attributes(collector.spans()[0])["input.value"] == SECRET


def test_the_golden_set_follows_its_file(kafka, tmp_path):
    topic, link = kafka.topic(), tmp_path / "golden.jsonl"

    def mount(name, text):
        """As Kubernetes updates a ConfigMap: by swapping a link."""
        (tmp_path / name).write_text(text)
        (tmp_path / "new").symlink_to(tmp_path / name)
        Path(tmp_path / "new").replace(link)

    def ask(count):
        kafka.send(topic, [{"user_input": "WHEN is  it", "retrieved_context_ids": ["a", "b"]}])
        monitor.wait_for_events(count)
        return monitor.total("score_sum", metric=AP)

    mount("v1", '{"user_input": "When is it?", "reference_context_ids": ["a"]}')
    with Monitor(tmp_path, kafka, topic, scoring={"golden_set": str(link)}) as monitor:
        assert ask(1) == 1
        mount("v2", '{"user_input": "Other", "reference": "x"}\n{"user_input": "When is')
        wait_for(lambda: monitor.total("golden_set_ok") == 0)
        assert ask(2) == 2
        mount("v3", '{"user_input": "When is it?", "reference_context_ids": ["b"]}')
        wait_for(lambda: monitor.total("golden_set_ok") == 1)
        assert ask(3) == 2.5
        assert monitor.total("golden_matches_total") == 3
    assert any("golden.jsonl:2" in line.get("cause", "") for line in monitor.logs())
