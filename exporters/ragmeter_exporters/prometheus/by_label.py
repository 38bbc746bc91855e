"""Scores by the values of one event label."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field

from ragmeter.model.observation import OTHER
from ragmeter.model.result import Result
from ragmeter.model.slots import Slots
from ragmeter_exporters.prometheus.families import Scrape
from ragmeter_exporters.prometheus.sums import ScoreSums

MAX_VALUE_LENGTH = 200


@dataclass
class Segment:
    """The events of one pipeline that have one value."""

    pipeline: str
    value: str
    means: defaultdict[str, ScoreSums] = field(default_factory=lambda: defaultdict(ScoreSums))
    """By metric, weighted to describe all events."""
    distinct: defaultdict[tuple[str, str], ScoreSums] = field(
        default_factory=lambda: defaultdict(ScoreSums)
    )
    """By metric and method, for the rules."""

    def add_means(self, result: Result, weight: float) -> None:
        for metric, score in result.scores.items():
            self.means[metric].add(score.value, weight)


class LabelSeries:
    def __init__(self, label: str, cap: int) -> None:
        self.label = label
        self._values = Slots[tuple[str, str], Segment](cap, lambda key: Segment(*key))
        self._others: dict[str, Segment] = {}
        self._overflow = 0

    def use(self, pipeline: str, value: str, now: float) -> Segment:
        """The segment of an event that has just come."""
        key = (pipeline, value[:MAX_VALUE_LENGTH])
        segment = None if value == OTHER else self._values.use(key, now)
        if segment is None:
            self._overflow += 1
            segment = self._others.setdefault(pipeline, Segment(pipeline, OTHER))
        return segment

    def forget(self, pipeline: str) -> None:
        self._others.pop(pipeline, None)

    def report(self, scrape: Scrape) -> None:
        scrape.add("label_overflow", self._overflow, label=self.label)
        for segment in (*self._values, *self._others.values()):
            labels = {"pipeline": segment.pipeline, "label": self.label}
            for metric, sums in segment.means.items():
                own = {**labels, self.label: segment.value, "metric": metric}
                scrape.add("label_scores", sums.n, **own)
                scrape.add("label_score_sum", sums.y, **own)
            for (metric, method), sums in segment.distinct.items():
                own = {**labels, "value": segment.value, "metric": metric, "method": method}
                scrape.add_each("segment_sums", asdict(sums), "term", **own)
