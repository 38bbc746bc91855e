"""From Kafka records to events."""

import re
import time
from collections.abc import Sequence

from aiokafka import ConsumerRecord
from aiokafka.structs import OffsetAndMetadata

from ragmeter.events import envelopes
from ragmeter.events.decode import parse_json
from ragmeter.events.event import Event, InvalidEventError, Refusal, Source
from ragmeter.events.reader import Reader
from ragmeter.events.traces import otlp
from ragmeter.events.traces.join import Join, Outcomes
from ragmeter.events.traces.span import Span
from ragmeter.settings.events import EventSettings

METADATA = re.compile(r"ragmeter read_to=(\d{1,19}) expired_to=(\d{1,19})")
# A broker answers an idle consumer several times a second. A longer silence is an outage.
MAX_IDLE_STEP = 2

Read = tuple[list[Event], list[Refusal]]


class PartitionReader:
    """Reads one partition's records in order, and knows how far they may be committed.

    The commit stays at the oldest trace that is still waiting, and its `metadata` says how far
    the partition was read. Up to there, the next reader only rebuilds the waiting traces.
    `share` is this partition's part of the memory for traces.
    """

    def __init__(self, settings: EventSettings, metadata: str = "", share: float = 1) -> None:
        committed = METADATA.fullmatch(metadata)
        self._read_to, expired_to = map(int, committed.groups()) if committed else (0, 0)
        self._reader = Reader(settings)
        self._join = Join(settings.trace_wait, settings.trace_memory_mb * share, expired_to)
        self._next: int | None = None
        self._idle_since: float | None = None
        self._taken: OffsetAndMetadata | None = None

    @property
    def waiting(self) -> bool:
        """Whether `idle` has work to do."""
        return bool(self._join)

    def take_progress(self) -> OffsetAndMetadata | None:
        """Safe to commit once all that was returned is handed on. None if nothing has changed."""
        if self._next is None:
            return None
        needed = self._join.first_needed()
        offset, metadata = self._next if needed is None else needed, ""
        if offset < (read_to := max(self._read_to, self._next)):
            metadata = f"ragmeter read_to={read_to} expired_to={self._join.expired_to}"
        before, self._taken = self._taken, OffsetAndMetadata(offset, metadata)
        return None if before == self._taken else self._taken

    def read(self, records: Sequence[ConsumerRecord]) -> Read:
        events, others = [], list[Event | Refusal]()
        for record in records:
            source = Source(record.topic, record.partition, record.offset)
            is_new = record.offset >= self._read_to
            try:
                decoded = self._decode(record, source)
                if isinstance(decoded, list):
                    others += self._add_spans(decoded, record, source, is_new)
                    otlp.check_ids(decoded)
                elif is_new:
                    events.append(decoded)
            except InvalidEventError as error:
                if is_new:
                    letter = Refusal(source, error.reason, error.message, record.value, record.key)
                    others.append(letter)
        if records:
            self._next, self._idle_since = records[-1].offset + 1, None
            others += self._advance(records[-1])
        joined, refusals = _apart(others)
        return events + joined, refusals

    def idle(self, confirmed: float) -> Read:
        """`confirmed` is when the broker last said that there are no further records."""
        self._join.now += min(MAX_IDLE_STEP, max(0, confirmed - (self._idle_since or confirmed)))
        self._idle_since = confirmed
        return _apart(self._join.expire())

    def finish(self) -> Read:
        """At the end of a bounded read: the retrievals that are still waiting."""
        return _apart(self._join.finish())

    def _advance(self, record: ConsumerRecord) -> Outcomes:
        """Follows the records' time, so that a backlog is joined as it would have been live."""
        now = time.time()
        self._join.now = max(self._join.now, min(_time(record) or now, now))
        # What a replay finds waiting was in time when it was first read.
        return self._join.expire() if record.offset >= self._read_to else self._join.make_room()

    def _add_spans(
        self, spans: list[Span], record: ConsumerRecord, source: Source, is_new: bool
    ) -> Outcomes:
        expired = self._advance(record)
        completed = self._join.add(spans, source, record.offset)
        return expired + completed if is_new else expired

    def _decode(self, record: ConsumerRecord, source: Source) -> Event | list[Span]:
        if (value := record.value) is None:
            raise InvalidEventError("tombstone", "the record has no value")
        try:
            parsed = parse_json(value)
        except InvalidEventError as error:
            if error.reason != "not_json":
                raise
            if (spans := otlp.from_protobuf(value)) is not None:
                return spans
            if (parsed := envelopes.unframe(value, _headers(record))) is None:
                raise
        try:
            parent = None
            for name, header in record.headers:
                if name == "traceparent" and header:
                    parent = header.decode("latin-1")
                elif name == "ce_specversion":
                    return self._cloud_event(parsed, source, record)
            return self._reader.event(parsed, source, _time(record), parent)
        except InvalidEventError:
            if (spans := otlp.from_json(parsed)) is None:
                raise
            return spans

    def _cloud_event(self, parsed: object, source: Source, record: ConsumerRecord) -> Event:
        cloud = {name.removeprefix("ce_"): value for name, value in _headers(record).items()}
        moment, parent = envelopes.cloud_event_context(cloud)
        event = self._reader.event(parsed, source, moment or _time(record), parent)
        envelopes.lend_id(event, cloud.get("id"))
        return event


def _time(record: ConsumerRecord) -> float | None:
    milliseconds: int | None = record.timestamp
    return milliseconds / 1000 if milliseconds and milliseconds > 0 else None


def _headers(record: ConsumerRecord) -> dict[str, str]:
    return {name: value.decode(errors="replace") for name, value in record.headers if value}


def _apart(outcomes: Outcomes) -> Read:
    events = [item for item in outcomes if isinstance(item, Event)]
    return events, [item for item in outcomes if isinstance(item, Refusal)]
