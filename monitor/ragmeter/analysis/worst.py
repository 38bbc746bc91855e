"""Finds the worst retrievals among any number, in bounded memory."""

import heapq
from collections.abc import Iterable

from cachetools import LRUCache

from ragmeter.analysis.excerpt import Excerpt, excerpt_of, question_key
from ragmeter.analysis.traffic import follows_answers
from ragmeter.metrics import registry
from ragmeter.metrics.feedback import USER_FEEDBACK
from ragmeter.model.ranking import relevant_share
from ragmeter.model.result import Result, Score, Scored

# An event waits for its feedback, or feedback for its event, while these have room.
RECENT_BYTES, WAITING_FEEDBACK = 64 * 2**20, 50_000


class Worst:
    """Keeps the `size` worst questions, each with its worst retrieval."""

    def __init__(self, size: int, metric: str | None) -> None:
        self.events = self.ranked = 0
        self._size = size
        self._metric = metric
        self._held: dict[int, Excerpt] = {}
        self._recent = LRUCache[str, tuple[int, Excerpt]](RECENT_BYTES, lambda each: each[1].size())
        self._feedback = LRUCache[str, Result](WAITING_FEEDBACK)

    @property
    def excerpts(self) -> list[Excerpt]:
        """The worst first."""
        return heapq.nsmallest(self._size, self._held.values(), self._order)

    def add(self, scored: Iterable[Scored]) -> None:
        """Feedback that was sent apart goes to its event, whichever of the two comes first."""
        for event, result in scored:
            name = str(event.event_id)
            if not event.feedback_only:
                question, excerpt = (
                    hash((event.pipeline, question_key(event))),
                    excerpt_of(event, result),
                )
                self._recent[name] = question, excerpt
                self.events += 1
                if feedback := self._feedback.pop(name, None):
                    excerpt.add_scores(feedback)
            elif name in self._recent:
                question, excerpt = self._recent[name]
                self.ranked -= self._usable(excerpt)
                excerpt.add_scores(result)
            else:
                self._feedback[name] = result
                continue
            if self._usable(excerpt):
                self.ranked += 1
                self._hold(question, excerpt)

    def metric_of(self, excerpt: Excerpt) -> str | None:
        """The one asked for, a user's dislike, or else the lowest of those that say most."""

        def preference(name: str) -> tuple[bool, bool, float]:
            score, known = excerpt.scores[name], registry.metrics().get(name)
            return score.passed is None, bool(known and follows_answers(known)), score.value

        if excerpt.disliked and not self._metric:
            return USER_FEEDBACK.name
        return self._metric or min(excerpt.scores, key=preference, default=None)

    def _usable(self, excerpt: Excerpt) -> bool:
        if self._metric:
            return self._metric in excerpt.scores
        # Finding nothing is bad whether or not a metric says so.
        return bool(excerpt.scores) or not excerpt.chunks

    def _hold(self, question: int, excerpt: Excerpt) -> None:
        self._held[question] = min(self._held.get(question, excerpt), excerpt, key=self._order)
        if len(self._held) > 2 * self._size:
            kept = heapq.nsmallest(self._size, self._held.items(), lambda i: self._order(i[1]))
            self._held = dict(kept)

    def _order(self, excerpt: Excerpt) -> tuple[float, float, float]:
        metric = self.metric_of(excerpt)
        score = excerpt.scores[metric] if metric else Score(0, None, [])
        return score.value, relevant_share(score.verdicts), -(excerpt.timestamp or 0)
