"""The little that is kept of a span."""

from collections.abc import Mapping, Sequence
from sys import getsizeof
from typing import Literal

from msgspec import Struct

from ragmeter.decode.traces.values import Attributes

Role = Literal[
    "retriever",
    "store",  # a vector store's search, which is often part of a retriever's
    "reranker",
    "tool",  # keeps this role only if it returned documents
    "llm",
    "agent",
    "chain",
    "step",  # part of a chain, and never a whole request
    "evaluator",
    "other",
]
RETRIEVING = frozenset({"retriever", "store", "reranker", "tool"})
CHAINS = frozenset({"agent", "chain", "step"})

# Measured: the objects of a span, and its places in the trace's tables.
OVERHEAD_BYTES = 600


class Chunk(Struct, gc=False):
    """Any of these may be None. Their types are checked when the event is made."""

    text: object
    id: object
    score: object = None

    @property
    def key(self) -> int:
        """Equal for the same chunk in two spans."""
        return hash(str(self.text or self.id))


class Retrieval(Struct, gc=False):
    query: str | None
    chunks: list[Chunk] | None
    gap: str
    """Why there are no texts, if there are none."""
    records: tuple[bool, bool]
    """Whether the tracer records texts, and whether ids, when there are chunks."""
    pipeline: object
    labels: Mapping[str, object]
    candidates: frozenset[int] = frozenset()
    """The keys of what a reranker was given."""


UNREAD = Retrieval(None, None, "no_text", (False, False), None, {})
"""Marks a span as a retrieval until it is read."""


class Prompt(Struct, gc=False):
    messages: list[str]
    whole: bool
    """It is all that the model was sent, so a chunk that it lacks was not seen."""
    letters: str | None = None
    """Filled in when a chunk is not found as it stands."""


class Unread(Struct, gc=False):
    attributes: Attributes
    resource: Attributes
    scope: str
    hits: Sequence[Attributes]
    """A vector store's, from the span's events."""
    cut: bool


class Span(Struct, gc=False):
    """Ids are in hex, and empty if they are not valid. Times are in nanoseconds.

    The fields after `unread` are filled in by `content.read`, since most spans are never needed.
    """

    trace_id: str
    span_id: str
    parent_id: str
    name: str
    start: int
    end: int
    entry: bool
    """The first span of its service for this request."""
    failed: bool
    role: Role = "other"
    position: int = 0
    """Of the record that held it."""
    unread: Unread | None = None
    session: object = None
    retrieval: Retrieval | None = None
    prompt: Prompt | None = None
    text: str | None = None
    """What a model said, or what a chain gave as its answer."""
    text_gap: str | None = None
    aside: bool = False
    """A model's output that is no answer, such as a verdict or a request for a tool."""
    kept: list[tuple[int, str]] | None = None
    """The key and id of each document that a chain returned, as a filter or a joiner does."""
    filters: bool = False
    """An empty `kept` is surely a list of documents."""
    echo: int = 0
    """The length of a chain's output that only joined the chunks, and so was not kept."""

    def size(self) -> int:
        held: list[object] = [self.name, self.text, self.session]
        size = OVERHEAD_BYTES + 200 * len(self.kept or ())
        if self.prompt:
            held += self.prompt.messages
        if found := self.retrieval:
            held += [part for each in found.chunks or () for part in (each.text, each.id)]
            held += [*found.labels.values(), found.query, found.labels, found.candidates]
            size += 200 + 80 * (len(found.labels) + len(found.candidates) + len(found.chunks or ()))
        return size + sum(map(getsizeof, held))


class Found(Struct, gc=False):
    """All that a trace says of one search."""

    members: list[Span]
    """Its retrievers and rerankers. The first gives the event its identity."""
    retrieval: Retrieval
    answer: str | None
    answer_gap: str
    session: object
