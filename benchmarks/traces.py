"""Events as the traces of a real LangChain chain, under a real instrumentor and Collector."""

import json
import re

from ragmeter.decode.traces import otlp
from tests.servers.collector import ShippedCollector
from tests.servers.process import wait_for
from tests.traces.client import tell, traced_app

# The chain is slow, so only this many events go through it, and the rest are copies.
RECORDED = 250
# What keeps a corpus's texts from repeating. Its replacements are as long, to keep Protobuf whole.
MARK = re.compile(rb" \[(\d)\.(?=\d+\])")
FIRST_MARK = b" [000."
IDS = ("retrieved_context_ids", "reference_context_ids")


def as_traces(kafka, folder, lines, instrumentor, encoding):
    """As many events, without the ids that the chain does not record, and their traces' records."""
    events = [json.loads(MARK.sub(FIRST_MARK, line)) for line in lines[:RECORDED]]
    originals = [json.dumps({k: v for k, v in e.items() if k not in IDS}).encode() for e in events]
    recorded = _record(kafka, folder, events, instrumentor, encoding)
    marks = [b" [%03d." % copy for copy in range(len(lines) // RECORDED)]
    records = (
        value.replace(FIRST_MARK, mark).replace(trace_id, mark[2:5] + trace_id[3:])
        for mark in marks
        for trace_id, value in recorded
    )
    return [line.replace(FIRST_MARK, mark) for mark in marks for line in originals], records


def _record(kafka, folder, events, instrumentor, encoding):
    """Each trace's id, as its record spells it, and the record."""
    topic = kafka.topic(partitions=1)
    with (
        ShippedCollector(folder, kafka, topic, encoding) as collector,
        traced_app(instrumentor, collector.endpoints["http"]) as app,
    ):
        for event in events:
            assert tell(app, event) == "answered"
        wait_for(lambda: len(list(kafka.records(topic))) >= len(events), interval=2)
    values = [record.value() for record in kafka.records(topic)]
    assert len(values) == len(events), "a trace was split"
    if encoding == "otlp_json":
        return [(otlp.from_json(json.loads(v))[0].trace_id.encode(), v) for v in values]
    return [(bytes.fromhex(otlp.from_protobuf(v)[0].trace_id), v) for v in values]
