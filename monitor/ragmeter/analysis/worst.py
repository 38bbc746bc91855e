"""Finds the worst retrievals among any number, in bounded memory."""

import heapq
from collections.abc import Iterable

from ragmeter.analysis.excerpt import Excerpt, excerpt_of, question_key
from ragmeter.metrics import registry
from ragmeter.model.ranking import relevant_share
from ragmeter.model.result import Score, Scored


class Worst:
    """Keeps the `size` worst questions, each with its worst retrieval."""

    def __init__(self, size: int, metric: str | None) -> None:
        self.ranked = self.unscored = 0
        self._size = size
        self._metric = metric
        self._held: dict[int, Excerpt] = {}

    @property
    def excerpts(self) -> list[Excerpt]:
        """The worst first."""
        return heapq.nsmallest(self._size, self._held.values(), self._order)

    def add(self, scored: Iterable[Scored]) -> None:
        for event, result in scored:
            if self._metric:
                usable = self._metric in result.scores
            else:  # finding nothing is bad whether or not a metric says so
                usable = bool(result.scores) or event.retrieved_nothing
            self.ranked += usable
            self.unscored += not usable
            if usable:
                self._hold(hash((event.pipeline, question_key(event))), excerpt_of(event, result))

    def metric_of(self, excerpt: Excerpt) -> str | None:
        """The one asked for, or else the lowest of those that say most about the retrieval."""

        def preference(name: str) -> tuple[bool, bool, float]:
            score, known = excerpt.scores[name], registry.metrics().get(name)
            return score.passed is None, bool(known and known.side == "answer"), score.value

        return self._metric or min(excerpt.scores, key=preference, default=None)

    def _hold(self, question: int, excerpt: Excerpt) -> None:
        self._held[question] = min(self._held.get(question, excerpt), excerpt, key=self._order)
        if len(self._held) > 2 * self._size:
            kept = heapq.nsmallest(self._size, self._held.items(), lambda i: self._order(i[1]))
            self._held = dict(kept)

    def _order(self, excerpt: Excerpt) -> tuple[float, float, float]:
        metric = self.metric_of(excerpt)
        score = excerpt.scores[metric] if metric else Score(0, None, [])
        return score.value, relevant_share(score.verdicts), -(excerpt.timestamp or 0)
