"""What a report keeps of a scored event: enough to show it, in a bounded size."""

import sys
from itertools import islice, zip_longest

from msgspec import Struct

from ragmeter.metrics.feedback import USER_FEEDBACK
from ragmeter.model.event import Event, Position
from ragmeter.model.result import Result, Score

MAX_CHUNKS = 20
MAX_CHARACTERS = 300
# A question is kept whole where possible, so that it can go into a golden set.
MAX_QUESTION = 2_000
MAX_LABELS = 30
CUT = "…"
_BYTES_PER_PART = 200


class Chunk(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str | None = None
    text: str | None = None


class Excerpt(Struct, kw_only=True, omit_defaults=True, gc=False):
    """An event's first chunks, the beginning of each text, and its scores."""

    event_id: str | int
    pipeline: str
    source: Position
    timestamp: float | None = None
    trace_id: str | None = None
    labels: dict[str, str]
    question: str | None = None
    response: str | None = None
    reference: str | None = None
    wanted: str | None = None
    """The reference ids, or else the reference contexts."""
    chunks: list[Chunk]
    chunk_count: int
    scores: dict[str, Score]

    def add_scores(self, result: Result) -> None:
        for name, score in result.scores.items():
            reasons = score.reasons and [shorten(each) for each in score.reasons[:MAX_CHUNKS]]
            verdicts = score.verdicts[:MAX_CHUNKS]
            self.scores[name] = Score(score.value, score.passed, verdicts, reasons)

    @property
    def disliked(self) -> bool:
        feedback = self.scores.get(USER_FEEDBACK.name)
        return feedback is not None and feedback.value < 0.5

    def size(self) -> int:
        """Roughly the bytes that it takes."""
        texts = [self.event_id, self.question, self.response, self.reference, self.wanted]
        texts += [*self.labels, *self.labels.values()]
        texts += [part for chunk in self.chunks for part in (chunk.id, chunk.text)]
        parts = 5 + len(self.chunks) + len(self.scores)
        return sum(map(sys.getsizeof, texts)) + _BYTES_PER_PART * parts


def excerpt_of(event: Event, result: Result) -> Excerpt:
    ids, texts = event.retrieved_context_ids or [], event.retrieved_contexts or []
    chunks = islice(zip_longest(ids, texts), MAX_CHUNKS)
    labels = {key: event.label(key) for key in islice(event.labels or (), MAX_LABELS)}
    wanted = (event.reference_context_ids or event.reference_contexts or [])[:MAX_CHUNKS]
    excerpt = Excerpt(
        event_id=event.event_id,
        pipeline=event.pipeline,
        source=event.source,
        timestamp=event.timestamp,
        trace_id=result.trace_id,
        labels={shorten(str(key)): shorten(value) for key, value in labels.items() if value},
        question=event.user_input and shorten(event.user_input, MAX_QUESTION),
        response=event.response and shorten(event.response),
        reference=event.reference and shorten(event.reference),
        wanted=shorten(", ".join(map(shorten, wanted))) or None,
        chunks=[Chunk(name and shorten(name), text and shorten(text)) for name, text in chunks],
        chunk_count=max(len(ids), len(texts)),
        scores={},
    )
    excerpt.add_scores(result)
    return excerpt


def shorten(text: str, limit: int = MAX_CHARACTERS) -> str:
    """On one line, and without the halves of surrogate pairs, which no file can hold."""
    line = " ".join(text[: 2 * limit].split())
    cut = len(line) > limit or len(text) > 2 * limit
    return line[:limit].encode(errors="replace").decode() + CUT * cut


def question_key(event: Event) -> str:
    """Equal for events that ask the same. Without a question, the event's id stands for it."""
    if event.user_input is None:
        return f"\0{event.event_id}"
    return " ".join(event.user_input.casefold().split())
