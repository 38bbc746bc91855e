"""The events of a stream, which has no end and may be resumed by another reader."""

import asyncio
import math
import time
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from ragmeter.decode.codecs.schema_registry import framed
from ragmeter.decode.decoder import Decoder
from ragmeter.decode.group import Outcomes
from ragmeter.decode.halves import add_half, is_half
from ragmeter.decode.join import Join
from ragmeter.decode.schemas.registry import registry_of
from ragmeter.decode.traces import otlp
from ragmeter.decode.traces.census import Census
from ragmeter.decode.traces.span import Span
from ragmeter.decode.traces.trace import add_spans
from ragmeter.model.event import Event, InvalidEventError, Refusal
from ragmeter.model.record import Checkpoint, Delivery, Partition, Record
from ragmeter.settings.events import EventSettings

# A broker answers an idle consumer several times a second. A longer silence is an outage.
MAX_IDLE_STEP = 2

Read = tuple[list[Event], list[Refusal]]


class PartitionReader:
    """Reads one partition's records in order, and knows how far they may be committed.

    The checkpoint stays at the oldest trace that is still waiting, and its note says how far the
    partition was read. Up to there, the next reader only rebuilds the waiting traces.
    `share` is this partition's part of the memory for traces.
    """

    def __init__(
        self,
        settings: EventSettings,
        note: str = "",
        share: float = 1,
        census: Census | None = None,
    ) -> None:
        self._decoder = Decoder(settings)
        self._join = Join(settings.trace_wait, settings.trace_memory_mb * share, note)
        self._split = settings.split_records
        self._census = census or Census()
        self._written = math.inf
        self._next: int | None = None
        self._idle_since: float | None = None
        self._taken: Checkpoint | None = None

    def take_progress(self) -> Checkpoint | None:
        """Safe to commit once all that was returned is handed on. None if nothing has changed."""
        if self._next is None:
            return None
        before, self._taken = self._taken, self._join.progress(self._next)
        return None if before == self._taken else self._taken

    def read(self, records: Sequence[Record]) -> Read:
        """The events and refusals that these records complete."""
        events, others = [], list[Event | Refusal]()
        for record in records:
            is_new = _offset(record) >= self._join.read_to
            try:
                if record.value is None:
                    raise InvalidEventError("tombstone", "the record has no value")
                decoded = self._decoder.decode(record)
                if isinstance(decoded, list):
                    others += self._add_spans(decoded, record, is_new)
                    otlp.check_ids(decoded)
                elif self._split and is_half(decoded):
                    others += self._advance(record)
                    others += add_half(self._join, decoded, _offset(record))
                elif is_new:
                    events.append(decoded)
            except InvalidEventError as error:
                if is_new:
                    reason, message = error.reason, error.message
                    others.append(
                        Refusal(record.position, reason, message, record.value, record.key)
                    )
        if records:
            self._next, self._idle_since = _offset(records[-1]) + 1, None
            self._written = records[-1].timestamp or math.inf
            others += self._advance(records[-1])
        joined, refusals = self._apart(others)
        return events + joined, refusals

    def idle(self, confirmed: float) -> Read:
        """`confirmed` is when the source last said that there are no further records."""
        if not self._join:
            return [], []
        seconds = min(MAX_IDLE_STEP, max(0, confirmed - (self._idle_since or confirmed)))
        self._idle_since = confirmed
        return self._apart(self._join.idle(seconds))

    def finish(self) -> Read:
        """At the end of a bounded read: the retrievals that are still waiting."""
        return self._apart(self._join.finish())

    def _apart(self, outcomes: Outcomes) -> Read:
        events = [item for item in outcomes if isinstance(item, Event)]
        for event in events:  # a span's clock may be ahead, but no event is newer than its records
            event.timestamp = event.timestamp and min(event.timestamp, self._written)
        return events, [item for item in outcomes if isinstance(item, Refusal)]

    def _advance(self, record: Record) -> Outcomes:
        now = time.time()
        return self._join.advance(min(record.timestamp or now, now), _offset(record))

    def _add_spans(self, spans: list[Span], record: Record, is_new: bool) -> Outcomes:
        if is_new:
            self._census.add(spans)
        expired = self._advance(record)
        return expired + add_spans(self._join, spans, record.position, _offset(record))


class StreamReader:
    """Keeps a reader for each partition, for as long as the source keeps the partition."""

    def __init__(self, settings: EventSettings) -> None:
        self.census = Census()
        self._settings = settings
        self._registry = registry_of(settings.schema_registry)
        self._readers = WeakKeyDictionary[Partition, PartitionReader]()

    async def prepare(self, deliveries: Sequence[Delivery]) -> None:
        """Fetches the schemas that `read` would block for. Either may raise `RegistryError`."""
        if self._registry:
            frames = (framed(record) for each in deliveries for record in each.records)
            for schema_id in self._registry.lacks(frame[0] for frame in frames if frame):
                await asyncio.to_thread(self._registry.fetch, schema_id)

    def read(self, delivery: Delivery) -> Read:
        partition = delivery.partition
        if (reader := self._readers.get(partition)) is None:
            reader = PartitionReader(self._settings, partition.note, partition.share, self.census)
            self._readers[partition] = reader
        if delivery.idle_at is not None:
            return reader.idle(delivery.idle_at)
        events, refusals = reader.read(delivery.records)
        unanswered, refused = reader.finish() if delivery.last else ([], [])
        return events + unanswered, refusals + refused

    def take_progress(self, partition: Partition) -> Checkpoint | None:
        return self._readers[partition].take_progress()


def _offset(record: Record) -> int:
    return record.position.offset or 0
