"""What the finders of causes share."""

from collections.abc import Iterable

from more_itertools import take, unique_everseen

from ragmeter.analysis.excerpt import Chunk, shorten
from ragmeter.analysis.report import Example
from ragmeter.analysis.sample import Row
from ragmeter.analysis.traffic import Traffic
from ragmeter.model.metric import Metric

EXAMPLES = 3
# Normal scores. A cause must be clear, since many are tried. What only supports it need not be.
CLEAR, SUPPORTING = 3.5, 1.65
QUOTED_CHARACTERS = 60


def examples(
    traffic: Traffic, rows: Iterable[Row], metric: Metric | None = None, count: int = EXAMPLES
) -> list[Example]:
    """Of these events after the change, those whose question can show most of what was lost."""
    metric = metric or traffic.lead
    name = metric.name if metric else ""

    def loss(row: Row) -> tuple[bool, float]:
        pair = traffic.pairs.get(row.question)
        earlier = pair.before.score(name) if pair else None
        return earlier is None, (row.score(name) or 0) - (earlier or 0)

    distinct = unique_everseen(sorted(rows, key=loss), key=lambda row: row.question)
    return [
        Example(row.excerpt, pair.before.excerpt if pair else None)
        for row in take(count, distinct)
        for pair in [traffic.pairs.get(row.question)]
    ]


def chunk_of(key: int, rows: Iterable[Row]) -> Chunk:
    return next(row.excerpt.chunks[row.chunks.index(key)] for row in rows if key in row.chunks)


def quoted(text: str | None) -> str:
    return f"“{shorten(text or '', QUOTED_CHARACTERS)}”"
