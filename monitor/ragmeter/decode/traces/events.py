"""The event of a retrieval in a trace."""

import json
from contextlib import suppress

from msgspec.structs import replace

from ragmeter.decode.events import seconds, to_event
from ragmeter.decode.traces.span import Chunk, Found, Span
from ragmeter.model.event import Event, InvalidEventError, Position, Refusal, Trace


def event_of(found: Found, source: Position) -> Event | Refusal:
    span, retrieval = found.members[0], found.retrieval
    chunks = retrieval.chunks or []
    # A rank must not move, so a missing text is empty, and ids count only if all are there.
    texts = ["" if chunk.text is None else chunk.text for chunk in chunks]
    ids = [chunk.id for chunk in chunks]
    has_texts, has_ids = any(texts), bool(ids) and all(map(_is_id, ids))
    if retrieval.chunks == []:
        has_texts, has_ids = retrieval.records
    record = {
        "event_id": f"{span.trace_id}:{span.span_id}",
        "pipeline": retrieval.pipeline,
        "labels": retrieval.labels,
        "session_id": found.session,
        "user_input": retrieval.query,
        "response": found.answer,
        "retrieved_contexts": texts if has_texts else None if has_ids else [],
        "retrieved_context_ids": ids if has_ids else None,
        "retrieved_scores": _scores(found.members, chunks),
    }
    try:
        event = to_event(record, source, seconds(span.end))
    except InvalidEventError as error:
        # For the dead letter. The spans came in several records, which are gone.
        original = b""
        with suppress(RecursionError):
            original = json.dumps(record, default=str, skipkeys=True).encode()
        return Refusal(source, error.reason, error.message, original)
    if not has_texts:
        event.retrieved_contexts = None
    event.trace = Trace(span.trace_id, span.span_id)
    event.text_gap, event.response_gap = retrieval.gap, found.answer_gap
    return event


def skipped(span: Span, source: Position, reason: str) -> Event | Refusal:
    """An event that every metric skips."""
    assert span.retrieval
    retrieval = replace(span.retrieval, chunks=None, gap=reason)
    return event_of(Found([span], retrieval, None, reason, span.session), source)


def _is_id(value: object) -> bool:
    return isinstance(value, str | int) and value != ""


def _scores(members: list[Span], chunks: list[Chunk]) -> list[object] | None:
    """The retriever's own. Those of a reranker, or of two retrievers, are on other scales."""
    legs = [span.retrieval for span in members if span.retrieval and span.role != "reranker"]
    if len(legs) != 1 or not legs[0].chunks or legs[0].chunks[0].score is None or not chunks:
        return None
    by_key = {chunk.key: chunk.score for chunk in reversed(legs[0].chunks)}
    scores = [by_key.get(chunk.key) for chunk in chunks]
    return None if None in scores else scores
