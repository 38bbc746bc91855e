"""From one record to its event or spans, whether it came from a topic, a file or Python."""

from functools import cache

from ragmeter.decode import codecs
from ragmeter.decode.advice import with_advice
from ragmeter.decode.codec import Codec, Decoded
from ragmeter.decode.events import to_event
from ragmeter.decode.json_text import too_large
from ragmeter.decode.mapping import FieldMapping
from ragmeter.discovery import implementations
from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import MAX_BATCH_BYTES, MAX_RECORD_BYTES
from ragmeter.model.record import Oversized, Record
from ragmeter.settings.events import EventSettings


@cache
def _codecs() -> list[type[Codec]]:
    return sorted(implementations(codecs, Codec), key=lambda codec: codec.order)


class Decoder:
    """Passes a record through the codecs. What none of them finishes is read as a plain event."""

    def __init__(self, settings: EventSettings) -> None:
        self.settings = settings
        self.names = frozenset[str]()
        """The user's own names for fields."""
        self._codecs = [(codec.reads, codec(settings).decode) for codec in _codecs()]
        self._mapping = None
        if settings.mapping:
            self._mapping = FieldMapping(settings.mapping)
            self.names = self._mapping.keys

    def decode(self, record: Record) -> Decoded:
        """Raises `InvalidEventError` if the record holds neither an event nor spans."""
        if type(record.value) is bytes and len(record.value) > MAX_RECORD_BYTES:
            raise too_large()
        if type(record.value) is Oversized:
            message = f"its batch is over the limit of {MAX_BATCH_BYTES >> 20} MiB, unpacked"
            raise InvalidEventError("too_large", message)
        written = record.timestamp
        for reads, decode in self._codecs:
            if isinstance(record.value, reads) and (decoded := decode(record)) is not None:
                if not isinstance(decoded, Record):
                    return decoded
                record = decoded
        fields = self._mapping.apply(record.value) if self._mapping else record.value
        try:
            event = to_event(
                fields,
                record.position,
                record.timestamp,
                record.traceparent,
                record.event_id,
                self.settings.split_records,
            )
        except InvalidEventError as error:
            raise with_advice(error, record.value) from None
        if written and (event.timestamp or 0) > written:  # it cannot be newer than its record
            event.timestamp = written
        return event
