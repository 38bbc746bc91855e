"""How well a scorer's verdicts agree with labels."""

import math
import statistics
from array import array
from collections import Counter
from collections.abc import Sequence

from ragmeter.model.ranking import average_precision
from ragmeter.model.result import ROUNDING, Score


class Prediction:
    """How well one score follows another, over the events that have both."""

    def __init__(self) -> None:
        self._scores = array("d")
        self._truths = array("d")

    @property
    def events(self) -> int:
        return len(self._scores)

    def add(self, score: float, truth: float) -> None:
        self._scores.append(score)
        self._truths.append(truth)

    def correlation(self) -> float | None:
        """Pearson's; None if either never varies."""
        try:
            return statistics.correlation(self._scores, self._truths)
        except statistics.StatisticsError:
            return None

    def gain(self) -> float | None:
        """How many true scores each one is worth, in an estimate that also uses this score."""
        if (correlation := self.correlation()) is None:
            return None
        unexplained = 1 - correlation**2
        return 1 / unexplained if unexplained > ROUNDING else math.inf


class Agreement:
    def __init__(self) -> None:
        self.confusion = Counter[tuple[bool, bool]]()
        """Chunks by (verdict, label). A soft verdict counts as relevant from one half."""
        self.prediction = Prediction()
        """Of the labels' average precision."""

    def add(self, score: Score, labels: Sequence[bool]) -> None:
        self.confusion.update(zip((v >= 0.5 for v in score.verdicts), labels, strict=True))
        self.prediction.add(score.value, average_precision(labels))

    def kappa(self) -> float | None:
        """Cohen's kappa over chunks; None if both sides always say the same one thing."""
        hits, false_alarms, misses, rejections = self.counts()
        spread = (hits + false_alarms) * (false_alarms + rejections)
        spread += (hits + misses) * (misses + rejections)
        return 2 * (hits * rejections - misses * false_alarms) / spread if spread else None

    def counts(self) -> list[int]:
        """True positives, false positives, false negatives and true negatives."""
        return [self.confusion[said, label] for said in (True, False) for label in (True, False)]
