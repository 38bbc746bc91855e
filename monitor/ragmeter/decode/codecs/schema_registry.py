"""The frame that a Schema Registry's serializers put around a value."""

import re

from msgspec.structs import replace

from ragmeter.decode.codec import Codec
from ragmeter.model.event import InvalidEventError
from ragmeter.model.record import Record

# By the first byte: a schema's id follows it, or a schema's GUID.
FRAME_LENGTHS = {b"\x00": 5, b"\x01": 17}
AVRO_MARKS = (b"Obj\x01", b"\xc3\x01")
# The start of an object, in UTF-8 or with the zero bytes of UTF-16 and UTF-32.
BARE_JSON = re.compile(rb'(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*+\{[\s\0]*+["}]')


class SchemaRegistry(Codec):
    """Takes the frame off JSON, and refuses Avro and Protobuf by name."""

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
        elif (length and len(value) > length) or record.header("__value_schema_id"):
            found = "Avro or Protobuf from a Schema Registry"
        else:
            return None
        raise InvalidEventError("avro_or_protobuf", f"the record is {found}; send events as JSON")
