"""The lists of chunks in a trace, after its rerankers, filters and joiners."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ragmeter.decode.traces.calls import Calls
from ragmeter.decode.traces.content import read
from ragmeter.decode.traces.span import CHAINS, RETRIEVING, Chunk, Retrieval, Span
from ragmeter.decode.traces.tree import Tree

# How many earlier lists a reranker or a joiner is compared with.
MAX_FEEDS = 50
MAX_LEGS = 8


@dataclass(slots=True, eq=False)
class Ranking:
    """One search for one question. It becomes an event."""

    members: list[Span]
    """Its retrievers and rerankers. The first gives the event its identity."""
    retrieval: Retrieval
    pool: list[Chunk]
    """Every chunk that a member returned, including those that were dropped later."""
    end: int
    unfused: bool = False
    """It has several legs, and no span says how they were joined."""
    emptied: bool = False
    """A step after it returned an empty list, which may or may not be of documents."""
    replaced: bool = False

    @property
    def origin(self) -> Span:
        return self.members[0]

    def dropped(self) -> list[Chunk]:
        seen = {chunk.key for chunk in self.retrieval.chunks or ()}
        return list({c.key: c for c in self.pool if c.key not in seen}.values())


def retrievals(tree: Tree) -> Iterator[Span]:
    """Leaves out what is part of another retrieval or of an evaluation."""
    spans = [span for span in tree.spans.values() if span.retrieval]
    wrappers = {
        outer.span_id
        for span in spans
        if span.role == "retriever"
        for outer in tree.around(span)
        if outer.role == "tool"
    }
    retrievers_end = -1
    for span in sorted(spans, key=lambda s: (s.start, -s.end, s.role == "store", s.span_id)):
        around = (outer.role for outer in tree.around(span) if outer.span_id not in wrappers)
        if span.span_id in wrappers or any(r in RETRIEVING or r == "evaluator" for r in around):
            continue
        # Not every instrumentor makes its span the parent of another one's.
        if span.role == "store" and span.end <= retrievers_end:
            continue
        if span.role == "retriever":
            retrievers_end = max(retrievers_end, span.end)
        yield read(span)


def rankings_of(tree: Tree, found: list[Span], calls: Calls) -> list[Ranking]:
    """The lists that the retrievals lead to, by their end."""
    filters = [step for step in _steps_after(tree, found) if read(step).kept is not None]
    return _merge_legs(tree, calls, _follow(tree, found + filters, calls))


def _steps_after(tree: Tree, retrievals: list[Span]) -> list[Span]:
    """The chains that can have filtered or joined a list."""
    spans = tree.spans.values()
    start = min((span.end for span in retrievals), default=0)
    wrappers = {scope for span in retrievals for scope in tree.scopes(span)}
    return [
        span
        for span in spans
        if span.role in CHAINS
        and span.span_id not in wrappers
        and span.end >= start
        and not any(outer.retrieval and outer.role != "tool" for outer in tree.around(span))
    ]


def _follow(tree: Tree, spans: Sequence[Span], calls: Calls) -> list[Ranking]:
    """`spans` are the retrievals, and the chains that returned documents."""
    rankings: list[Ranking] = []
    below = defaultdict[str, list[Ranking]](list)
    for span in sorted(spans, key=lambda span: (span.end, span.start, span.span_id)):
        ranking = None
        if span.retrieval:
            ranking = Ranking([span], span.retrieval, span.retrieval.chunks or [], span.end)
        if span.role == "reranker" or not ranking:
            scope = next((scope for scope in tree.scopes(span) if scope in below), "")
            earlier = [
                each
                for each in below.get(scope, [])[-MAX_FEEDS:]
                if not each.replaced and each.origin.start <= span.start
            ]
            if calls.is_batch(scope):  # it is part of a question whose retrieval is missing
                query = span.retrieval and span.retrieval.query
                earlier = [each for each in earlier if query and each.retrieval.query == query]
            unanswered = [each for each in earlier if not calls.between(scope, each.end, span.end)]
            if ranking:
                unranked = [each for each in earlier if each.members[-1].role != "reranker"]
                ranking = _reranked(ranking, unanswered or unranked)
            else:
                ranking = _filtered(span, unanswered)
        if ranking:
            rankings.append(ranking)
            for scope in tree.scopes(ranking.origin):
                below[scope].append(ranking)
    return [ranking for ranking in rankings if not ranking.replaced]


def _merge_legs(tree: Tree, calls: Calls, rankings: list[Ranking]) -> list[Ranking]:
    """Searches for one question with no answer between them are the legs of one."""
    if len(rankings) < 2:
        return rankings
    rounds = defaultdict[object, list[Ranking]](list)
    for ranking in rankings:
        key: object = ranking
        for scope in tree.scopes(ranking.origin):
            span = tree.spans.get(scope)
            if calls.count(scope) or not span or not span.parent_id:
                key = scope, *(c.span_id for c in calls.after(scope, ranking.end, 1))
                break
            if span.entry and calls.below[scope]:
                break
        rounds[ranking if ranking.retrieval.gap == "retrieval_failed" else key].append(ranking)
    merged = []
    for together in rounds.values():
        queries = {ranking.retrieval.query for ranking in together} - {None}
        only = queries.pop() if len(queries) == 1 else None
        legs = defaultdict[object, list[Ranking]](list)
        for ranking in together:
            legs[ranking.retrieval.query or only].append(ranking)
        for each in legs.values():  # very many are one question asked again and again
            merged += each if len(each) > MAX_LEGS else [_legs_of_one_search(each)]
    return sorted(merged, key=lambda ranking: (ranking.end, ranking.origin.span_id))


def _legs_of_one_search(legs: list[Ranking]) -> Ranking:
    """The lists for one question that nothing is known to have joined."""
    if len(legs) == 1:
        return legs[0]
    found = [leg.retrieval for leg in legs if leg.retrieval.chunks != []] or [legs[0].retrieval]
    unknown = [each for each in found if each.chunks is None]
    merged = _merged(legs, (unknown or found)[0], max(leg.end for leg in legs))
    lists = {tuple(chunk.key for chunk in each.chunks or ()) for each in found}
    merged.unfused = not unknown and len(lists) > 1
    return merged


def _reranked(ranking: Ranking, earlier: list[Ranking]) -> Ranking | None:
    retrieval = ranking.retrieval
    given = retrieval.candidates | {chunk.key for chunk in ranking.pool}
    if retrieval.chunks is None and retrieval.gap != "truncated_span":
        return None  # it failed or recorded nothing, so the retriever's order stands
    if retrieval.chunks == [] and not given:
        return None
    feeds = []
    for each in earlier:
        keys, query = {chunk.key for chunk in each.retrieval.chunks or ()}, each.retrieval.query
        same_question = retrieval.query is None or query in (None, retrieval.query)
        if (keys & given and (keys <= given or same_question)) or (same_question and not given):
            feeds.append(each)
    if not feeds:
        return ranking
    merged = _merged(feeds, retrieval, ranking.end)
    merged.members.append(ranking.origin)
    merged.pool += ranking.pool
    return merged


def _filtered(step: Span, earlier: list[Ranking]) -> Ranking | None:
    earlier = [each for each in earlier if each.retrieval.chunks]
    if not earlier or step.kept is None:
        return None
    if not step.kept and not step.filters:
        for each in earlier:
            each.emptied = True
        return None
    known: dict[object, Chunk] = {}
    for chunk in (chunk for each in earlier for chunk in each.pool):
        known[chunk.key] = known[str(chunk.id)] = chunk
    found = [known.get(key) or known.get(chunk_id) for key, chunk_id in step.kept]
    chunks = [chunk for chunk in found if chunk]
    if found and not chunks and not step.filters:
        return None
    keys = {chunk.key for chunk in chunks}
    feeds = [each for each in earlier if any(chunk.key in keys for chunk in each.pool)] or earlier
    retrieval = replace(feeds[0].retrieval, chunks=chunks)
    if len(chunks) < len(found):
        retrieval.chunks, retrieval.gap = None, "incomplete_trace"
    return _merged(feeds, retrieval, step.end)


def _merged(feeds: list[Ranking], retrieval: Retrieval, end: int) -> Ranking:
    feeds = sorted(feeds, key=lambda feed: (feed.origin.start, feed.origin.span_id))
    for feed in feeds:
        feed.replaced = True
    first = feeds[0].retrieval
    query = retrieval.query or next(filter(None, (feed.retrieval.query for feed in feeds)), None)
    labels = {**retrieval.labels, **first.labels}
    retrieval = replace(retrieval, query=query, pipeline=first.pipeline, labels=labels)
    members = [span for feed in feeds for span in feed.members]
    return Ranking(members, retrieval, [chunk for feed in feeds for chunk in feed.pool], end)
