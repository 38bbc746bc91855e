"""Reads OTLP traces, as JSON or as Protobuf."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ragmeter.decode.traces import content, otlp_json
from ragmeter.decode.traces.conventions import langfuse
from ragmeter.decode.traces.conventions.openllmetry import HIT_EVENTS
from ragmeter.decode.traces.span import Span, Unread
from ragmeter.decode.traces.values import Attributes
from ragmeter.model.event import OWN_SCOPE, InvalidEventError

KNOWN = "docs/traces.md lists the conventions that are read"
JSON_KEYS = frozenset({"resourceSpans", "batches", "resourceLogs", "resourceMetrics"})
JSON_START = re.compile(rb'\s*\{\s*"resourceSpans"')
MAX_SPANS = 100_000
MAX_NAME = 100
ENTRY_KINDS = (2, 5, "SPAN_KIND_SERVER", "SPAN_KIND_CONSUMER")
FAILED = (2, "STATUS_CODE_ERROR")
REMOTE_PARENT = 0x200


class Encoding(NamedTuple):
    """The messages of both encodings have the same fields, so that one walk reads them."""

    spans: Callable[[Any], Iterable[Any]]
    events: Callable[[Any], Iterable[Any]]
    attributes: Callable[[Any], Mapping[str, Any]]
    value: Callable[[Any], object]


JSON = Encoding(iter, iter, otlp_json.by_key, otlp_json.value)


def from_json_text(data: bytes) -> list[Span] | None:
    """The quick way for what a Collector writes. None for anything else, even other OTLP."""
    resources = otlp_json.resources(data) if JSON_START.match(data) else None
    return None if resources is None else _spans(resources, JSON)


def from_json(record: object) -> list[Span] | None:
    """None if the record is not OTLP. Grafana Tempo calls the resources "batches"."""
    match record:
        case {"resourceSpans": resources} | {"batches": [{"scopeSpans": _}, *_] as resources}:
            return _spans(otlp_json.checked(resources), JSON)
        case {"resourceLogs": _} | {"resourceMetrics": _}:
            raise InvalidEventError("bad_trace", "the record holds logs or metrics, not spans")
    return None


def from_protobuf(data: bytes) -> list[Span] | None:
    """None if the data is not OTLP."""
    if not data.startswith(b"\n"):  # the tag of resource_spans
        return None
    from ragmeter.decode.traces import otlp_protobuf as proto

    encoding = Encoding(proto.spans, proto.events, lambda attributes: attributes, proto.value)
    try:
        resources = proto.traces(data).resource_spans
        if any(scope.spans for resource in resources for scope in resource.scope_spans):
            return _spans(resources, encoding)
    except proto.DecodeError:
        pass
    return None


def check_ids(spans: list[Span]) -> None:
    if lost := len([span for span in spans if not (span.trace_id and span.span_id)]):
        message = f"{lost:,} of {len(spans):,} spans lack a valid trace id or span id"
        raise InvalidEventError("bad_trace", message)


def hex_id(given: bytes | str, length: int) -> str:
    """The standard says hex in JSON, but Protobuf's own JSON writer uses Base64."""
    if isinstance(given, str):
        try:
            given = bytes.fromhex(given) if len(given) == 2 * length else base64.b64decode(given)
        except ValueError:
            return ""
    return given.hex() if len(given) == length and any(given) else ""


def _spans(resources: Iterable[Any], encoding: Encoding) -> list[Span]:
    spans: list[Span] = []
    for resource in resources:
        service = Attributes(encoding.attributes(resource.resource.attributes), encoding.value)
        for scope in resource.scope_spans:
            if len(spans) + len(scope.spans) > MAX_SPANS:
                raise InvalidEventError("too_large", f"over the limit of {MAX_SPANS:,} spans")
            if (name := scope.scope.name) != OWN_SCOPE:
                spans += _of_scope(encoding.spans(scope.spans), name, service, encoding)
    return spans


def _of_scope(
    raws: Iterable[Any], scope: str, service: Attributes, encoding: Encoding
) -> Iterator[Span]:
    _, _, by_key, value = encoding
    given_trace, trace_id = None, ""
    for raw in raws:
        names = by_key(raw.attributes)
        if given_trace != (given_trace := raw.trace_id):
            trace_id = hex_id(raw.trace_id, 16)
        parent_id = hex_id(raw.parent_span_id or "", 8)
        entry = not parent_id or raw.kind in ENTRY_KINDS or raw.flags & REMOTE_PARENT > 0
        span = Span(
            trace_id,
            hex_id(raw.span_id, 8),
            parent_id,
            raw.name[:MAX_NAME],
            raw.start_time_unix_nano,
            raw.end_time_unix_nano,
            entry or langfuse.ROOT in names,
            raw.status.code in FAILED,
        )
        hits = _hits(raw.events, encoding) if raw.events else ()
        cut = (raw.dropped_events_count if hits else raw.dropped_attributes_count) > 0
        yield content.describe(span, Unread(Attributes(names, value), service, scope, hits, cut))


def _hits(events: Any, encoding: Encoding) -> list[Attributes]:
    return [
        Attributes(encoding.attributes(event.attributes), encoding.value)
        for event in encoding.events(events[:MAX_SPANS])
        if event.name in HIT_EVENTS
    ]
