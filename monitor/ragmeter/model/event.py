"""A retrieval event, checked and ready to score, or the refusal of one."""

import sys
from collections.abc import Mapping

from msgspec import Struct

DEFAULT_PIPELINE = "default"
OWN_SCOPE = "ragmeter"  # of the spans that we export, which may come back through the topic
EVENT_BYTES = 600
ABSENT = {
    "user_input": "no_question",
    "retrieved_context_ids": "no_ids",
    "reference_contexts": "no_reference",
    "reference_context_ids": "no_reference",
}


class Position(Struct, frozen=True, omit_defaults=True, gc=False):
    """Where an event is: in a topic, in a file, or at a row of a list."""

    topic: str | None = None
    partition: int | None = None
    offset: int | None = None
    file: str | None = None
    row: int | None = None

    def __str__(self) -> str:
        if self.topic is not None:
            return f"{self.topic}:{self.partition}:{self.offset}"
        return f"{self.file}:{self.row}" if self.file else str(self.row)


class Trace(Struct, frozen=True, gc=False):
    """The span of the RAG request, with ids in hex."""

    trace_id: str
    span_id: str
    flags: int = 1


class Event(Struct, kw_only=True, gc=False):
    """One retrieval, whatever form it arrived in.

    A field that was absent or blank is None. An empty retrieval has [] for the lists that it sent.
    """

    source: Position
    event_id: str | int
    pipeline: str
    user_input: str | None
    response: str | None
    reference: str | None
    retrieved_contexts: list[str] | None
    retrieved_context_ids: list[str] | None
    reference_contexts: list[str] | None
    reference_context_ids: list[str] | None
    labels: Mapping[str, object] | None
    timestamp: float | None  # seconds since the epoch
    trace: Trace | None
    session_id: str | None = None
    retrieved_scores: list[float] | None = None
    feedback: float | None = None  # from 0, disliked, to 1, liked
    bad_feedback: bool = False  # it had some, in a form that says neither
    respelled_contexts: list[bytes] | None = None  # shared by scorers while its batch is scored
    golden: bool = False  # its question is in the golden set
    text_gap: str = "no_text"  # why retrieved_contexts is None, if it is
    response_gap: str = "no_response"  # the same for response

    @property
    def has_retrieval(self) -> bool:
        return self.retrieved_contexts is not None or self.retrieved_context_ids is not None

    @property
    def feedback_only(self) -> bool:
        """It is no retrieval, but feedback on the earlier event with its `event_id`."""
        return self.feedback is not None and not self.has_retrieval

    @property
    def has_references(self) -> bool:
        return bool(self.reference or self.reference_contexts or self.reference_context_ids)

    @property
    def retrieved_nothing(self) -> bool:
        return self.retrieved_contexts == [] or self.retrieved_context_ids == []

    def why_absent(self, field: str) -> str:
        """The reason for skipping a metric that needs this field."""
        if field == "retrieved_contexts":
            return self.text_gap
        if field == "response":
            return self.response_gap
        if field == "feedback" and self.bad_feedback:
            return "bad_feedback"
        return ABSENT.get(field) or f"no_{field}"

    def label(self, key: str) -> str | None:
        """The label's value as text, if it is a string, a number or a boolean."""
        value = self.labels.get(key) if self.labels else None
        if isinstance(value, bool):
            return str(value).lower()
        return str(value) if isinstance(value, str | int | float) and value != "" else None

    def size(self) -> int:
        """The characters of text that the event holds."""
        return (
            sum(map(len, self.retrieved_contexts or ()))
            + sum(map(len, self.reference_contexts or ()))
            + len(self.user_input or "")
            + len(self.response or "")
            + len(self.reference or "")
        )

    def footprint(self) -> int:
        """About how many bytes it takes, for whatever keeps events waiting in bounded memory."""
        held: list[object] = [self.event_id, self.user_input, self.response, self.reference]
        for items in (
            *(self.retrieved_contexts, self.retrieved_context_ids, self.retrieved_scores),
            *(self.reference_contexts, self.reference_context_ids),
            *(self.labels, self.labels.values() if self.labels else None),
        ):
            held += items or ()
        return EVENT_BYTES + sum(map(sys.getsizeof, held)) + 8 * len(held)


class InvalidEventError(ValueError):
    """The input is not an event.

    `reason` is one of a few fixed words, fit for a label. The message never quotes the input.
    """

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message

    def at(self, source: Position) -> "Refusal":
        return Refusal(source, self.reason, self.message)


class Refusal(Struct, frozen=True):
    """A record or row that is not an event. It gets a dead letter if it has an `original`."""

    source: Position
    reason: str
    message: str
    original: bytes | None = None
    key: bytes | None = None
