"""The verdicts of the judge and the reranker that the monitor has put on its results topic."""

from collections.abc import AsyncIterator
from contextlib import aclosing, suppress

import msgspec

from ragmeter.app.terminal.text import say
from ragmeter.model.record import Record
from ragmeter.model.result import Result
from ragmeter.sources.kafka.diagnosis import UnusableError
from ragmeter.sources.kafka.recent import Recent

MAX_BYTES = 32 * 2**20


async def published(results: Recent, kind: str) -> AsyncIterator[tuple[Record, Result]]:
    """The results of this kind that have a score. A topic that cannot be read gives none."""
    mark, held = f'"{kind}"'.encode(), 0
    try:
        async with aclosing(results.deliveries()) as deliveries:
            async for delivery in deliveries:
                # Few results are of this kind, and searching is far quicker than decoding.
                for record in (each for each in delivery.records if mark in (each.value or b"")):
                    with suppress(ValueError):  # others may write to the topic too
                        result = msgspec.json.decode(record.value, type=Result)
                        if result.kind == kind and result.scores:
                            held += len(record.value)
                            yield record, result
                if held > MAX_BYTES:
                    return
    except UnusableError as error:
        say(f"without the published verdicts: {error}")
