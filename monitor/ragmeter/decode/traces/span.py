"""The little that is kept of a span."""

from collections.abc import Mapping
from sys import getsizeof
from typing import Literal

from msgspec import Struct

Role = Literal["retriever", "store", "reranker", "llm", "chain", "evaluator", "other"]

# Measured: the objects of a span, and its places in the join's tables.
OVERHEAD_BYTES = 700


class Retrieval(Struct, gc=False):
    query: str | None
    texts: list[object] | None
    ids: list[object] | None
    gap: str
    """Why there are no texts, if there are none."""
    pipeline: object
    labels: Mapping[str, object]
    candidates: frozenset[int] = frozenset()
    """The `keys` of what a reranker was given."""

    def keys(self) -> list[int]:
        return chunk_keys(self.texts, self.ids)


def chunk_keys(texts: list[object] | None, ids: list[object] | None) -> list[int]:
    """Equal for the same chunk in two spans."""
    return [hash(str(chunk)) for chunk in texts or ids or ()]


class Span(Struct, kw_only=True, gc=False):
    """Ids are in hex, and empty if they are not valid. Times are in nanoseconds."""

    trace_id: str
    span_id: str
    parent_id: str
    start: int
    end: int
    entry: bool
    """The first span of its service for this request."""
    role: Role = "other"
    retrieval: Retrieval | None = None
    answer: str | None = None
    answer_gap: str | None = None
    answered: bool = False
    """It is a model call or has an output, even if that is not kept."""
    position: int = 0
    """Of the record that held it."""

    def size(self) -> int:
        size = OVERHEAD_BYTES + getsizeof(self.answer)
        if found := self.retrieval:
            parts = [*(found.texts or ()), *(found.ids or ()), *found.labels.values()]
            size += sum(map(getsizeof, [*parts, found.query, found.labels, found.candidates]))
            size += OVERHEAD_BYTES + 64 * (len(found.labels) + len(found.candidates))
        return size
