"""What a comparison finds. These classes are the fields of its JSON; see docs/explain.md."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from ragmeter.analysis.excerpt import Chunk, Excerpt

Verdict = Literal["worse", "better", "same", "unclear"]
Kind = Literal[
    "segment",
    "duplicates",
    "dominant_chunk",
    "chunk_count",
    "chunk_length",
    "missing_documents",
    "ranking",
    "unrelated_chunks",
    "repeated_question",
    "question_mix",
    "generator",
]


class Interval(Struct):
    """A difference, after minus before, and its bounds at 95%."""

    difference: float
    low: float
    high: float


class Difference(Interval, omit_defaults=True):
    before: float
    after: float
    events_before: int
    events_after: int
    retrieval: Interval | None = None
    """The difference on the questions that both sides have."""
    questions: Interval | None = None
    """The rest of the difference, which comes from what users asked."""


class Example(Struct, omit_defaults=True):
    """A retrieval after the change, and one for the same question before it."""

    after: Excerpt
    before: Excerpt | None = None


class Cause(Struct, omit_defaults=True):
    kind: Kind
    summary: str
    examples: list[Example]
    harmful: bool = False
    """It makes retrieval worse even where the means hide that."""
    label: str | None = None
    value: str | None = None
    """These two name the segment in which it was found."""
    chunks: list[Chunk] | None = None
    """The missing ones that were retrieved most, or the dominant one."""
    words: list[str] | None = None
    """What tells a new group of questions from the others."""


class Report(Struct, kw_only=True, omit_defaults=True):
    """How one pipeline changed."""

    verdict: Verdict
    summary: str
    events_before: int
    events_after: int
    shared_questions: int
    metric: str | None
    """The one by which `losses` are ranked."""
    metrics: dict[str, Difference]
    causes: list[Cause]
    """The most likely first."""
    losses: list[Example]
    """The questions on both sides whose score fell most."""
    disliked: list[Example]
    """Retrievals after the change on which users gave bad feedback."""
    changed_at: str | None = None
    """When the change began, in ISO 8601, if it was found in a topic or given."""


class Comparison(Struct):
    pipelines: dict[str, Report]

    def to_dict(self) -> dict[str, Any]:
        """As `ragmeter compare --format json` writes it."""
        return dict(msgspec.to_builtins(self))
