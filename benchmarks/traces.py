"""Events as the traces of a real LangChain chain, under a real instrumentor and Collector.

Usage: python -m benchmarks.traces [size | load]
"""

import json
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from ragmeter.decode.traces import otlp
from tests.corpora import make_events
from tests.metric_names import OVERLAP
from tests.servers.collector import ShippedCollector
from tests.servers.kafka import Kafka
from tests.servers.monitor import Monitor
from tests.servers.process import wait_for
from tests.traces.client import tell, traced_app

# The chain is slow, so only this many events go through it, and the rest are copies.
RECORDED = 250
# What keeps a corpus's texts from repeating. Its replacements are as long, to keep Protobuf whole.
MARK = re.compile(rb" \[(\d)\.(?=\d+\])")
FIRST_MARK = b" [000."
IDS = ("retrieved_context_ids", "reference_context_ids")
KIND = 'span.attributes["openinference.span.kind"]'
# What the Collector drops. The timed traces have no prompts, and every step's output.
SHIPPED, NOTHING = None, []
PROMPTS_AND_INPUTS = [
    'delete_matching_keys(span.attributes, "^(llm[.](input_messages|prompts|prompt_template|tools)'
    '|gen_ai[.](input[.]messages|prompt|system_instructions))")',
    f'delete_key(span.attributes, "input.value") where {KIND} != nil and {KIND} != "RETRIEVER"',
    'delete_matching_keys(span.attributes, "^gen_ai[.]task[.](input|output)$")',
    'delete_key(span.attributes, "traceloop.entity.input")'
    ' where span.attributes["gen_ai.operation.name"] == "execute_task"',
]
# More than the third of a replica's speed that the sizing table allows.
PER_SECOND, ANSWER_SECONDS, LOAD_SECONDS = 500, 10, 25


def as_traces(kafka, folder, lines, instrumentor, encoding, dropped=PROMPTS_AND_INPUTS):
    """As many events, without the ids that the chain does not record, and their traces' records."""
    events = [json.loads(MARK.sub(FIRST_MARK, line)) for line in lines[:RECORDED]]
    originals = [json.dumps({k: v for k, v in e.items() if k not in IDS}).encode() for e in events]
    recorded = _record(kafka, folder, events, instrumentor, encoding, dropped)
    marks = [b" [%03d." % copy for copy in range(len(lines) // RECORDED)]
    records = (
        value.replace(FIRST_MARK, mark).replace(trace_id, mark[2:5] + trace_id[3:])
        for mark in marks
        for trace_id, value in recorded
    )
    return [line.replace(FIRST_MARK, mark) for mark in marks for line in originals], records


def _record(kafka, folder, events, instrumentor, encoding, dropped):
    """Each trace's id, as its record spells it, and the record."""
    topic = kafka.topic(partitions=1)
    with (
        ShippedCollector(folder, kafka, topic, encoding, dropped) as collector,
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


def size(kafka, folder):
    """The mean bytes of a trace in Protobuf, before compression."""
    events = list(map(json.loads, make_events("mtrag", 100)))
    for tracer in ("openinference", "openllmetry"):
        whole, sent = (
            statistics.mean(
                len(v) for _, v in _record(kafka, folder, events, tracer, "otlp_proto", d)
            )
            for d in (NOTHING, SHIPPED)
        )
        print(f"{tracer}: {whole:,.0f} bytes, sent as {sent:,.0f}, {1 - sent / whole:.0%} less")


def load(kafka, folder):
    """A replica with default settings, on a backlog with the timestamps of a steady load."""
    count, start = PER_SECOND * LOAD_SECONDS, time.time() - LOAD_SECONDS - ANSWER_SECONDS
    lines = make_events("mtrag", count)
    _, records = as_traces(kafka, folder, lines, "openinference", "otlp_proto", SHIPPED)
    timed = []
    for number, record in enumerate(records):
        for delay, half in zip((0, ANSWER_SECONDS), _halves(record), strict=True):
            timed.append((start + number / PER_SECOND + delay, number % 4, half))
    topic, producer = kafka.topic(), kafka.producer()
    for second, partition, value in sorted(timed):
        while len(producer) > 1_000:
            producer.poll(0.01)
        producer.produce(topic, value, partition=partition, timestamp=int(second * 1000))
    assert producer.flush(120) == 0
    with Monitor(folder, kafka, topic) as monitor:
        wait_for(lambda: monitor.total("events_total") >= count, timeout=600, interval=1)
        skipped = monitor.total("skips_total", metric=OVERLAP)
        status = Path(f"/proc/{monitor.process.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1000
    print(f"{PER_SECOND} a second: {skipped:.0f} of {count:,} skipped, at most {peak:.0f} MB")


def _halves(record):
    """The spans that end before the model has answered, and the others."""
    before, after = TracesData.FromString(record), TracesData.FromString(record)
    early, late = (half.resource_spans[0].scope_spans[0].spans for half in (before, after))
    call = next(number for number, span in enumerate(early) if "ChatModel" in span.name)
    del early[call:], late[:call]
    return before.SerializeToString(), after.SerializeToString()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (size, load)}
    with tempfile.TemporaryDirectory() as name, Kafka(Path(name)) as broker:
        for part in sys.argv[1:] or parts:
            parts[part](broker.client(), Path(name))
