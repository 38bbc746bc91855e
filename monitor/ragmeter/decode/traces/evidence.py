"""What each of a trace's retrievals gave the model, and what the answer was.

The spans usually show where the data went: the answering call's prompt holds the chunks, and its
output reaches the request's. Where they do not single out one answer or list, there is none.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import takewhile

from msgspec.structs import replace

from ragmeter.decode.traces import answers, lists, prompts
from ragmeter.decode.traces.calls import Calls
from ragmeter.decode.traces.content import drop_echo, read, session_above
from ragmeter.decode.traces.lists import Ranking
from ragmeter.decode.traces.readers import (
    FEW_QUESTIONS,
    Reader,
    all_asked,
    lists_seen,
    readers_of,
    without_drafts,
)
from ragmeter.decode.traces.span import CHAINS, Found, Retrieval, Span
from ragmeter.decode.traces.tree import WHOLE_TRACE, Tree

MAX_CALLS = 300


def resolve(spans: Mapping[str, Span]) -> list[Found]:
    evidence = Evidence(Tree(spans))
    return [evidence.found(ranking) for ranking in evidence.rankings]


class Evidence:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._said: dict[tuple[str, str], bool] = {}
        retrievals = list(lists.retrievals(tree))
        self._calls = Calls(tree, retrievals)
        self.rankings = lists.rankings_of(tree, retrievals, self._calls)
        self._below = defaultdict[str, list[Ranking]](list)
        for ranking in self.rankings:
            for scope in tree.scopes(ranking.origin):
                self._below[scope].append(ranking)

    def found(self, ranking: Ranking) -> Found:
        calls, scope, output = self._calls_after(ranking)
        readers = self._readers(ranking, calls, scope)
        if ranking.emptied and calls and not readers:  # the prompts bear the empty list out
            ranking.retrieval, ranking.emptied = replace(ranking.retrieval, chunks=[]), False
            readers = self._readers(ranking, calls, scope)
        reader, gap = self._answering(ranking, readers, calls, scope, output)
        answer = reader.call.text if reader else None
        unexplained = output and not any(self._says(call, output) for call in calls)
        if not readers and (unexplained or not calls) and not any(call.failed for call in calls):
            answer, gap = self._output_alone(ranking)
            if call := self._calls.asides.get(answer):  # such as a question back to the user
                readers = self._readers(ranking, [call], scope)
                reader = next(iter(readers), None)
        unread = bool(calls and not readers and not answer)
        retrieval = self._final_list(ranking, reader, readers, unread)
        session = session_above(ranking.origin, self._tree.ancestors(ranking.origin))
        return Found(ranking.members, retrieval, answer, gap, session)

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
        # "yes" is a grader's verdict, unless it is all that any model said.
        verdict = span.text and answers.is_verdict(span.text) and self._calls.total != 1
        return None if verdict else span.text

    def _readers(self, ranking: Ranking, calls: list[Span], scope: str) -> list[Reader]:
        rivals = self._below[scope]
        crowded = len(rivals) > FEW_QUESTIONS and self._calls.count(scope) > 1
        # If its own chain gave an answer, a call outside that chain may be another question's.
        inner = takewhile(scope.__ne__, self._tree.scopes(ranking.origin)) if calls else ()
        crowded = crowded or any(self._output(each, ranking) for each in inner)
        return readers_of(ranking, calls, rivals, crowded or self._calls.is_batch(scope))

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
        named = [reader for reader in spoke if output and self._says(reader.call, output)]
        named = [reader for reader in named if reader.call.text == output] or named
        if named:
            spoke = named
        elif readers and (readers[-1].call.failed or (span and span.failed)):
            return None, "answer_failed"
        elif spoke and alone and output and not any(self._says(call, output) for call in calls):
            return None, spoke[-1].call.text_gap or "ambiguous_answer"
        if len(spoke) > 1 and not named:
            spoke = without_drafts(spoke, empty=ranking.retrieval.chunks == [])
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
            if outermost and self._calls.count(scope) and self._output(outermost.span_id, ranking):
                break  # the calls here are those of other questions
            if span.failed:
                return None, "answer_failed"
            if span.role in ("chain", "agent") or (span.entry and not outermost):
                outermost = span
            if span.entry and outermost and outermost.role != "other":
                break
        if not outermost:
            return None, "no_response"
        return self._output(outermost.span_id, ranking), outermost.text_gap or "no_response"

    def _final_list(
        self, ranking: Ranking, reader: Reader | None, readers: list[Reader], unread: bool
    ) -> Retrieval:
        retrieval, gap, seen = ranking.retrieval, None, lists_seen(reader, readers)
        # A call that is not known to be the answer may be a title's, or another question's.
        if len(seen) == 1 and (
            reader
            or seen[0] == retrieval.chunks
            or (len(seen[0]) != 1 and all_asked(readers, retrieval.query))
        ):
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

    def _says(self, call: Span, output: str) -> bool:
        if (key := (call.span_id, output)) not in self._said:
            self._said[key] = call.text is not None and prompts.same_start(call.text, output)
        return self._said[key]
