"""What wraps an event: Schema Registry framing and CloudEvents."""

import base64
from collections.abc import Mapping
from typing import Any

from ragmeter.events.decode import parse_json, seconds
from ragmeter.events.event import Event, InvalidEventError
from ragmeter.fields import MAX_NAME

# By the first byte: a schema's id follows it, or a schema's GUID.
FRAME_LENGTHS = {b"\x00": 5, b"\x01": 17}
AVRO_MARKS = (b"Obj\x01", b"\xc3\x01")


def unframe(value: bytes, headers: Mapping[str, str]) -> object:
    """For a value that is not JSON: the JSON inside its frame, or None if it has no frame."""
    length = FRAME_LENGTHS.get(value[:1])
    if length and value[length:].lstrip().startswith(b"{"):
        return parse_json(value[length:])
    content_type = headers.get("content-type", "").lower()
    if value.startswith(AVRO_MARKS) or "avro" in content_type:
        found = "Avro"
    elif "protobuf" in content_type:
        found = "Protobuf"
    elif (length and len(value) > length) or "__value_schema_id" in headers:
        found = "Avro or Protobuf from a Schema Registry"
    else:
        return None
    raise InvalidEventError("avro_or_protobuf", f"the record is {found}; send events as JSON")


def cloud_event_data(envelope: Mapping[str, Any]) -> object:
    data = envelope.get("data")
    if data is None and (encoded := envelope.get("data_base64")):
        try:
            data = base64.b64decode(encoded)
        except (ValueError, TypeError):
            raise InvalidEventError("not_json", "data_base64 is not Base64") from None
        content_type = {"content-type": str(envelope.get("datacontenttype"))}
        return unframe(data, content_type) or parse_json(data)
    return parse_json(data) if isinstance(data, str) else data


def cloud_event_context(attributes: Mapping[str, Any]) -> tuple[float | None, str | None]:
    """The time and the traceparent."""
    time, parent = attributes.get("time"), attributes.get("traceparent")
    moment = seconds(time) if isinstance(time, str) else None
    return moment, parent if isinstance(parent, str) else None


def lend_id(event: Event, envelope_id: object) -> None:
    """Gives the envelope's id to an event that has none of its own."""
    usable = isinstance(envelope_id, str) and 0 < len(envelope_id) <= MAX_NAME
    if usable and event.event_id == str(event.source):
        event.event_id = str(envelope_id)
