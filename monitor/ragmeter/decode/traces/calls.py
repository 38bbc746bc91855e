"""The model calls of a trace, each with the question or questions that it may belong to."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ragmeter.decode.traces.content import read
from ragmeter.decode.traces.span import Span
from ragmeter.decode.traces.tree import Tree

ASIDE_NAME = re.compile(r"grade|title|follow.?up|suggest|rewrit|condense|guardrail", re.IGNORECASE)
PART_OF_SOMETHING_ELSE = ("retriever", "reranker", "evaluator")


class Calls:
    """Those that may be an answer. A call belongs to the nearest scope that retrieved before it."""

    def __init__(self, tree: Tree, retrievals: Sequence[Span]) -> None:
        self._owned = defaultdict[str, list[Span]](list)
        self.below = Counter[str]()
        """How many there are anywhere under each scope."""
        self.asides: dict[str | None, Span] = {}
        """The other calls that said something, by their text."""
        self._repeating = set[str]()
        first_end: dict[str, int] = {}
        for span in sorted(retrievals, key=lambda span: -span.end):
            first_end.update(dict.fromkeys(tree.scopes(span), span.end))
        retrieving = (tree.spans[scope] for scope in first_end if scope in tree.spans)
        namesakes = Counter((span.parent_id, span.name) for span in retrieving if span.name)
        calls = sorted(_innermost(tree), key=lambda call: (call.end, call.span_id))
        self.total = len(calls)
        for call in calls:
            scopes = tree.scopes(call)
            for depth, scope in enumerate(scopes):
                if first_end.get(scope, call.end + 1) <= call.end:
                    steps = [tree.spans[each] for each in scopes[:depth] if each in tree.spans]
                    if steps and namesakes[scope, steps[-1].name] > 1:
                        # It may be one more question like the others, whose retrieval is missing.
                        self._repeating.add(scope)
                    names = " ".join(step.name for step in (call, *steps))
                    if not read(call).aside and not ASIDE_NAME.search(names):
                        self._owned[scope].append(call)
                        self.below.update(scopes)
                    elif call.text:
                        self.asides[call.text] = call
                    break

    def count(self, scope: str) -> int:
        return len(self._owned.get(scope, ()))

    def is_batch(self, scope: str) -> bool:
        """Whether the questions under it have a scope each."""
        return self.below[scope] > self.count(scope) or scope in self._repeating

    def after(self, scope: str, time: int, limit: int) -> list[Span]:
        calls = self._owned.get(scope, [])
        first = bisect_left(calls, time, key=lambda call: call.end)
        return calls[first : first + limit]

    def between(self, scope: str, start: int, end: int) -> bool:
        return any(call.end < end for call in self.after(scope, start, 1))


def _innermost(tree: Tree) -> Iterator[Span]:
    """One call may have several spans, one inside the other. The innermost with text counts."""
    calls = [span for span in tree.spans.values() if span.role == "llm"]
    left_out = set()
    for call in calls:
        for outer in tree.around(call):
            if outer.role in PART_OF_SOMETHING_ELSE:
                left_out.add(call.span_id)
            elif outer.role == "llm":
                says_more = read(call).text or call.failed or call.aside
                left_out.add(outer.span_id if says_more else call.span_id)
    return (call for call in calls if call.span_id not in left_out)
