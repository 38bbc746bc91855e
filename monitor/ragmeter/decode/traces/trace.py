"""A trace as it waits in the join: when its retrievals are due, and their events."""

from collections.abc import Iterable
from itertools import islice, takewhile

from ragmeter.decode.group import Arrival, Cause, Group, Outcomes, Readiness
from ragmeter.decode.join import Join
from ragmeter.decode.traces import evidence
from ragmeter.decode.traces.content import drop_echo, read
from ragmeter.decode.traces.events import event_of, skipped
from ragmeter.decode.traces.proof import prove
from ragmeter.decode.traces.span import CHAINS, Found, Span
from ragmeter.decode.traces.tree import MAX_DEPTH, inside_a_retriever
from ragmeter.model.event import Event, Position, Refusal

TRACE_BYTES, CLOSED_BYTES = 900, 130
# A load test can reuse one trace for hours. These keep the work in step with its spans.
SMALL_TRACE, MAX_ENDING, READINGS_PER_SPAN = 200, 100, 50


def add_spans(join: Join, spans: Iterable[Span], source: Position, position: int) -> Outcomes:
    by_trace: dict[str, list[Span]] = {}
    for span in spans:
        if span.trace_id and span.span_id:
            by_trace.setdefault(span.trace_id, []).append(span)
    return join.add(Trace, by_trace, source, position)


class Trace(Group[Span]):
    """Its spans are kept while any retrieval waits. After that only their ids are."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self._spans: dict[str, Span] = {}
        self._closed: dict[str, int] = {}
        self._waiting: dict[str, Position] = {}
        self._ended: dict[str, int] = {}
        """For a waiting retrieval, the position at which its request was seen to be over."""
        self._reported: set[str] = set()
        self._unmeasured: list[Span] = []
        self._sizes: dict[str, int] = {}
        self._bytes = self._credit = self._resolved_at = 0
        self._last_entry, self._last_call = -1, (-1, -1)
        self._found: dict[str, Found] = {}
        self._stale = False

    @property
    def waiting(self) -> bool:
        return bool(self._waiting)

    @property
    def expecting(self) -> bool:
        return self._last_call[0] >= 0 and not self._waiting

    def add(self, items: list[Span], arrival: Arrival) -> Readiness:
        position, new = arrival.position, []
        for span in items:
            # An exporter that retries sends a span twice.
            if span.span_id in self._spans or span.span_id in self._closed:
                continue
            span.position = position
            self._spans[span.span_id] = span
            new.append(span)
            if span.retrieval:
                self._waiting[span.span_id] = arrival.source
            elif span.role == "llm":
                self._last_call = max(self._last_call, (position, span.end))
            if span.entry:
                self._last_entry = position
        if not new:
            return "open"
        self._unmeasured += new
        self._credit += READINGS_PER_SPAN * len(new)
        self._stale = True
        if arrival.read_by_v1:
            self._release(self._scored_by_v1(new))
        if not (ended := self._newly_ended()):
            return "open"
        self._ended.update(dict.fromkeys(ended, position))
        all_here = self._spans[ended[0]].position == position
        return "certain" if all_here and self._prove_it_all(new) else "likely"

    def close(self, position: int, cause: Cause, replay: bool = False) -> Outcomes:
        if cause == "certain":
            due = list(takewhile(lambda i: self._ended[i] == position, reversed(self._ended)))[::-1]
        elif cause == "likely":
            due = list(takewhile(lambda each: self._ended[each] <= position, self._ended))
        else:
            due = list(takewhile(lambda i: self._spans[i].position <= position, self._waiting))
        outcomes = [] if replay else [each for each in map(self._outcome, due) if each]
        self._release(due, keep_spans=replay and cause == "deadline")
        return outcomes

    def is_needed_later(self) -> bool:
        return any(span.kept is not None for span in self._spans.values())

    def looks_whole(self) -> bool:
        """The Collector puts each library's spans in a record, so the request's often is first."""
        if oldest := self._spans.get(next(iter(self._waiting), "")):
            return self._is_over(oldest, since=0)
        return self._last_entry >= 0

    def can_close_early(self, quiet: bool) -> bool:
        oldest = self._spans.get(next(iter(self._waiting), ""))
        if not (oldest and self._request_of(oldest, 0)):
            return False
        return quiet or (len(self._spans) <= SMALL_TRACE and prove(self._spans) is not None)

    def forget(self, position: int) -> None:
        for span_id in list(takewhile(lambda i: self._closed[i] <= position, self._closed)):
            del self._closed[span_id]
        for span in list(takewhile(lambda span: span.position <= position, self._spans.values())):
            del self._spans[span.span_id]
            self._reported.discard(span.span_id)
            self._bytes -= self._sizes.pop(span.span_id, 0)

    def size(self) -> int:
        """Also reduces each new span to what is needed of it."""
        latest = [self._spans[each] for each in islice(reversed(self._waiting), 3)]
        for span in sorted(self._unmeasured, key=lambda span: not span.retrieval):
            if span.retrieval and inside_a_retriever(span, self._spans):
                span.unread = None  # it is part of the other one
            elif read(span).role in CHAINS:
                drop_echo(span, latest)
            self._sizes[span.span_id] = size = span.size()
            self._bytes += size
        self._unmeasured = []
        return TRACE_BYTES + self._bytes + CLOSED_BYTES * len(self._closed)

    def _outcome(self, span_id: str) -> Event | Refusal | None:
        """None if the retrieval is part of another one's event."""
        span, source = self._spans[span_id], self._waiting[span_id]
        if self.lost:  # what is left cannot be trusted even to say which retrievals are one
            is_part = inside_a_retriever(span, self._spans)
            is_part = is_part or (span.role == "reranker" and bool(self._reported))
            self._reported.add(span_id)
            return None if is_part else skipped(read(span), source, "trace_memory")
        usable = self._still_holds(span_id)
        found = (self._found if usable else self._resolve()).get(span_id)
        if self._stale and not usable:
            return skipped(read(span), source, "trace_too_large")
        if not found or not self._reported.isdisjoint(ids := [m.span_id for m in found.members]):
            return None
        self._reported.update(ids)
        if self._is_late(span):
            return skipped(found.members[0], source, "late_span")
        return event_of(found, source)

    def _prove_it_all(self, spans: list[Span]) -> bool:
        """Whether the spans of one record leave no doubt. A replay may lack the earlier ones."""
        if len(spans) == 1:
            return not spans[0].parent_id and spans[0].retrieval is not None
        if len(spans) < len(self._spans):
            return prove({span.span_id: span for span in spans}) is not None
        if found := prove(self._spans):
            self._found, self._stale = {found.members[0].span_id: found}, False
        return found is not None

    def _still_holds(self, span_id: str) -> bool:
        """In a large trace, what was found once its request was over is not looked for again."""
        over = self._ended.get(span_id, self._resolved_at + 1) <= self._resolved_at
        return len(self._spans) > SMALL_TRACE and over and span_id in self._found

    def _resolve(self) -> dict[str, Found]:
        """By the member that arrived last, which is the one that waits longest."""
        if self._stale and (len(self._spans) <= SMALL_TRACE or self._credit > 0):
            self._credit, self._stale = self._credit - len(self._spans), False
            self._resolved_at = next(reversed(self._spans.values())).position
            proven = prove(self._spans)
            self._found = {
                max(each.members, key=lambda span: (span.position, span.end)).span_id: each
                for each in ([proven] if proven else evidence.resolve(self._spans))
            }
        return self._found

    def _release(self, span_ids: list[str], keep_spans: bool = False) -> None:
        for span_id in span_ids:
            del self._waiting[span_id]
            self._ended.pop(span_id, None)
        if span_ids and not self._waiting and not keep_spans:
            self._closed |= {span.span_id: span.position for span in self._spans.values()}
            self._spans, self._sizes, self._found, self._reported = {}, {}, {}, set()
            self._unmeasured, self._bytes, self._last_call = [], 0, (-1, -1)

    def _is_late(self, span: Span) -> bool:
        """Whether it is part of a request that was closed without it."""
        for _ in range(MAX_DEPTH if self._closed else 0):
            if span.parent_id not in self._spans:
                return span.parent_id in self._closed
            span = self._spans[span.parent_id]
        return False

    def _newly_ended(self) -> list[str]:
        """Looks at no record before the retrieval's own, so that a replay finds the same."""
        unended = (self._spans[each] for each in reversed(self._waiting) if each not in self._ended)
        ended = []
        for span in islice(unended, MAX_ENDING) if self._last_entry >= 0 else ():
            if self._is_over(span, since=span.position):
                ended.append(span.span_id)
        return ended[::-1]

    def _is_over(self, retrieval: Span, since: int) -> bool:
        if not (request := self._request_of(retrieval, since)):
            return False
        position, end = self._last_call
        # Without a model call, the answer may yet come from a stream or another service.
        answered = position >= since and end >= retrieval.end
        return answered or (not request.parent_id and request.role != "other")

    def _request_of(self, span: Span, since: int) -> Span | None:
        """The entry span above it, if that and all between them have arrived since a position."""
        for _ in range(MAX_DEPTH):
            parent = self._spans.get(span.parent_id)
            if parent is None or parent.position < since:
                break
            span = parent
        return span if span.entry else None

    def _scored_by_v1(self, new: list[Span]) -> list[str]:
        """The retrievals that version 0.1 scored on reading these spans."""
        if not (entries := [span for span in new if span.entry]):
            return []
        request = max(entries, key=lambda span: (not span.parent_id, span.end - span.start))
        if not request.parent_id and request.role not in ("other", "step", "tool"):
            return list(self._waiting)
        answers = [
            (span.position, span.end)
            for span in map(read, self._spans.values())
            if span.end <= request.end
            and (span.role == "llm" or (span.role in ("chain", "agent") and span.text))
        ]
        position, end = max(answers, default=(-1, -1))
        return [
            span.span_id
            for span in map(self._spans.__getitem__, self._waiting)
            if span.position <= position and request.start <= span.start and span.end <= end
        ]
