"""The frame that a Schema Registry's serializers put around a value."""

import re
import uuid

from msgspec.structs import replace

from ragmeter.decode.codec import Codec
from ragmeter.decode.schemas.registry import SchemaId, registry_of
from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import MAX_RECORD_BYTES
from ragmeter.model.record import Record
from ragmeter.settings.events import EventSettings

# By the first byte: a schema's id follows it, or a schema's GUID.
FRAME_LENGTHS = {b"\x00": 5, b"\x01": 17}
ID_HEADER = "__value_schema_id"
AVRO_MARKS = (b"Obj\x01", b"\xc3\x01")
# The start of an object, in UTF-8 or with the zero bytes of UTF-16 and UTF-32.
BARE_JSON = re.compile(rb'(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*+\{[\s\0]*+["}]')


def framed(record: Record) -> tuple[SchemaId, int, bytes] | None:
    """The schema's id, where the payload starts, and the frame with its payload."""
    data = record.value
    if type(data) is not bytes or len(data) > MAX_RECORD_BYTES or BARE_JSON.match(data):
        return None
    data = (dict(record.headers).get(ID_HEADER) or b"") + data
    length = FRAME_LENGTHS.get(data[:1])
    if not length or len(data) < length:
        return None
    name = data[1:length]
    return int.from_bytes(name) if data[0] == 0 else uuid.UUID(bytes=name), length, data


class RegisteredSchema(Codec):
    """Reads a framed record by its schema. Without the registry it raises `RegistryError`."""

    order = 10  # Protobuf whose frame is in a header can look like OTLP
    reads = bytes

    def __init__(self, settings: EventSettings) -> None:
        super().__init__(settings)
        self._registry = registry_of(settings.schema_registry)

    def decode(self, record: Record) -> Record | None:
        if not self._registry or not (frame := framed(record)):
            return None
        schema_id, start, data = frame
        return replace(record, value=self._registry.reader(schema_id)(data[start:]))


class SchemaRegistry(Codec):
    """With no registry: takes the frame off JSON, and refuses Avro and Protobuf by name."""

    order = 30
    reads = bytes

    def decode(self, record: Record) -> Record | None:
        value = record.value
        if value.startswith(b'{"'):
            return None
        length = FRAME_LENGTHS.get(value[:1])
        if length and value[length:].lstrip().startswith(b"{"):
            return replace(record, value=value[length:])
        if BARE_JSON.match(value):  # whatever its headers say
            return None
        content_type = (record.header("content-type") or "").lower()
        if value.startswith(AVRO_MARKS) or "avro" in content_type:
            found = "Avro"
        elif "protobuf" in content_type:
            found = "Protobuf"
        elif (length and len(value) > length) or record.header(ID_HEADER):
            found = "Avro or Protobuf from a Schema Registry"
        else:
            return None
        advice = (
            "send JSON, or use a Schema Registry's serializer and set events.schema_registry.url"
        )
        raise InvalidEventError("avro_or_protobuf", f"the record is {found}; {advice}")
