"""Reads a row of the table of spans that Phoenix saves, with a column for each attribute."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from ragmeter.decode import cells
from ragmeter.decode.events import seconds
from ragmeter.decode.scalars import int_if_whole, native
from ragmeter.decode.traces import content
from ragmeter.decode.traces.conventions import openinference
from ragmeter.decode.traces.otlp import MAX_NAME, hex_id
from ragmeter.decode.traces.span import Span, Unread
from ragmeter.decode.traces.values import plain
from ragmeter.model.event import InvalidEventError

TRACE_ID, SPAN_ID, PREFIX = "context.trace_id", "context.span_id", "attributes."
# A CSV file holds these as Python's reprs.
STRUCTURED = ("documents", "_messages", "metadata")


def is_span(row: Mapping[str, object]) -> bool:
    return TRACE_ID in row and "span_kind" in row


def span_of(row: Mapping[str, object]) -> Span:
    attributes = {openinference.CONVENTION.kind: row["span_kind"]}
    for column, cell in row.items():
        name, value = str(column), native(cell)
        if name.startswith(PREFIX) and int_if_whole(value) not in (None, ""):
            if isinstance(value, str) and name.endswith(STRUCTURED):
                with suppress(InvalidEventError):
                    value = cells.literal(value, "a column")
            attributes[name.removeprefix(PREFIX)] = value
    parent_id = hex_id(str(row.get("parent_id") or ""), 8)
    span = Span(
        trace_id=hex_id(str(row[TRACE_ID]), 16),
        span_id=hex_id(str(row.get(SPAN_ID)), 8),
        parent_id=parent_id,
        name=str(row.get("name"))[:MAX_NAME],
        start=_nanoseconds(row.get("start_time")),
        end=_nanoseconds(row.get("end_time")),
        entry=not parent_id,
        failed=row.get("status_code") == "ERROR",
    )
    return content.describe(span, Unread(plain(attributes), plain({}), "", (), False))


def _nanoseconds(moment: object) -> int:
    """Phoenix's times are in UTC, whether or not they say so."""
    with suppress(ValueError):
        parsed = datetime.fromisoformat(str(moment))
        moment = parsed.replace(tzinfo=parsed.tzinfo or UTC)
    return round((seconds(str(moment)) or 0) * 1e6) * 1000
