"""Which model calls read a list of chunks, going by their prompts."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ragmeter.decode.traces import prompts
from ragmeter.decode.traces.lists import Ranking
from ragmeter.decode.traces.span import Chunk, Prompt, Span

# Among more questions than this, a call counts for one only if its prompt holds the question.
FEW_QUESTIONS = 10
MAX_READERS = 30


class Reader(NamedTuple):
    """A call that may have answered from a list."""

    call: Span
    seen: list[Chunk] | None
    """The chunks in its prompt, or None if the prompt does not tell."""
    proven: bool
    """Its prompt shows that it belongs to this list."""


def readers_of(
    ranking: Ranking, calls: Sequence[Span], rivals: Sequence[Ranking], crowded: bool
) -> list[Reader]:
    """Leaves out the calls whose prompts show that they did not answer from this list.

    `rivals` are all the lists in the calls' scope, by their end.
    """
    query, chunks = ranking.retrieval.query, ranking.retrieval.chunks
    findable = chunks is not None and any(chunk.text for chunk in ranking.pool)
    readers: list[Reader] = []
    if crowded:
        calls = [c for c in calls if not c.prompt or (query and prompts.holds(c.prompt, query))]
    # One list may be graded chunk by chunk first. Among many, its own call follows it soon.
    for call in calls[-MAX_READERS:] if len(rivals) == 1 else calls[:MAX_READERS]:
        if not (prompt := call.prompt):
            readers.append(Reader(call, None, proven=False))
            continue
        seen, whole = (
            prompts.find(prompt, chunks or [], ranking.dropped()) if findable else ([], False)
        )
        # Those who write spans by hand often record just the question.
        whole = whole and sum(map(len, prompt.messages)) > len(query or "")
        if (seen or not whole or chunks == []) and not _for_a_rival(
            ranking, prompt, call, seen, rivals
        ):
            readers.append(Reader(call, seen if whole else None, bool(seen) or crowded))
    if any(reader.proven for reader in readers):
        return [reader for reader in readers if reader.proven or not reader.call.prompt]
    return readers


def without_drafts(readers: list[Reader], empty: bool) -> list[Reader]:
    """Leaves out a reader whose output went on to a call with further chunks."""
    if empty:  # no chunks mark the answer, but it is the call that the others were given
        return [r for n, r in enumerate(readers) if not any(_feeds(e, r) for e in readers[:n])]
    return [
        reader
        for n, reader in enumerate(readers)
        if not any(_feeds(reader, r) and _adds(r.seen, reader.seen) for r in readers[n + 1 :])
    ]


def lists_seen(answering: Reader | None, readers: list[Reader]) -> list[list[Chunk]]:
    """The different lists that the answering model may have seen."""
    if not answering:
        known = (reader.seen for reader in readers if reader.seen is not None)
        return list({tuple(chunk.key for chunk in seen): seen for seen in known}.values())
    if answering.seen is None:
        return []
    # A long list is read in several calls, each of which is given the answer so far.
    seen, last = answering.seen, answering
    for earlier in reversed(readers[: readers.index(answering)]):
        if earlier.seen and _feeds(earlier, last) and _adds(earlier.seen, seen):
            seen, last = earlier.seen + [c for c in seen if c not in earlier.seen], earlier
    return [seen]


def all_asked(readers: list[Reader], query: str | None) -> bool:
    """Whether each prompt that holds chunks has the question too."""
    sent = (reader.call.prompt for reader in readers if reader.seen is not None)
    return all(prompt and query and prompts.holds(prompt, query) for prompt in sent)


def _for_a_rival(
    ranking: Ranking, prompt: Prompt, call: Span, seen: list[Chunk], rivals: Sequence[Ranking]
) -> bool:
    """Whether the prompt is another question's, which shares some chunks with this one."""
    if len(rivals) == 1:
        return False
    last = bisect_right(rivals, call.end, key=lambda rival: rival.end)
    latest = {each.retrieval.query: each for each in rivals[max(0, last - FEW_QUESTIONS) : last]}
    asked = [each for query, each in latest.items() if query and prompts.holds(prompt, query)]
    own = ranking.retrieval.query
    if ranking in asked or (own and own not in latest and prompts.holds(prompt, own)):
        return False
    if not asked:  # that question's own retrieval may be missing
        return bool(own and seen) and _adds(ranking.retrieval.chunks, seen)
    keys = {chunk.key for each in asked for chunk in each.pool}
    return all(chunk.key in keys for chunk in seen)


def _feeds(earlier: Reader, later: Reader) -> bool:
    text, prompt = earlier.call.text, later.call.prompt
    return bool(text and prompt and prompts.holds(prompt, text.strip()))


def _adds(chunks: list[Chunk] | None, others: list[Chunk] | None) -> bool:
    known = {chunk.key for chunk in others or ()}
    return any(chunk.key not in known for chunk in chunks or ())
