"""From Kafka records to events."""

from collections.abc import Iterable

from aiokafka import ConsumerRecord
from aiokafka.structs import OffsetAndMetadata

from ragmeter.events.decode import parse_json, to_event
from ragmeter.events.event import Event, InvalidEventError, Refusal, Source


class PartitionReader:
    """Reads one partition's records in order, and knows how far they may be committed."""

    def __init__(self) -> None:
        self.progress: OffsetAndMetadata | None = None
        """Safe to commit once all that `read` has returned is handed on."""

    def read(self, records: Iterable[ConsumerRecord]) -> tuple[list[Event], list[Refusal]]:
        events, refusals = [], []
        source = None
        for record in records:
            source = Source(record.topic, record.partition, record.offset)
            try:
                events.append(_decode(record, source))
            except InvalidEventError as error:
                refusal = Refusal(source, error.reason, error.message, record.value, record.key)
                refusals.append(refusal)
        if source:
            self.progress = OffsetAndMetadata(record.offset + 1, "")
        return events, refusals


def _decode(record: ConsumerRecord, source: Source) -> Event:
    if record.value is None:
        raise InvalidEventError("tombstone", "the record has no value")
    traceparent = None
    for name, value in record.headers:
        if name == "traceparent" and value:
            traceparent = value.decode("latin-1")
    timestamp = record.timestamp / 1000 if (record.timestamp or 0) > 0 else None
    return to_event(parse_json(record.value), source, timestamp, traceparent)
