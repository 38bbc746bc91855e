"""OTLP's Protobuf, by a schema that has the same bytes on the wire and is quicker to read.

A list of attributes is declared as a map, so a name is looked up without a loop in Python. Spans,
events and values are declared as bytes, so each is parsed only if it is wanted.
"""

from functools import partial
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError as DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue

STRING_TAG = 0x0A
Field = descriptor_pb2.FieldDescriptorProto
# The number, name and type of each field that is read. A star marks a repeated one.
SCHEMA = {
    "Traces": ["1 resource_spans *ResourceSpans"],
    "ResourceSpans": ["1 resource Resource", "2 scope_spans *ScopeSpans"],
    "Resource": ["1 attributes *AttributesEntry"],
    "ScopeSpans": ["1 scope Scope", "2 spans *bytes"],
    "Scope": ["1 name string"],
    "Span": [
        "1 trace_id bytes",
        "2 span_id bytes",
        "4 parent_span_id bytes",
        "5 name string",
        "6 kind int32",
        "7 start_time_unix_nano fixed64",
        "8 end_time_unix_nano fixed64",
        "9 attributes *AttributesEntry",
        "10 dropped_attributes_count uint32",
        "11 events *bytes",
        "12 dropped_events_count uint32",
        "15 status Status",
        "16 flags fixed32",
    ],
    "Event": ["2 name string", "3 attributes *AttributesEntry"],
    "Status": ["3 code int32"],
}


def _declare(message: descriptor_pb2.DescriptorProto, fields: list[str]) -> None:
    for number, name, kind in map(str.split, fields):
        label = Field.LABEL_REPEATED if kind.startswith("*") else Field.LABEL_OPTIONAL
        field = message.field.add(name=name, number=int(number), label=label)
        if (kind := kind.lstrip("*")).islower():
            field.type = Field.Type.Value(f"TYPE_{kind.upper()}")
        else:
            field.type, field.type_name = Field.TYPE_MESSAGE, kind
        if kind == "AttributesEntry":
            entry = message.nested_type.add(name=kind)
            entry.options.map_entry = True
            _declare(entry, ["1 key string", "2 value bytes"])


def _parsers(*names: str) -> list[Any]:
    file = descriptor_pb2.FileDescriptorProto(name="traces.proto", syntax="proto3")
    for name, fields in SCHEMA.items():
        _declare(file.message_type.add(name=name), fields)
    classes = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    return [classes[name].FromString for name in names]


traces, _span, _event = _parsers("Traces", "Span", "Event")
spans, events = partial(map, _span), partial(map, _event)


def value(data: bytes) -> object:
    try:
        # Most values are short strings: a tag, its length, and the text.
        if 1 < (size := len(data)) < 130 and data[0] == STRING_TAG and data[1] == size - 2:
            return data[2:].decode(errors="replace")
        return _unwrapped(AnyValue.FromString(data))
    except DecodeError:
        return None


def _unwrapped(value: AnyValue) -> object:
    if text := value.string_value:
        return text
    match kind := value.WhichOneof("value"):
        case "array_value":
            return list(map(_unwrapped, value.array_value.values))
        case "kvlist_value":
            return {pair.key: _unwrapped(pair.value) for pair in value.kvlist_value.values}
        case "string_value" | "int_value" | "double_value" | "bool_value":
            return getattr(value, kind)
    return None
