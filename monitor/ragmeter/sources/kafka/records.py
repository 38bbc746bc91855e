"""From aiokafka's records to our own."""

from collections.abc import Iterable

from aiokafka import ConsumerRecord

from ragmeter.model.event import Position
from ragmeter.model.record import Record


def to_records(records: Iterable[ConsumerRecord]) -> list[Record]:
    return [
        Record(
            Position(record.topic, record.partition, record.offset),
            record.value,
            record.timestamp / 1000 if (record.timestamp or 0) > 0 else None,
            record.key,
            record.headers,
        )
        for record in records
    ]
