"""Reads OTLP traces, as JSON or as Protobuf."""

import base64
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from ragmeter.decode.traces.conventions import describe
from ragmeter.decode.traces.openllmetry import HIT_EVENTS
from ragmeter.decode.traces.span import Span
from ragmeter.model.event import OWN_SCOPE, InvalidEventError

KNOWN = "docs/traces.md lists the conventions that are read"
JSON_KEYS = frozenset({"resourceSpans", "batches", "resourceLogs", "resourceMetrics"})
MAX_SPANS = 100_000
ENTRY_KINDS = (2, 5, "SPAN_KIND_SERVER", "SPAN_KIND_CONSUMER")
FAILED = (2, "STATUS_CODE_ERROR")
REMOTE_PARENT = 0x200


# These have the attributes of the Protobuf messages, so that one walk reads both.
class _Message(Struct, rename="camel", gc=False):
    pass


class _Attribute(_Message):
    key: str = ""
    value: dict[str, Any] | None = None


class _Attributed(_Message):
    name: str = ""
    attributes: tuple[_Attribute, ...] = ()


class _Status(_Message):
    code: int | str = 0


class _Span(_Attributed):
    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str | None = ""
    kind: int | str = 0
    flags: int = 0
    start_time_unix_nano: int = 0
    end_time_unix_nano: int = 0
    dropped_attributes_count: int = 0
    dropped_events_count: int = 0
    events: tuple[_Attributed, ...] = ()
    status: _Status = msgspec.field(default_factory=_Status)


class _ScopeSpans(_Message):
    scope: _Attributed = msgspec.field(default_factory=_Attributed)
    spans: tuple[_Span, ...] = ()


class _ResourceSpans(_Message):
    resource: _Attributed = msgspec.field(default_factory=_Attributed)
    scope_spans: tuple[_ScopeSpans, ...] = ()


class Attributes(Mapping[str, object]):
    """Decodes a value only when it is asked for, since most of a trace's text is not needed."""

    def __init__(self, owner: Any, decode: Callable[[Any], object]) -> None:
        self._raw = {attribute.key: attribute for attribute in owner.attributes}
        self._decode = decode

    def __getitem__(self, key: str) -> object:
        return self._decode(self._raw[key].value)

    def get(self, key: str, default: object = None) -> object:
        attribute = self._raw.get(key)
        return default if attribute is None else self._decode(attribute.value)

    def __iter__(self) -> Iterator[str]:
        return iter(self._raw)

    def __len__(self) -> int:
        return len(self._raw)


def from_json(record: object) -> list[Span] | None:
    """None if the record is not OTLP. Grafana Tempo calls the resources "batches"."""
    match record:
        case {"resourceSpans": resources} | {"batches": [{"scopeSpans": _}, *_] as resources}:
            try:
                checked = msgspec.convert(resources, list[_ResourceSpans], strict=False)
                return _spans(checked, _json_value)
            except msgspec.ValidationError as error:
                raise InvalidEventError("bad_trace", f"not OTLP: {error}") from None
            except RecursionError:
                raise InvalidEventError("too_deep", "an attribute is nested too deeply") from None
        case {"resourceLogs": _} | {"resourceMetrics": _}:
            raise InvalidEventError("bad_trace", "the record holds logs or metrics, not spans")
    return None


def from_protobuf(data: bytes) -> list[Span] | None:
    """None if the data is not OTLP."""
    if not data.startswith(b"\n"):  # the tag of resource_spans
        return None
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        resources = TracesData.FromString(data).resource_spans
    except DecodeError:
        return None
    if not any(scope.spans for resource in resources for scope in resource.scope_spans):
        return None
    return _spans(resources, _protobuf_value)


def check_ids(spans: list[Span]) -> None:
    if lost := sum(not (span.trace_id and span.span_id) for span in spans):
        message = f"{lost:,} of {len(spans):,} spans lack a valid trace id or span id"
        raise InvalidEventError("bad_trace", message)


def _spans(resources: Any, decode: Callable[[Any], object]) -> list[Span]:
    if sum(len(scope.spans) for each in resources for scope in each.scope_spans) > MAX_SPANS:
        raise InvalidEventError("too_large", f"over the limit of {MAX_SPANS:,} spans")
    spans = []
    for resource in resources:
        service = Attributes(resource.resource, decode)
        for scope in resource.scope_spans:
            if scope.scope.name != OWN_SCOPE:
                spans += [_span(raw, scope.scope.name, service, decode) for raw in scope.spans]
    return spans


def _span(raw: Any, scope: str, service: Attributes, decode: Callable[[Any], object]) -> Span:
    parent_id = _hex(raw.parent_span_id or "", 8)
    span = Span(
        trace_id=_hex(raw.trace_id, 16),
        span_id=_hex(raw.span_id, 8),
        parent_id=parent_id,
        start=raw.start_time_unix_nano,
        end=raw.end_time_unix_nano,
        entry=not parent_id or raw.kind in ENTRY_KINDS or bool(raw.flags & REMOTE_PARENT),
    )
    hits = [Attributes(event, decode) for event in raw.events if event.name in HIT_EVENTS]
    cut = bool(raw.dropped_events_count if hits else raw.dropped_attributes_count)
    describe(span, Attributes(raw, decode), service, scope, hits, cut, raw.status.code in FAILED)
    return span


def _hex(given: bytes | str, length: int) -> str:
    """The standard says hex in JSON, but Protobuf's own JSON writer uses Base64."""
    if isinstance(given, str):
        try:
            given = bytes.fromhex(given) if len(given) == 2 * length else base64.b64decode(given)
        except ValueError:
            return ""
    return given.hex() if len(given) == length and any(given) else ""


def _json_value(value: object) -> object:
    if type(value) is dict and type(text := value.get("stringValue")) is str:
        return text  # the usual case, which a pattern is slow to match
    match value:
        case {"arrayValue": {"values": list(items)}}:
            return list(map(_json_value, items))
        case {"arrayValue": _}:
            return []
        case {"kvlistValue": {"values": list(pairs)}}:
            pairs = [pair for pair in pairs if isinstance(pair, dict)]
            return {str(pair.get("key")): _json_value(pair.get("value")) for pair in pairs}
        case {"stringValue": x} | {"intValue": x} | {"doubleValue": x} | {"boolValue": x}:
            return x if isinstance(x, str | int | float) else None
    return None


def _protobuf_value(value: Any) -> object:
    if text := value.string_value:
        return text
    match kind := value.WhichOneof("value"):
        case "array_value":
            return list(map(_protobuf_value, value.array_value.values))
        case "kvlist_value":
            return {pair.key: _protobuf_value(pair.value) for pair in value.kvlist_value.values}
        case "string_value" | "int_value" | "double_value" | "bool_value":
            return getattr(value, kind)
    return None
