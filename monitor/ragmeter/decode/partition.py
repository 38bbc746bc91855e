"""The events of a stream, which has no end and may be resumed by another reader."""

import re
import time
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from ragmeter.decode.decoder import Decoder
from ragmeter.decode.traces import otlp
from ragmeter.decode.traces.join import Join, Outcomes
from ragmeter.decode.traces.span import Span
from ragmeter.model.event import Event, InvalidEventError, Refusal
from ragmeter.model.record import Checkpoint, Delivery, Partition, Record
from ragmeter.settings.events import EventSettings

NOTE = re.compile(r"ragmeter read_to=(\d{1,19}) expired_to=(\d{1,19})")
# A broker answers an idle consumer several times a second. A longer silence is an outage.
MAX_IDLE_STEP = 2

Read = tuple[list[Event], list[Refusal]]


class PartitionReader:
    """Reads one partition's records in order, and knows how far they may be committed.

    The checkpoint stays at the oldest trace that is still waiting, and its note says how far the
    partition was read. Up to there, the next reader only rebuilds the waiting traces.
    `share` is this partition's part of the memory for traces.
    """

    def __init__(self, settings: EventSettings, note: str = "", share: float = 1) -> None:
        committed = NOTE.fullmatch(note)
        self._read_to, expired_to = map(int, committed.groups()) if committed else (0, 0)
        self._decoder = Decoder(settings)
        self._join = Join(settings.trace_wait, settings.trace_memory_mb * share, expired_to)
        self._next: int | None = None
        self._idle_since: float | None = None
        self._taken: Checkpoint | None = None

    def take_progress(self) -> Checkpoint | None:
        """Safe to commit once all that was returned is handed on. None if nothing has changed."""
        if self._next is None:
            return None
        needed = self._join.first_needed()
        offset, note = self._next if needed is None else needed, ""
        if offset < (read_to := max(self._read_to, self._next)):
            note = f"ragmeter read_to={read_to} expired_to={self._join.expired_to}"
        before, self._taken = self._taken, Checkpoint(offset, note)
        return None if before == self._taken else self._taken

    def read(self, records: Sequence[Record]) -> Read:
        """The events and refusals that these records complete."""
        events, others = [], list[Event | Refusal]()
        for record in records:
            is_new = _offset(record) >= self._read_to
            try:
                if record.value is None:
                    raise InvalidEventError("tombstone", "the record has no value")
                decoded = self._decoder.decode(record)
                if isinstance(decoded, list):
                    others += self._add_spans(decoded, record, is_new)
                    otlp.check_ids(decoded)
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
            others += self._advance(records[-1])
        joined, refusals = _apart(others)
        return events + joined, refusals

    def idle(self, confirmed: float) -> Read:
        """`confirmed` is when the source last said that there are no further records."""
        if not self._join:
            return [], []
        self._join.now += min(MAX_IDLE_STEP, max(0, confirmed - (self._idle_since or confirmed)))
        self._idle_since = confirmed
        return _apart(self._join.expire())

    def finish(self) -> Read:
        """At the end of a bounded read: the retrievals that are still waiting."""
        return _apart(self._join.finish())

    def _advance(self, record: Record) -> Outcomes:
        """Follows the records' time, so that a backlog is joined as it would have been live."""
        now = time.time()
        self._join.now = max(self._join.now, min(record.timestamp or now, now))
        # What a replay finds waiting was in time when it was first read.
        return self._join.expire() if _offset(record) >= self._read_to else self._join.make_room()

    def _add_spans(self, spans: list[Span], record: Record, is_new: bool) -> Outcomes:
        expired = self._advance(record)
        completed = self._join.add(spans, record.position, _offset(record))
        return expired + completed if is_new else expired


class StreamReader:
    """Keeps a reader for each partition, for as long as the source keeps the partition."""

    def __init__(self, settings: EventSettings) -> None:
        self._settings = settings
        self._readers = WeakKeyDictionary[Partition, PartitionReader]()

    def read(self, delivery: Delivery) -> Read:
        partition = delivery.partition
        if (reader := self._readers.get(partition)) is None:
            reader = PartitionReader(self._settings, partition.note, partition.share)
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


def _apart(outcomes: Outcomes) -> Read:
    events = [item for item in outcomes if isinstance(item, Event)]
    return events, [item for item in outcomes if isinstance(item, Refusal)]
