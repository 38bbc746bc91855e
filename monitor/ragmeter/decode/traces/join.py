"""Holds each retrieval until its trace has an answer, within limits of time and memory.

A retrieval stops waiting in one of two ways, and a replay can tell both. Either a record completes
its trace, which depends on no record before the retrieval's own and so happens again at the same
place. Or it expires, which happens in the order of the records and so is one number, `expired_to`.
"""

import json
from collections import OrderedDict, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from ragmeter.decode.events import seconds, to_event
from ragmeter.decode.traces.span import OVERHEAD_BYTES, Span
from ragmeter.decode.traces.trace import Found, TraceView, echoes
from ragmeter.model.event import Event, InvalidEventError, Position, Refusal, Trace

MAX_TRACE_SPANS = 5_000
# How many later retrievals may replace one that is due. A load test can reuse one trace for hours.
MAX_NEIGHBOURS = 50

Outcomes = list[Event | Refusal]


@dataclass(slots=True)
class OpenTrace:
    trace_id: str
    spans: dict[str, Span] = field(default_factory=dict)
    waiting: dict[str, Span] = field(default_factory=dict)
    sources: dict[str, Position] = field(default_factory=dict)
    retrieved: bool = False


@dataclass(slots=True)
class Part:
    """The spans of one trace that came in one record."""

    trace: OpenTrace
    span_ids: list[str]
    position: int
    time: float
    has_answer: bool


class Join:
    def __init__(self, wait: float, megabytes: float, expired_to: int = 0) -> None:
        self.now = 0.0
        """The caller moves it on."""
        self.expired_to = expired_to
        """No retrieval from a position before this one is waiting."""
        self._wait = wait
        self._room = megabytes * 2**20
        self._traces: dict[str, OpenTrace] = {}
        self._finished = OrderedDict[str, OpenTrace]()
        """Kept only in case of a late span, so the first to go when room is short."""
        # Each is oldest first. Spans are kept for twice the wait, since an answer from another
        # service can arrive before its retrieval.
        self._kept, self._unexpired, self._needed = deque[Part](), deque[Part](), deque[Part]()

    def __bool__(self) -> bool:
        return bool(self._kept)

    def first_needed(self) -> int | None:
        """The position from which a replay rebuilds every trace that is still waiting."""
        while self._needed:
            part = self._needed[0]
            unclaimed = part.has_answer and not part.trace.retrieved
            if part.trace.waiting or (unclaimed and part.position >= self.expired_to):
                return part.position
            self._needed.popleft()
        return None

    def add(self, spans: Iterable[Span], source: Position, position: int) -> Outcomes:
        """Returns the retrievals whose traces this record completes."""
        by_trace: dict[str, list[Span]] = {}
        for span in spans:
            if span.trace_id and span.span_id:
                span.position = position
                by_trace.setdefault(span.trace_id, []).append(span)
        outcomes: Outcomes = []
        for trace_id, arrived in by_trace.items():
            trace = self._traces.setdefault(trace_id, OpenTrace(trace_id))
            # An exporter that retries sends a span twice.
            new = [span for span in arrived if self._keep(trace, span, source)]
            has_answer = any(span.answer for span in new)
            part = Part(trace, [span.span_id for span in new], position, self.now, has_answer)
            self._room -= OVERHEAD_BYTES
            for queue in (self._kept, self._unexpired, self._needed):
                queue.append(part)
            outcomes += self._close(trace, _completed(trace, new))
            if len(trace.spans) > MAX_TRACE_SPANS:
                self._drop(trace, list(islice(trace.spans, len(trace.spans) - MAX_TRACE_SPANS)))
            if any(span.entry for span in new):
                self._finished[trace_id] = trace
        return outcomes

    def expire(self) -> Outcomes:
        """Returns the retrievals that are out of time or room, with what they have."""
        outcomes: Outcomes = []
        while self._unexpired and self.now - self._unexpired[0].time >= self._wait:
            outcomes += self._expire_record()
        while self._kept and self.now - self._kept[0].time >= 2 * self._wait:
            self._forget(self._kept.popleft())
        return outcomes + self.make_room()

    def make_room(self) -> Outcomes:
        outcomes: Outcomes = []
        while self._finished and self._room < 0:
            _, trace = self._finished.popitem(last=False)
            if not trace.waiting:
                self._drop(trace, list(trace.spans))
        while self._kept and self._room < 0:
            if self._unexpired and self._unexpired[0] is self._kept[0]:
                outcomes += self._expire_record()
            self._forget(self._kept.popleft())
        return outcomes

    def finish(self) -> Outcomes:
        outcomes: Outcomes = []
        while self._unexpired:
            outcomes += self._expire_record()
        return outcomes

    def _keep(self, trace: OpenTrace, span: Span, source: Position) -> bool:
        if span.span_id in trace.spans or span.span_id in trace.waiting:
            return False
        if span.retrieval:
            trace.retrieved = True
            if span.position >= self.expired_to:
                trace.waiting[span.span_id], trace.sources[span.span_id] = span, source
                self._room -= span.size()
            span = replace(span, retrieval=None)
        elif span.role == "chain" and span.answer:
            latest = (each.retrieval for each in islice(reversed(trace.waiting.values()), 3))
            if any(retrieval and echoes(span.answer, retrieval) for retrieval in latest):
                span.answer = None
        trace.spans[span.span_id] = span
        self._room -= span.size()
        return True

    def _drop(self, trace: OpenTrace, span_ids: list[str]) -> None:
        for span_id in span_ids:
            if span := trace.spans.pop(span_id, None):
                self._room += span.size()
        if not trace.spans and self._traces.get(trace.trace_id) is trace:
            del self._traces[trace.trace_id]
            self._finished.pop(trace.trace_id, None)

    def _forget(self, part: Part) -> None:
        self._room += OVERHEAD_BYTES
        self._drop(part.trace, part.span_ids)
        if self._needed and self._needed[0] is part:
            self._needed.popleft()

    def _expire_record(self) -> Outcomes:
        outcomes: Outcomes = []
        position = self._unexpired[0].position
        while self._unexpired and self._unexpired[0].position == position:
            part = self._unexpired.popleft()
            waiting = part.trace.waiting
            outcomes += self._close(part.trace, [waiting[i] for i in part.span_ids if i in waiting])
        self.expired_to = max(self.expired_to, position + 1)
        return outcomes

    def _close(self, trace: OpenTrace, due: list[Span]) -> Outcomes:
        if not due:
            return []
        for span in due:
            del trace.waiting[span.span_id]
        found = TraceView(trace.spans).found(due, islice(trace.waiting.values(), MAX_NEIGHBOURS))
        outcomes = [_event(each, trace.sources[each.span.span_id]) for each in found]
        for span in due:
            del trace.sources[span.span_id]
            self._room += span.size()
        return outcomes


def _completed(trace: OpenTrace, arrived: list[Span]) -> list[Span]:
    """A span ends after its children, so the one that took the request comes last."""
    entries = [span for span in arrived if span.entry]
    if not entries or not trace.waiting:
        return []
    request = max(entries, key=lambda span: (not span.parent_id, span.end - span.start))
    if not request.parent_id and request.role != "other":
        return list(trace.waiting.values())
    # Without an answer inside the request, it may yet come from another service or a stream.
    answers = [
        (span.position, span.end)
        for span in trace.spans.values()
        if span.answered and span.end <= request.end
    ]
    position, end = max(answers, default=(-1, -1))
    return [
        span
        for span in trace.waiting.values()
        if span.position <= position and request.start <= span.start and span.end <= end
    ]


def _event(found: Found, source: Position) -> Event | Refusal:
    span, retrieval = found.span, found.retrieval
    unknown = retrieval.texts is None and retrieval.ids is None
    record = {
        "event_id": f"{span.trace_id}:{span.span_id}",
        "pipeline": retrieval.pipeline,
        "labels": retrieval.labels,
        "user_input": retrieval.query,
        "response": found.answer,
        "retrieved_contexts": [] if unknown else retrieval.texts,
        "retrieved_context_ids": retrieval.ids,
    }
    try:
        event = to_event(record, source, seconds(str(span.end)))
    except InvalidEventError as error:
        # For the dead letter. The spans came in several records, which are gone.
        original = b""
        with suppress(RecursionError):
            original = json.dumps(record, default=str, skipkeys=True).encode()
        return Refusal(source, error.reason, error.message, original)
    if unknown:
        event.retrieved_contexts = event.retrieved_context_ids = None
    event.trace = Trace(span.trace_id, span.span_id)
    event.text_gap, event.response_gap = retrieval.gap, found.answer_gap
    return event
