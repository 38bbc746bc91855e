"""Scores by the values of one event label."""

from collections import defaultdict
from dataclasses import dataclass, field

from ragmeter.model.observation import OTHER
from ragmeter.model.result import Result
from ragmeter.model.slots import Slots
from ragmeter_exporters.prometheus.families import Scrape

MAX_VALUE_LENGTH = 200


@dataclass
class Means:
    pipeline: str
    value: str
    by_metric: defaultdict[str, list[float]] = field(
        default_factory=lambda: defaultdict(lambda: [0.0, 0.0])
    )


class LabelSeries:
    def __init__(self, label: str, cap: int) -> None:
        self.label = label
        self._values = Slots[tuple[str, str], Means](cap, lambda key: Means(*key))
        self._others: dict[str, Means] = {}
        self._overflow = 0

    def add(self, pipeline: str, value: str, result: Result, weight: float, now: float) -> None:
        key = (pipeline, value[:MAX_VALUE_LENGTH])
        means = None if value == OTHER else self._values.use(key, now)
        if means is None:
            self._overflow += result.kind == "scored"
            means = self._others.setdefault(pipeline, Means(pipeline, OTHER))
        for metric, score in result.scores.items():
            sums = means.by_metric[metric]
            sums[0] += weight
            sums[1] += weight * score.value

    def forget(self, pipeline: str) -> None:
        self._others.pop(pipeline, None)

    def report(self, scrape: Scrape) -> None:
        scrape.add("label_overflow", self._overflow, label=self.label)
        for means in (*self._values, *self._others.values()):
            labels = {"pipeline": means.pipeline, "label": self.label, self.label: means.value}
            for metric, (count, total) in means.by_metric.items():
                scrape.add("label_scores", count, metric=metric, **labels)
                scrape.add("label_score_sum", total, metric=metric, **labels)
