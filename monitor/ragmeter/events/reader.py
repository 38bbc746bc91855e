"""From a parsed record to its event, whether it came from a topic, a file or Python."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from ragmeter.events import envelopes
from ragmeter.events.decode import to_event
from ragmeter.events.event import Event, InvalidEventError, Refusal, Source
from ragmeter.events.traces import otlp
from ragmeter.events.traces.join import Join
from ragmeter.settings.events import EventSettings


class Reader:
    def __init__(self, settings: EventSettings) -> None:
        self.settings = settings
        self.names = frozenset[str]()
        """The user's own names for fields."""
        self._mapping = None
        if settings.mapping:
            from ragmeter.events.mapping import FieldMapping

            self._mapping = FieldMapping(settings.mapping)
            self.names = self._mapping.keys

    def event(
        self,
        record: Any,
        source: Source,
        timestamp: float | None = None,
        traceparent: str | None = None,
    ) -> Event:
        """`timestamp` and `traceparent` are used where the record has none."""
        envelope = None
        if (
            type(record) is dict
            and "specversion" in record
            and ("data" in record or "data_base64" in record)
        ):
            envelope, record = record, envelopes.cloud_event_data(record)
            time, parent = envelopes.cloud_event_context(envelope)
            timestamp, traceparent = time or timestamp, parent or traceparent
        if self._mapping:
            record = self._mapping.apply(record)
        event = to_event(record, source, timestamp, traceparent)
        if envelope:
            envelopes.lend_id(event, envelope.get("id"))
        return event


def events_of(
    rows: Iterable[tuple[Source, object] | Refusal], reader: Reader
) -> Iterator[Event | Refusal]:
    """For an input with an end, which a retrieval can wait for."""
    join = Join(math.inf, reader.settings.trace_memory_mb)
    seen, retrieved = 0, False
    for position, row in enumerate(rows):
        if isinstance(row, Refusal):
            yield row
            continue
        source, record = row
        try:
            yield reader.event(record, source)
        except InvalidEventError as not_an_event:
            try:
                spans = otlp.from_json(record)
                if spans is None:
                    yield not_an_event.at(source)
                else:
                    seen += len(spans)
                    retrieved = retrieved or any(span.retrieval for span in spans)
                    yield from join.add(spans, source, position)
                    yield from join.expire()
                    otlp.check_ids(spans)
            except InvalidEventError as error:
                yield error.at(source)
    yield from join.finish()
    if seen and not retrieved:
        yield Refusal(source, "no_retrieval", f"{seen:,} spans, no retrieval; {otlp.KNOWN}")
