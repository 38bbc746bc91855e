"""JSON, which is what bytes are taken for when no other codec knows them."""

from msgspec.structs import replace

from ragmeter.decode.codec import Codec
from ragmeter.decode.json_text import parse_json
from ragmeter.model.record import Record


class Json(Codec):
    order = 50
    reads = bytes

    def decode(self, record: Record) -> Record:
        return replace(record, value=parse_json(record.value))
