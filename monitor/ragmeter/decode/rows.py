"""The events of an input that has an end, such as a file or a list."""

import math
from collections.abc import Iterable, Iterator

from ragmeter.decode.decoder import Decoder
from ragmeter.decode.halves import add_half, is_half
from ragmeter.decode.join import Join
from ragmeter.decode.traces import otlp
from ragmeter.decode.traces.trace import add_spans
from ragmeter.model.event import Event, InvalidEventError, Position, Refusal
from ragmeter.model.record import Record


def events_of(
    rows: Iterable[tuple[Position, object] | Refusal], decoder: Decoder
) -> Iterator[Event | Refusal]:
    """A retrieval in a trace or a split record waits for its answer until the input ends."""
    join = Join(math.inf, decoder.settings.trace_memory_mb)
    seen, retrieved = 0, False
    for number, row in enumerate(rows):
        if isinstance(row, Refusal):
            yield row
            continue
        position = row[0]
        try:
            decoded = decoder.decode(Record(*row))
            if isinstance(decoded, Event):
                is_split = decoder.settings.split_records and is_half(decoded)
                yield from add_half(join, decoded, number) if is_split else [decoded]
                continue
            seen += len(decoded)
            retrieved = retrieved or any(span.retrieval for span in decoded)
            yield from add_spans(join, decoded, position, number)
            otlp.check_ids(decoded)
        except InvalidEventError as error:
            yield error.at(position)
    yield from join.finish()
    if seen and not retrieved:
        yield Refusal(position, "no_retrieval", f"{seen:,} spans, no retrieval; {otlp.KNOWN}")
