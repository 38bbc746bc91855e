"""A retrieval event, checked and ready to score, or the refusal of one."""

from collections.abc import Mapping

from msgspec import Struct

DEFAULT_PIPELINE = "default"


class Source(Struct, frozen=True, omit_defaults=True, gc=False):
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
    """What is absent or blank is None. An empty retrieval has [] for the lists that it sent."""

    source: Source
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
    golden: bool = False  # its question is in the golden set
    text_gap: str = "no_text"  # why retrieved_contexts is None, if it is
    response_gap: str = "no_response"  # the same for response

    @property
    def retrieved_nothing(self) -> bool:
        return self.retrieved_contexts == [] or self.retrieved_context_ids == []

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


class InvalidEventError(ValueError):
    """`reason` is one of a few fixed words. The message never quotes the input."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message

    def at(self, source: Source) -> "Refusal":
        return Refusal(source, self.reason, self.message)


class Refusal(Struct, frozen=True):
    """A record or row that is not an event."""

    source: Source
    reason: str
    message: str
    original: bytes | None = None
    key: bytes | None = None
