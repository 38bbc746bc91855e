"""A real chain and real instrumentors, through the shipped Collector configuration and Kafka."""

import json

import pytest

from tests.paths import CASES
from tests.servers.collector import ShippedCollector, attributes
from tests.servers.monitor import Monitor
from tests.servers.process import wait_for
from tests.traces.client import tell, traced_app

CLEAN = CASES / "files/clean.jsonl"
ANSWERS = [
    "It leaves the north pier at seven every morning.",
    'Le café "Zoë" ouvre à 6 h.',
    "I do not know.",
]


def requests():
    rows = map(json.loads, CLEAN.read_text(encoding="utf-8").splitlines())
    return [
        {"user_input": row["user_input"], "retrieved_contexts": row["retrieved_contexts"]}
        | {"response": answer}
        for row, answer in zip(rows, ANSWERS, strict=True)
    ]


@pytest.mark.parametrize(
    ("instrumentor", "encoding"),
    [
        ("openinference", "otlp_proto"),
        ("openllmetry", "otlp_json"),
        pytest.param("openinference", "otlp_json", marks=pytest.mark.long),
        pytest.param("openllmetry", "otlp_proto", marks=pytest.mark.long),
    ],
)
def test_traces_score_as_plain_events_do_across_a_restart(
    apache_kafka, tmp_path, instrumentor, encoding
):
    kafka, (first, second, third) = apache_kafka, requests()
    topic, results = kafka.topic(partitions=1), kafka.topic(partitions=1)
    collector = ShippedCollector(tmp_path, kafka, topic, encoding)
    settings = {"kafka": {"results_topic": results}, "scoring": {"golden_set": str(CLEAN)}}
    # Our own spans go to the same Collector, and so come back through the topic.
    monitor = Monitor(tmp_path, kafka, topic, env=collector.variables(), **settings)

    def length():
        return len(list(kafka.records(topic)))

    with collector, traced_app(instrumentor, collector.endpoints["http"]) as app:
        with monitor:
            assert tell(app, first) == "answered"
            monitor.wait_for_events(1)
            wait_for(lambda: any(b"evaluate retrieval" in r.value() for r in kafka.records(topic)))
            before = length()
            assert tell(app, second | {"pause": True}) == "paused"
            wait_for(lambda: length() > before)
            # These lie between the open trace and the stop, so they are read twice.
            kafka.send(topic, [request | {"pipeline": "plain"} for request in requests()])
            monitor.wait_for_events(4)
            assert monitor.stop() == 0
        assert kafka.committed(topic, topic) == before
        assert tell(app, {}) == tell(app, third) == "answered"
        with monitor:
            monitor.wait_for_events(2)
            wait_for(lambda: sum("links" in span for span in collector.spans()) == 3)
            wait_for(lambda: kafka.committed(topic, topic) == length())
            assert monitor.total("events_total") == 2

    published = sorted(kafka.results(results), key=lambda result: result["source"]["offset"])
    traced, plain = ([r for r in published if r["pipeline"] == p] for p in ("helpdesk", "plain"))
    assert len(published) == 6
    assert [(r["scores"], r["skipped"]) for r in traced] == [
        (r["scores"], r["skipped"]) for r in plain
    ]
    by_strings = [r["scores"]["non_llm_context_precision_with_reference"] for r in traced]
    assert [score["value"] for score in by_strings] == [1, 0.5, 0]
    assert all("overlap_context_utilization" in r["scores"] for r in traced)

    spans = {span["spanId"]: span for span in collector.spans()}
    links = {attributes(s)["ragmeter.event_id"]: s["links"] for s in spans.values() if "links" in s}
    for result in traced:
        (link,) = links[result["event_id"]]
        assert link["traceId"] == result["trace_id"]
        assert spans[link["spanId"]]["name"].endswith("Reranker")
    elsewhere = collector.output.read_text(encoding="utf-8")
    assert not [word for word in ("ferry", "pier", "Sourdough", "Invoices") if word in elsewhere]
