"""Spans as the conventions describe them, and Kafka records that hold them."""

import base64
import json
import time

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from ragmeter.model.event import Position
from ragmeter.model.record import Record

KIND = "openinference.span.kind"
START = int(time.time()) - 600


def any_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": key_values(value)}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def key_values(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def span(number, parent, times, attributes=None, trace=1, **fields):
    start, end = (str(START * 10**9 + int(second * 1e9)) for second in times)
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "startTimeUnixNano": start,
        "endTimeUnixNano": end,
        "attributes": key_values(attributes or {}),
        **fields,
    }


def numbered(prefix, texts):
    return {f"{prefix}.{n}.document.content": text for n, text in enumerate(texts)}


def retriever(texts, query="q"):
    return {KIND: "RETRIEVER", "input.value": query, **numbered("retrieval.documents", texts)}


def reranker(given, kept, query="q"):
    return {
        KIND: "RERANKER",
        "reranker.query": query,
        **numbered("reranker.input_documents", given),
        **numbered("reranker.output_documents", kept),
    }


def llm(text, prompt=None):
    sent = {"llm.input_messages.0.message.content": prompt} if prompt else {}
    return {KIND: "LLM", "llm.output_messages.0.message.content": text} | sent


def documents(texts):
    return json.dumps([{"page_content": text} for text in texts])


def chain(output):
    return {KIND: "CHAIN", "output.value": output}


def export(spans, scope="app"):
    resource = {"attributes": key_values({"service.name": "helpdesk", "service.version": "7"})}
    scopes = [{"scope": {"name": scope}, "spans": spans}]
    return {"resourceSpans": [{"resource": resource, "scopeSpans": scopes}]}


def as_json(spans, scope="app"):
    return json.dumps(export(spans, scope)).encode()


def as_protobuf(spans, scope="app"):
    def recoded(span):
        ids = ("traceId", "spanId", "parentSpanId")
        return span | {key: base64.b64encode(bytes.fromhex(span[key])).decode() for key in ids}

    return ParseDict(export(list(map(recoded, spans)), scope), TracesData()).SerializeToString()


def record(value, offset=0, second=0, headers=None):
    pairs = [(name, text.encode()) for name, text in (headers or {}).items()]
    return Record(Position("t", 0, offset), value, START + second, headers=pairs)
