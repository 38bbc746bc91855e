"""From a parsed record to a checked `Event`. Every input takes this path."""

import re
from collections.abc import Sequence
from datetime import datetime
from types import NoneType
from typing import Any

import msgspec

from ragmeter.decode.feedback import EXPECTED, is_blank, rating
from ragmeter.decode.forms import tidy
from ragmeter.decode.lists import may_hold_a_list
from ragmeter.decode.names import needs_renaming
from ragmeter.model.event import DEFAULT_PIPELINE, Event, InvalidEventError, Position, Trace
from ragmeter.model.fields import MAX_NAME, CheckedFields

TRACEPARENT = re.compile(
    r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})(?:-|$)"
)
NESTED = frozenset({dict, list})
MAX_SCORE = 1e12
FIRST_SECOND = 946_684_800  # 2000; before it are placeholders, such as Go's year 1, and uptimes
LAST_SECOND = 1e11  # a larger Unix time is in milli-, micro- or nanoseconds


def check_fields(record: object, streamed: bool = False) -> Any:
    """The record as `CheckedFields`, whichever form it came in."""
    if type(record) is dict and not needs_renaming(record):
        try:
            fields = msgspec.convert(record, CheckedFields)
        except ValueError:
            pass  # perhaps another form
        else:
            if not _needs_tidying(fields):
                return fields
    try:
        return msgspec.convert(tidy(record, streamed), CheckedFields)
    except msgspec.ValidationError as error:
        reason = "too_large" if "of length <=" in str(error) else "wrong_type"
        raise InvalidEventError(reason, str(error)) from None


def _needs_tidying(fields: Any) -> bool:
    return type(fields.retrieved_scores) not in (list, NoneType) or may_hold_a_list(
        fields.retrieved_contexts,
        fields.retrieved_context_ids,
        fields.reference_contexts,
        fields.reference_context_ids,
    )


def to_event(
    record: object,
    source: Position,
    timestamp: float | None = None,
    traceparent: str | None = None,
    lent_id: str | None = None,
    split: bool = False,
) -> Event:
    """The time, parent and id are the envelope's, and serve where the record has none.

    A record with an `event_id` needs no retrieval if it holds feedback or, with `split`, an answer.
    """
    fields = check_fields(record, source.topic is not None)
    texts, ids = fields.retrieved_contexts, fields.retrieved_context_ids
    rated = fields.feedback is not None and not is_blank(fields.feedback)
    feedback = rating(fields.feedback) if rated else None
    if texts or ids:  # beside a full list, an empty one is absent
        texts, ids = texts or None, ids or None
    elif _follows_up(fields, rated, split):
        texts = ids = None
        if rated and feedback is None and not (split and fields.response is not None):
            raise InvalidEventError("wrong_type", f"feedback must be {EXPECTED}")
    elif texts is None and ids is None:
        message = "an event needs a list of retrieved_contexts or retrieved_context_ids"
        raise InvalidEventError("no_retrieval", message)
    event_id, pipeline = fields.event_id, fields.pipeline
    references, reference_ids = fields.reference_contexts, fields.reference_context_ids
    moment, parent, scores = fields.timestamp, fields.traceparent, fields.retrieved_scores
    return Event(
        source=source,
        event_id=(lent_id or str(source)) if event_id is None or event_id == "" else event_id,
        pipeline=("" if pipeline is None else str(pipeline).strip()) or DEFAULT_PIPELINE,
        user_input=unless_blank(fields.user_input),
        response=unless_blank(fields.response),
        reference=unless_blank(fields.reference),
        retrieved_contexts=None if texts is None else list(texts),
        retrieved_context_ids=None if ids is None else list(map(str, ids)),
        reference_contexts=without_blanks(references) if references else None,
        reference_context_ids=without_blanks(reference_ids) if reference_ids else None,
        labels=_scalars(fields.labels) if fields.labels else fields.labels,
        timestamp=(seconds(moment) or timestamp) if moment else timestamp,
        trace=(_trace(parent) if parent else None)
        or (_trace(traceparent) if traceparent else None),
        session_id=None if fields.session_id is None else _session(fields.session_id),
        feedback=feedback,
        bad_feedback=rated and feedback is None,
        retrieved_scores=None if scores is None else _scores(scores, len(texts or ids or ())),
    )


def _follows_up(fields: Any, rated: bool, split: bool) -> bool:
    """Whether a record without chunks adds to an event, and is not an empty retrieval."""
    if fields.event_id in (None, ""):
        return False
    if fields.retrieved_contexts is None and fields.retrieved_context_ids is None:
        return rated or (split and fields.response is not None)
    # Protobuf cannot leave a list out.
    return not fields.user_input and (rated or (split and bool(fields.response)))


def _scalars(labels: dict[str, object]) -> dict[str, object]:
    """Nothing reads the other values, and they would be held for as long as the event."""
    if NESTED.isdisjoint(map(type, labels.values())):
        return labels
    return {key: value for key, value in labels.items() if type(value) not in NESTED}


def _session(value: object) -> str | None:
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    return str(value).strip()[:MAX_NAME] or None


def _scores(values: object, chunks: int) -> list[float] | None:
    """None unless each chunk has a number, of a size that sums of squares can hold."""
    if not isinstance(values, list | tuple) or len(values) != chunks:
        return None
    usable = all(isinstance(each, int | float) and abs(each) < MAX_SCORE for each in values)
    return list(map(float, values)) if usable else None


def unless_blank(text: str | None) -> str | None:
    return text if text and not text.isspace() else None


def without_blanks(items: Sequence[str | int] | None) -> list[str] | None:
    return [text for text in map(str, items or ()) if text and not text.isspace()] or None


def seconds(timestamp: float | str) -> float | None:
    """None unless the moment is certain: a guessed time zone could make every event late."""
    try:
        number = float(timestamp)
    except ValueError:
        try:
            moment = datetime.fromisoformat(str(timestamp).strip())
        except ValueError:
            return None
        return number if moment.tzinfo and (number := moment.timestamp()) > FIRST_SECOND else None
    for unit in (1, 1e3, 1e6, 1e9):
        if FIRST_SECOND < number / unit < LAST_SECOND:
            return number / unit
    return None


def _trace(traceparent: str) -> Trace | None:
    if match := TRACEPARENT.match(traceparent.strip().lower()):
        return Trace(match[1], match[2], int(match[3], 16))
    return None
