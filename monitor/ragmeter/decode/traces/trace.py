"""Which of a trace's spans count as retrievals, and what the answer to each one was."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ragmeter.decode.traces.span import Retrieval, Span

MAX_DEPTH = 100
MAX_FEEDS = 20
RETRIEVERS = ("retriever", "reranker", "store")


class Found(NamedTuple):
    span: Span
    """The retriever's, where a reranker has changed the order."""
    retrieval: Retrieval
    answer: str | None
    answer_gap: str


class TraceView:
    """The spans of one trace that have arrived."""

    def __init__(self, spans: Mapping[str, Span]) -> None:
        self._spans = spans
        self._last_call: dict[str | None, Span] = {}
        """The last model call below each span, and under None in the whole trace."""
        calls = [span for span in spans.values() if span.role == "llm"]
        # A call that only asks for a tool is no answer.
        for call in sorted(calls, key=lambda c: (bool(c.answer or c.answer_gap), c.end)):
            above = list(self._ancestors(call))
            if not any(span.role == "evaluator" for span in above):
                # The parent's id is known before the parent arrives.
                for span_id in (None, call.parent_id, *(span.parent_id for span in above)):
                    self._last_call[span_id] = call

    def found(self, due: Sequence[Span], waiting: Iterable[Span]) -> Iterator[Found]:
        """The events of the spans that are due. One that goes on `waiting` may replace them."""
        due_ids = {span.span_id for span in due}
        for span, origin, retrieval in _after_reranking(self._outermost([*due, *waiting])):
            if span.span_id in due_ids:
                yield Found(origin, retrieval, *self._answer(span, retrieval))

    def _ancestors(self, span: Span) -> Iterator[Span]:
        for _ in range(MAX_DEPTH):
            parent = self._spans.get(span.parent_id)
            if parent is None:
                return
            yield (span := parent)

    def _outermost(self, spans: Sequence[Span]) -> Iterator[tuple[Span, Retrieval]]:
        """Leaves out what is part of another retrieval, or the same one recorded twice."""
        retrievers_end = -1
        ends: dict[object, int] = {}
        for span in sorted(spans, key=lambda s: (s.start, -s.end, s.role == "store")):
            retrieval = span.retrieval
            above = (ancestor.role for ancestor in self._ancestors(span))
            if not retrieval or any(role in (*RETRIEVERS, "evaluator") for role in above):
                continue
            # Not every instrumentor makes its span the parent of another one's.
            if span.role == "store" and span.end <= retrievers_end:
                continue
            same = (retrieval.query, *retrieval.keys())
            if span.role == "retriever":
                retrievers_end = max(retrievers_end, span.end)
                if retrieval.keys() and span.start < ends.get(same, -1):
                    continue
                ends[same] = span.end
            yield span, retrieval

    def _answer(self, span: Span, retrieval: Retrieval) -> tuple[str | None, str]:
        above = list(self._ancestors(span))
        chains = [ancestor for ancestor in reversed(above) if ancestor.role == "chain"]
        # The outermost chain that called a model afterwards, or else the nearest span that did.
        scopes = [*(c.span_id for c in chains), span.parent_id, *(a.parent_id for a in above), None]
        calls = ((scope, self._last_call.get(scope)) for scope in scopes)
        scope, call = next(((s, c) for s, c in calls if c and c.end >= span.end), (None, None))
        chain = next((c for c in chains if not call or c.span_id == scope), None)
        candidates = [candidate for candidate in (chain, call) if candidate]
        for candidate in candidates:
            if candidate.answer and (candidate is call or not echoes(candidate.answer, retrieval)):
                return candidate.answer, ""
        return None, next((c.answer_gap for c in candidates if c.answer_gap), "no_response")


def echoes(output: str, retrieval: Retrieval) -> bool:
    """A chain that only joins the chunks for a prompt has given no answer."""
    texts = (retrieval.texts or [])[:3]
    return bool(texts) and all(str(text)[:100] in output for text in texts)


def _after_reranking(
    spans: Iterator[tuple[Span, Retrieval]],
) -> Iterator[tuple[Span, Span, Retrieval]]:
    """A reranker replaces the retrievals that fed it. Gives the span, its retriever, and result."""
    standing: dict[str, tuple[Span, Span, Retrieval]] = {}
    chunks: dict[str, frozenset[int]] = {}
    holders = defaultdict[int, list[str]](list)
    for span, retrieval in sorted(spans, key=lambda pair: pair[0].end):
        origin, keys = span, frozenset(retrieval.keys())
        if span.role == "reranker":
            given = retrieval.candidates | keys
            if retrieval.texts is None and retrieval.ids is None:
                if retrieval.gap != "truncated_span":
                    continue  # it failed or recorded nothing, so the retriever's order stands
            elif not given:
                continue  # it was given nothing
            sharing = {holder for key in given for holder in holders[key][-MAX_FEEDS:]}
            feeds = [
                standing.pop(holder)
                for holder in sorted(sharing & standing.keys())
                if chunks[holder] <= given
                or retrieval.query is None
                or standing[holder][2].query in (None, retrieval.query)
            ]
            if feeds:
                _, origin, fed = min(feeds, key=lambda feed: feed[1].start)
                query, labels = retrieval.query or fed.query, {**retrieval.labels, **fed.labels}
                retrieval = replace(retrieval, query=query, pipeline=fed.pipeline, labels=labels)
        standing[span.span_id], chunks[span.span_id] = (span, origin, retrieval), keys
        for key in keys:
            holders[key].append(span.span_id)
    yield from standing.values()
