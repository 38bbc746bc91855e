"""CloudEvents, whose attributes are either in the headers or in an envelope around the event."""

import base64
from collections.abc import Callable

from msgspec.structs import replace

from ragmeter.decode.codec import Codec
from ragmeter.decode.codecs.schema_registry import SchemaRegistry
from ragmeter.decode.events import seconds
from ragmeter.decode.json_text import parse_json
from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import MAX_NAME
from ragmeter.model.record import Record


class Headers(Codec):
    """Also reads the `traceparent` header of a record that is no CloudEvent."""

    order = 70
    reads = dict

    def decode(self, record: Record) -> Record | None:
        if not record.headers:
            return None
        record = replace(record, traceparent=record.header("traceparent"))
        if not record.header("ce_specversion"):
            return record
        return _with_attributes(record, lambda name: record.header(f"ce_{name}"))


class Envelope(Codec):
    order = 71
    reads = dict

    def decode(self, record: Record) -> Record | None:
        envelope = record.value
        if "specversion" not in envelope or not envelope.keys() & {"data", "data_base64"}:
            return None
        data = envelope.get("data")
        if data is None and (encoded := envelope.get("data_base64")):
            data = self._unpacked(record, encoded)
        content = parse_json(data) if isinstance(data, str | bytes) else data
        return _with_attributes(replace(record, value=content), envelope.get)

    def _unpacked(self, record: Record, encoded: str) -> object:
        try:
            data = base64.b64decode(encoded)
        except (ValueError, TypeError):
            raise InvalidEventError("not_json", "data_base64 is not Base64") from None
        content_type = str(record.value.get("datacontenttype")).encode(errors="replace")
        inner = Record(record.position, data, headers=[("content-type", content_type)])
        return (SchemaRegistry(self.settings).decode(inner) or inner).value


def _with_attributes(record: Record, attribute: Callable[[str], object]) -> Record:
    time, parent, event_id = (
        value if isinstance(value, str) else ""
        for value in map(attribute, ("time", "traceparent", "id"))
    )
    return replace(
        record,
        timestamp=seconds(time) or record.timestamp,
        traceparent=parent or record.traceparent,
        event_id=event_id if 0 < len(event_id) <= MAX_NAME else record.event_id,
    )
