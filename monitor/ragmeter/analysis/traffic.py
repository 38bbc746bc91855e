"""A pipeline's events before and after, as columns that can be compared."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from ragmeter.analysis.estimate import Estimate, Mask, Numbers, Values, mean
from ragmeter.analysis.sample import Row
from ragmeter.metrics import registry
from ragmeter.metrics.containment import CONTAINMENT
from ragmeter.model.metric import Metric

# With fewer, `session_id` names something like a test run, and is ignored.
MIN_CONVERSATIONS = 10
# So many shared questions show whether the retriever still behaves as it did.
MIN_PAIRS = 20
MOSTLY = 0.9


class Pair(NamedTuple):
    """A question's first retrieval on each side."""

    before: Row
    after: Row


class Change(NamedTuple):
    before: float
    after: float
    overall: Estimate
    paired: Estimate
    """On the questions that both sides have, each counted once."""

    @property
    def z(self) -> float:
        """Of whichever is further from 0."""
        return max(self.overall.z, self.paired.z, key=abs)


Changes = dict[Metric, Change]


class Traffic:
    """Every array has an entry for each of `rows`."""

    def __init__(self, before: Sequence[Row], after: Sequence[Row]) -> None:
        self.rows_before, self.rows_after, self.rows = before, after, [*before, *after]
        self.after: Mask = np.arange(len(self.rows)) >= len(before)
        self.before: Mask = ~self.after
        self.questions = numbered(row.question for row in self.rows)
        self._weights = np.array([row.weight for row in self.rows], float)
        self._scores: dict[str, Values] = {}
        # A cluster is a conversation, with every repeat of the questions that it asked first.
        known = {row.conversation for row in self.rows}
        conversations = len(known) >= MIN_CONVERSATIONS
        firsts: dict[int, int] = {}
        self.clusters = numbered(
            firsts.setdefault(
                row.question, (row.conversation if conversations else 0) or row.question
            )
            for row in self.rows
        )
        self._size = int(self.clusters.max(initial=0)) + 1

    def only(self, kept: Mask) -> "Traffic":
        return Traffic(self.select(kept & self.before), self.select(kept & self.after))

    def select(self, mask: Mask) -> list[Row]:
        return list(compress(self.rows, mask.tolist()))

    def column(self, value: Callable[[Row], float | None]) -> Values:
        return np.array(list(map(value, self.rows)), float)

    def scores(self, metric: Metric) -> Values:
        if metric.name not in self._scores:
            self._scores[metric.name] = self.column(lambda row: row.score(metric.name))
        return self._scores[metric.name]

    def count(self, metric: Metric) -> int:
        """How many events have a score for it."""
        return int(np.count_nonzero(~np.isnan(self.scores(metric))))

    def mean(self, values: Values, among: Mask | Values) -> Estimate:
        return mean(values, among * self._weights, self.clusters, self._size)

    def change(self, values: Values) -> Change:
        before, after = self.mean(values, self.before), self.mean(values, self.after)
        earlier, later = self.repeats(values, self.before), self.repeats(values, self.after)
        shared = (earlier > 0) & (later > 0)
        paired = self.mean(values, (shared & self.after) / np.maximum(later, 1)) - self.mean(
            values, (shared & self.before) / np.maximum(earlier, 1)
        )
        return Change(before.value, after.value, after - before, paired)

    def repeats(self, values: Values, among: Mask) -> Values:
        """How many of these events have a value and ask each event's question."""
        return self._by_question((among & ~np.isnan(values)).astype(float))

    def question_means(self, values: Values, among: Mask) -> Values:
        """For each event, the mean of those among these events that ask its question."""
        totals = self._by_question(np.where(among, np.nan_to_num(values), 0))
        counts = self.repeats(values, among)
        return totals / np.where(counts > 0, counts, np.nan)

    def _by_question(self, values: Values) -> Values:
        return np.bincount(self.questions, values).astype(float)[self.questions]

    @cached_property
    def metrics(self) -> list[Metric]:
        """Those that both sides have, the ones that say most about retrieval first."""
        sides = [{name for row in rows for name in row.excerpt.scores} for rows in self._sides]
        both = [m for m in registry.metrics().values() if all(m.name in side for side in sides)]
        # Exact references come first, until the chunks are cut anew.
        recut = CONTAINMENT in both and self.recut
        return sorted(both, key=lambda m: (trust(m), not m.ranked, (m == CONTAINMENT) != recut))

    @cached_property
    def changes(self) -> Changes:
        """Of each of `metrics`, in that order."""
        return {metric: self.change(self.scores(metric)) for metric in self.metrics}

    @cached_property
    def recut(self) -> bool:
        """Whether hardly any chunk has both the id and the text of an earlier one."""
        before, after = (
            [
                (c.id, key)
                for row in rows
                for c, key in zip(row.excerpt.chunks, row.chunks, strict=False)
            ]
            for rows in self._sides
        )
        earlier = set(before)
        return sum(chunk not in earlier for chunk in after) > MOSTLY * len(after)

    @cached_property
    def common_metrics(self) -> list[Metric]:
        """Those of `metrics` that at least half of each side's events have."""
        return [metric for metric in self.metrics if self.coverage(metric) >= 0.5]

    @cached_property
    def lead(self) -> Metric | None:
        """The metric by which causes are weighed and questions ranked."""
        return next(iter(self.common_metrics or self.metrics), None)

    def coverage(self, metric: Metric) -> float:
        scored = ~np.isnan(self.scores(metric))
        return float(min(scored[self.before].mean(), scored[self.after].mean()))

    @cached_property
    def pairs(self) -> dict[int, Pair]:
        """By question."""
        before, after = ({row.question: row for row in reversed(rows)} for rows in self._sides)
        return {key: Pair(before[key], after[key]) for key in reversed(after) if key in before}

    @cached_property
    def changed_pairs(self) -> list[Pair]:
        return [pair for pair in self.pairs.values() if pair.before.chunks != pair.after.chunks]

    @property
    def retriever_held(self) -> bool:
        """Whether enough questions are on both sides, and nearly all of them keep their chunks."""
        unchanged = len(self.pairs) - len(self.changed_pairs)
        return len(self.pairs) >= MIN_PAIRS and unchanged >= MOSTLY * len(self.pairs)

    @property
    def replayed(self) -> bool:
        """Whether both sides have exactly the same retrievals, however few."""
        before, after = ({(row.question, row.chunks) for row in rows} for rows in self._sides)
        return before == after

    @property
    def _sides(self) -> tuple[Sequence[Row], Sequence[Row]]:
        return self.rows_before, self.rows_after


def trust(metric: Metric) -> int:
    """Lower is better: references, a model that reads the question, its words, and the rest."""
    if metric.side == "question":
        return 1 if metric.sampled_by else 2
    return 0 if metric.side == "reference" else 3


def follows_answers(metric: Metric) -> bool:
    """Whether a new generator or prompt moves it too."""
    return metric.side not in ("reference", "question")


def numbered(keys: Iterable[Hashable]) -> Numbers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
