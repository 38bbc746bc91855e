"""What each of a trace's retrievals gave the model, and what the answer was.

The spans usually show where the data went: the answering call's prompt holds the chunks, and its
output reaches the request's. Where they do not single out one answer or list, there is none.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ragmeter.decode.traces import answers, lists, prompts
from ragmeter.decode.traces.calls import Calls
from ragmeter.decode.traces.content import read, session_of
from ragmeter.decode.traces.lists import Ranking
from ragmeter.decode.traces.span import CHAINS, Chunk, Retrieval, Span
from ragmeter.decode.traces.tree import WHOLE_TRACE, Tree

# Among more questions than this, a call counts for one only if its prompt holds the question.
FEW_QUESTIONS = 10
MAX_CALLS, MAX_READERS, MAX_LEGS = 300, 30, 8


class Found(NamedTuple):
    members: list[Span]
    retrieval: Retrieval
    answer: str | None
    answer_gap: str
    session: object
    certain: bool
    """Both the list and the answer are confirmed, so no span that is yet to come matters."""


class Reader(NamedTuple):
    """A call that may have answered from a list."""

    call: Span
    seen: list[Chunk] | None
    """The chunks in its prompt, or None if the prompt does not tell."""
    proven: bool
    """Its prompt holds some of them."""


def resolve(spans: Mapping[str, Span]) -> list[Found]:
    if not any(span.retrieval for span in spans.values()):
        return []
    evidence = Evidence(Tree(spans))
    return [evidence.found(ranking) for ranking in evidence.rankings]


def drop_echo(chain: Span, retrievals: Sequence[Span]) -> None:
    """A chain that only joins the chunks for a prompt has given no answer."""
    for span in retrievals if chain.text else ():
        chunks = (span.retrieval and span.retrieval.chunks) or []
        starts = [str(chunk.text)[:100] for chunk in chunks[:3]]
        if chain.text and starts and all(start in chain.text for start in starts):
            chain.echo = len(chain.text) if prompts.in_order(chain.text, chunks) else -1
            chain.text = None


class Evidence:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        retrievals = list(lists.retrievals(tree))
        self._calls = Calls(tree, retrievals)
        self._steps = self._steps_after(retrievals)
        kept = [step for step in self._steps if read(step).kept is not None]
        self.rankings = self._merge_legs(lists.follow(tree, retrievals + kept, self._calls))
        self._below = defaultdict[str, list[Ranking]](list)
        for ranking in self.rankings:
            for scope in tree.scopes(ranking.origin):
                self._below[scope].append(ranking)

    def _steps_after(self, retrievals: list[Span]) -> list[Span]:
        """The chains that can have filtered or joined a list."""
        spans = self._tree.spans.values()
        start = min((span.end for span in retrievals), default=0)
        wrappers = {scope for span in retrievals for scope in self._tree.scopes(span)}
        return [
            span
            for span in spans
            if span.role in CHAINS
            and span.span_id not in wrappers
            and span.end >= start
            and not any(
                outer.retrieval and outer.role != "tool" for outer in self._tree.around(span)
            )
        ]

    def _merge_legs(self, rankings: list[Ranking]) -> list[Ranking]:
        """Searches for one question with no answer between them are the legs of one."""
        if len(rankings) < 2:
            return rankings
        rounds = defaultdict[object, list[Ranking]](list)
        for ranking in rankings:
            key: object = ranking
            for scope in self._tree.scopes(ranking.origin):
                span = self._tree.spans.get(scope)
                if self._calls.count(scope) or not span or not span.parent_id:
                    key = scope, *(c.span_id for c in self._calls.after(scope, ranking.end, 1))
                    break
                if span.entry and self._calls.below[scope]:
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
                merged += each if len(each) > MAX_LEGS else [lists.legs_of_one_search(each)]
        return sorted(merged, key=lambda ranking: (ranking.end, ranking.origin.span_id))

    def found(self, ranking: Ranking) -> Found:
        calls, scope, output = self._calls_after(ranking)
        readers = self._readers(ranking, calls, scope)
        if ranking.emptied and calls and not readers:  # the prompts bear the empty list out
            ranking.retrieval, ranking.emptied = replace(ranking.retrieval, chunks=[]), False
            readers = self._readers(ranking, calls, scope)
        reader, gap = self._answering(ranking, readers, calls, scope, output)
        answer = reader.call.text if reader else None
        unexplained = output and not any(_says(call, output) for call in calls)
        if not readers and (unexplained or not calls) and not any(call.failed for call in calls):
            answer, gap = self._output_alone(ranking)
            if call := self._calls.asides.get(answer):  # such as a question back to the user
                output, readers = answer, self._readers(ranking, [call], scope)
                reader = next(iter(readers), None)
        seen = self._seen(reader, readers)
        retrieval = self._final_list(
            ranking, seen, bool(reader), bool(calls and not readers and not answer)
        )
        above = (ranking.origin, *self._tree.ancestors(ranking.origin))
        session = next(filter(None, map(session_of, above)), None)
        confirmed = bool(reader and output and _says(reader.call, output))
        certain = confirmed and reader is not None and self._explains(retrieval, reader)
        return Found(ranking.members, retrieval, answer, gap, session, certain)

    def _calls_after(self, ranking: Ranking) -> tuple[list[Span], str, str | None]:
        """Those up to the nearest scope that names an answer, the widest scope, and that answer."""
        calls: list[Span] = []
        widest = WHOLE_TRACE
        for scope in self._tree.scopes(ranking.origin):
            later = self._calls.after(scope, ranking.end, MAX_CALLS)
            if later := [call for call in later if call.start >= ranking.origin.start]:
                calls, widest = calls + later, scope
            if calls and self._calls.below[scope] > self._calls.below[widest]:
                break  # its output is that of other questions too
            if calls and (output := self._output(scope, ranking)):
                return calls, widest, output
        return calls, widest, None

    def _output(self, scope: str, ranking: Ranking) -> str | None:
        span = self._tree.spans.get(scope)
        if not span or span.role not in CHAINS:
            return None
        drop_echo(read(span), ranking.members)
        return span.text if span.text and not answers.is_verdict(span.text) else None

    def _readers(self, ranking: Ranking, calls: list[Span], scope: str) -> list[Reader]:
        """Leaves out the calls whose prompts show that they did not answer from this list."""
        query, chunks = ranking.retrieval.query, ranking.retrieval.chunks
        crowded = len(self._below[scope]) > FEW_QUESTIONS and self._calls.count(scope) > 1
        crowded = crowded or self._calls.is_batch(scope)
        findable = chunks is not None and any(chunk.text for chunk in ranking.pool)
        readers: list[Reader] = []
        for call in calls:
            if len(readers) > MAX_READERS:
                break
            prompt = call.prompt
            if prompt and crowded and not (query and prompts.holds(prompt, query)):
                continue
            if not prompt or not findable:
                if not (prompt and self._belongs_to_another(ranking, call, [], scope)):
                    readers.append(Reader(call, None, crowded and prompt is not None))
                continue
            seen, whole = prompts.find(prompt, chunks or [], ranking.dropped())
            # Those who write spans by hand often record just the question.
            whole = whole and sum(map(len, prompt.messages)) > len(query or "")
            if seen and self._belongs_to_another(ranking, call, seen, scope):
                continue
            if seen or not whole or chunks == []:
                readers.append(Reader(call, seen if whole else None, bool(seen)))
        proven = [reader for reader in readers if reader.proven]
        return [r for r in readers if r.proven or not r.call.prompt] if proven else readers

    def _belongs_to_another(
        self, ranking: Ranking, call: Span, seen: list[Chunk], scope: str
    ) -> bool:
        """Whether its prompt has another question, whose own list explains the chunks in it."""
        if len(others := self._below[scope]) == 1 or not call.prompt:
            return False
        last = bisect_right(others, call.end, key=lambda other: other.end)
        latest = {
            each.retrieval.query: each for each in others[max(0, last - FEW_QUESTIONS) : last]
        }
        asked = [each for q, each in latest.items() if q and prompts.holds(call.prompt, q)]
        if not asked or ranking in asked:
            return False
        own = ranking.retrieval.query
        if own and own not in latest and prompts.holds(call.prompt, own):
            return False
        keys = {chunk.key for each in asked for chunk in each.pool}
        return all(chunk.key in keys for chunk in seen)

    def _answering(
        self,
        ranking: Ranking,
        readers: list[Reader],
        calls: list[Span],
        scope: str,
        output: str | None,
    ) -> tuple[Reader | None, str]:
        """The one reader that answered, or why there is none."""
        alone = len(self._below[scope]) == 1
        span = self._tree.spans.get(scope)
        agent = span is not None and span.role == "agent"
        agent = agent and not self._calls.is_batch(scope)
        if agent and len(readers) > 1:  # what it says between its searches is no answer
            last_search = self._below[scope][-1].end
            readers = [reader for reader in readers if reader.call.end >= last_search] or readers
        spoke = [reader for reader in readers if not reader.call.failed]
        named = [reader for reader in spoke if output and _says(reader.call, output)]
        named = [reader for reader in named if reader.call.text == output] or named
        if named:
            spoke = named
        elif readers and (readers[-1].call.failed or (span and span.failed)):
            return None, "answer_failed"
        elif spoke and alone and output and not any(_says(call, output) for call in calls):
            return None, spoke[-1].call.text_gap or "ambiguous_answer"
        if len(spoke) > 1 and not named:
            spoke = _without_drafts(spoke, empty=ranking.retrieval.chunks == [])
        if len({reader.call.text for reader in spoke}) != 1:
            return None, "ambiguous_answer" if spoke else "no_response"
        reader = spoke[-1 if alone else 0]
        # A title's prompt holds one chunk if the answer, which is missing here, quoted it.
        if not named and len(reader.seen or ()) == 1 < len(ranking.retrieval.chunks or ()):
            return None, "ambiguous_answer"
        sole = bool(named) and self._calls.below[scope] == 1
        if not (reader.proven or alone or agent or sole):
            return None, "ambiguous_answer"
        return reader, reader.call.text_gap or "no_response"

    def _output_alone(self, ranking: Ranking) -> tuple[str | None, str]:
        """Where no span shows the answering call: the output of the question's outermost chain."""
        outermost = None
        for scope in self._tree.scopes(ranking.origin):
            if (span := self._tree.spans.get(scope)) is None:
                if scope and not (outermost and outermost.entry):
                    return None, "no_response"  # the missing span may be that chain
                break
            if len(self._below[scope]) > 1 and (
                span.role != "agent" or self._calls.is_batch(scope)
            ):
                break
            if span.failed:
                return None, "answer_failed"
            if span.role in ("chain", "agent") or (span.entry and not outermost):
                outermost = span
            if span.entry and outermost and outermost.role != "other":
                break
        if not outermost:
            return None, "no_response"
        return self._output(outermost.span_id, ranking), outermost.text_gap or "no_response"

    def _seen(self, reader: Reader | None, readers: list[Reader]) -> list[list[Chunk]]:
        """The different lists that the answering model may have seen."""
        if reader:
            if reader.seen is None:
                return []
            # A long list is read in several calls, each of which is given the answer so far.
            seen, last = reader.seen, reader
            for earlier in reversed(readers[: readers.index(reader)]):
                if _feeds(earlier, last) and _adds(earlier.seen, seen):
                    before = earlier.seen or []
                    seen, last = before + [c for c in seen if c not in before], earlier
            return [seen]
        lists_seen = (reader.seen for reader in readers if reader.seen is not None)
        return list({tuple(chunk.key for chunk in seen): seen for seen in lists_seen}.values())

    def _final_list(
        self, ranking: Ranking, seen: list[list[Chunk]], answered: bool, unread: bool
    ) -> Retrieval:
        retrieval, gap = ranking.retrieval, None
        if len(seen) == 1 and (answered or len(seen[0]) != 1 or len(retrieval.chunks or ()) == 1):
            return replace(retrieval, chunks=seen[0])
        if seen or ranking.unfused or ranking.emptied:
            gap = "ambiguous_retrieval"
        elif unread and retrieval.chunks:
            gap = "not_in_prompt"
        elif retrieval.chunks is not None and self._lacks_a_parent(ranking.origin):
            gap = "incomplete_trace"
        return replace(retrieval, chunks=None, gap=gap) if gap else retrieval

    def _lacks_a_parent(self, span: Span) -> bool:
        """A span is missing between it and the request, which may be an outer retriever."""
        missing = self._tree.missing_parent(span)
        return bool(missing and not self._calls.count(missing) and self._calls.below[WHOLE_TRACE])

    def _explains(self, retrieval: Retrieval, reader: Reader) -> bool:
        """Whether the model was sent these chunks, with no room beside them for another."""
        lengths = [len(str(chunk.text)) for chunk in retrieval.chunks or ()]
        if reader.seen and reader.call.prompt:
            sent = [sum(map(len, reader.call.prompt.messages)) - len(retrieval.query or "")]
        elif len(self.rankings) == len(self.rankings[0].members) == 1:
            for step in self._steps:
                drop_echo(step, self.rankings[0].members)
            sent = [step.echo for step in self._steps if step.echo > 0]
        else:
            sent = []
        room = max(min(lengths, default=0) / 2, 3 * len(lengths))
        return bool(lengths) and any(0 <= length - sum(lengths) <= room for length in sent)


def _says(call: Span, output: str) -> bool:
    return call.text is not None and prompts.same_start(call.text, output)


def _feeds(earlier: Reader, later: Reader) -> bool:
    text, prompt = earlier.call.text, later.call.prompt
    return bool(text and prompt and prompts.holds(prompt, text.strip()))


def _adds(chunks: list[Chunk] | None, others: list[Chunk] | None) -> bool:
    return any(chunk not in (others or ()) for chunk in chunks or ())


def _without_drafts(readers: list[Reader], empty: bool) -> list[Reader]:
    """Leaves out a reader whose output went on to a call with further chunks."""
    if empty:  # no chunks mark the answer, but it is the call that the others were given
        return [r for n, r in enumerate(readers) if not any(_feeds(e, r) for e in readers[:n])]
    return [
        reader
        for n, reader in enumerate(readers)
        if not any(_feeds(reader, r) and _adds(r.seen, reader.seen) for r in readers[n + 1 :])
    ]
