"""OTLP's JSON, parsed only as far as the names of attributes."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from ragmeter.decode.json_text import parse_json
from ragmeter.model.event import InvalidEventError

MAX_OBJECTS = 2_000_000


class _Message(Struct, rename="camel", gc=False):
    pass


class _Attribute(_Message):
    key: str = ""
    value: Raw = Raw(b"{}")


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


class _Traces(_Message):
    resource_spans: list[_ResourceSpans]


class _Text(_Message):
    string_value: str


_traces = msgspec.json.Decoder(_Traces, strict=False).decode
_text = msgspec.json.Decoder(_Text).decode


def resources(data: bytes) -> list[Any] | None:
    """None unless it is strict JSON and valid OTLP."""
    if len(data) > 3 * MAX_OBJECTS and data.count(b"{") > MAX_OBJECTS:
        raise InvalidEventError("too_large", f"over the limit of {MAX_OBJECTS:,} objects")
    try:
        return _traces(data).resource_spans
    except (ValueError, RecursionError):
        return None


def checked(parsed: object) -> list[Any]:
    """The same from resources that are already parsed."""
    try:
        return _traces(msgspec.json.encode({"resourceSpans": parsed})).resource_spans
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidEventError("bad_trace", f"not OTLP: {error}") from None
    except RecursionError:
        raise InvalidEventError("too_deep", "an attribute is nested too deeply") from None


def by_key(attributes: tuple[_Attribute, ...]) -> dict[str, Raw]:
    return {attribute.key: attribute.value for attribute in attributes}


def value(raw: Raw) -> object:
    try:
        return _text(raw).string_value
    except (ValueError, RecursionError):
        try:
            return _unwrapped(parse_json(bytes(raw)))
        except (ValueError, RecursionError):
            return None


def _unwrapped(value: object) -> object:
    match value:
        case {"intValue": str(digits)} if digits.removeprefix("-").isdecimal():
            return int(digits)
        case {"stringValue": x} | {"intValue": x} | {"doubleValue": x} | {"boolValue": x}:
            return x if isinstance(x, str | int | float) else None
        case {"arrayValue": {"values": list(items)}}:
            return list(map(_unwrapped, items))
        case {"arrayValue": _}:
            return []
        case {"kvlistValue": {"values": list(pairs)}}:
            pairs = [pair for pair in pairs if isinstance(pair, dict)]
            return {str(pair.get("key")): _unwrapped(pair.get("value")) for pair in pairs}
    return None
