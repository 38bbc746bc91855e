"""The shipped Collector configuration: no text to other backends, and no span lost to Kafka."""

import base64
import json
import random

import pytest

from ragmeter.decode.partition import PartitionReader
from ragmeter.settings.events import EventSettings
from tests.servers.collector import ShippedCollector, attributes
from tests.servers.process import wait_for
from tests.traces.spans import as_json, export, key_values, llm, record, reranker, retriever, span

# What a broker allows by default, whatever the tests' broker is set to.
DEFAULT_LIMIT = {"max.message.bytes": "1048588"}
PLACES_OF_TEXT = [
    "metadata",
    "db.query.text",
    "db.statement",
    "http.url",
    "http.target",
    "url.query",
    "llm.prompt_template.variables",
    "gen_ai.request.stop_sequences",
    "gen_ai.usage.note",
    "traceloop.prompt.template_variables.question",
    "traceloop.association.properties.question",
    "langfuse.observation.input",
    "mlflow.spanInputs",
    "ai.prompt.messages",
    "evaluations.0.evaluation.explanation",
    "evaluations.0.evaluation.metadata",
    "retrieval.documents.0.document.metadata",
    "process.command_args",
    "session.id.note",
    "an.attribute.of.next.year",
]


def event(name, values):
    return {"name": name, "attributes": key_values(values)}


def events_in(kafka, topic):
    reader = PartitionReader(EventSettings())
    events, _ = reader.read([record(each.value(), each.offset()) for each in kafka.records(topic)])
    return events + reader.finish()[0]


def test_text_reaches_only_ragmeter(apache_kafka, tmp_path):
    hit = {"db.query.result.id": "d", "db.query.result.document": "private"}
    entity = {"db.search.result.id": 1, "db.search.result.entity": "{'text': 'private'}"}
    own = {"id": 1, "text": "private", "author.id": "private"}
    genai = {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.query.text": "private"}
    everywhere = dict.fromkeys(PLACES_OF_TEXT, "private")
    safe = {"http.route": "/ask", "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 7}
    error = {"exception.type": "KeyError", "exception.message": "private"}
    events = [event("exception", error), event("gen_ai.user.message", {"content": "private"})]
    link = {"traceId": f"{9:032x}", "spanId": f"{9:016x}", "attributes": key_values(everywhere)}
    events.append(event("asked: private", everywhere))
    fields = {"events": events, "links": [link], "status": {"code": 2, "message": "private"}}
    spans = [
        span(2, 0, (1, 2), trace=1, events=[event("db.query.result", hit)]),
        span(2, 0, (1, 2), genai | {"gen_ai.retrieval.documents": [{"content": "private"}]}, 2),
        span(2, 0, (1, 2), reranker(["private"] * 2, ["private"], "private"), 3),
        span(2, 0, (1, 2), trace=4, events=[event("db.search.result", entity)]),
        span(2, 0, (1, 2), trace=5, events=[event("db.query.result", own)]),
        span(7, 0, (1, 2), everywhere | safe, 6, **fields),
    ]
    request = export(spans)
    (resource,) = request["resourceSpans"]
    resource["resource"]["attributes"] += key_values(everywhere)
    resource["scopeSpans"][0]["scope"]["attributes"] = key_values(everywhere)
    ours = dict.fromkeys(("input.value", "evaluations.0.evaluation.explanation"), "private")
    topic = apache_kafka.topic(partitions=1)
    with ShippedCollector(tmp_path, apache_kafka, topic, "otlp_proto") as collector:
        collector.send(json.dumps(request).encode())
        collector.send(as_json([span(8, 0, (1, 2), ours, 7)], scope="ragmeter"))
        wait_for(lambda: len(collector.spans()) == 7 and len(events_in(apache_kafka, topic)) == 5)
    assert [e.retrieved_contexts for e in events_in(apache_kafka, topic)] == [["private"]] * 5
    elsewhere = collector.output.read_text()
    assert "private" not in elsewhere
    assert all(kept in elsewhere for kept in ("db.search.result.id", "KeyError", "helpdesk"))
    (failed,) = [each for each in collector.spans() if int(each["spanId"], 16) == 7]
    assert (attributes(failed), failed["status"]) == (safe, {"code": 2})


@pytest.mark.parametrize("encoding", ["otlp_proto", "otlp_json"])
def test_a_broker_with_its_default_limit_gets_every_trace(apache_kafka, tmp_path, encoding):
    rng = random.Random(0)

    def question(trace, first=1):
        noise = base64.b64encode(rng.randbytes(15_000)).decode()  # compression cannot help
        return [
            span(first + 1, first, (1, 2), retriever([noise]), trace),
            span(first + 2, first, (3, 4), llm("A"), trace),
            span(first, 0, (0, 5), trace=trace),
        ]

    small = [each for trace in range(1, 301) for each in question(trace)]
    large = [each for first in range(1, 300, 3) for each in question(999, first)]
    too_large = span(2, 0, (1, 2), retriever(["x" * 2_000_000]), trace=1000)
    topic = apache_kafka.topic(partitions=1, config=DEFAULT_LIMIT)
    with ShippedCollector(tmp_path, apache_kafka, topic, encoding) as collector:
        collector.send(as_json([too_large, *small, *large]))
        wait_for(
            lambda: [e.response for e in events_in(apache_kafka, topic)] == ["A"] * 400, interval=1
        )
    assert "single span exceeds the max size limit" in collector.log
