"""What is counted for one pipeline, and for each of its metrics."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import get_args

from ragmeter.model.metric import Metric
from ragmeter.model.observation import Outcome
from ragmeter.model.ranking import relevant_share
from ragmeter.model.result import Score
from ragmeter.settings import Settings
from ragmeter_exporters.prometheus.families import Histogram, Scrape
from ragmeter_exporters.prometheus.sums import JudgedSums, ScoreSums

EDGES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
RANKS = 10
MEASURES = ("score", "relevant_share")

MethodOf = Callable[[Metric, str], str]
"""The `method` label of a metric in a pipeline."""


class MetricSeries:
    def __init__(self, settings: Settings, metric: Metric, pipeline: str, method: str) -> None:
        self.histogram = Histogram(EDGES)
        self._labels = {"metric": metric.name, "pipeline": pipeline}
        self._metric = metric
        self._method = method
        thresholds = settings.scoring.thresholds_of(metric, pipeline)
        self._thresholds = thresholds.model_dump(exclude_none=True)
        self._marks = [0.0, 0.0]
        self._by_length = [0.0] * (RANKS + 1)
        self._relevant = [0.0] * RANKS
        self._sums = (ScoreSums(), ScoreSums())
        self._judged_sums = (JudgedSums(), JudgedSums())

    def add_scored(self, score: Score) -> None:
        self._add(score, 1)
        self._sums[0].add(score.value)
        self._sums[1].add(relevant_share(score.verdicts))

    def add_eligible(self, overlap: Score | None, empty: bool) -> None:
        for sums, f in zip(self._judged_sums, _measures(overlap), strict=True):
            sums.add_eligible(f, empty)

    def add_judged(self, score: Score, overlap: Score | None, weight: float) -> None:
        self._add(score, weight)
        for sums, y, f in zip(self._judged_sums, _measures(score), _measures(overlap), strict=True):
            sums.add_judged(y, f, weight)

    def _add(self, score: Score, weight: float) -> None:
        self.histogram.observe(score.value)
        if score.passed is not None:
            self._marks[score.passed] += weight
        verdicts = score.verdicts[:RANKS]
        self._by_length[len(verdicts)] += weight
        for rank, verdict in enumerate(verdicts):
            if verdict:
                self._relevant[rank] += weight * verdict

    def report(self, scrape: Scrape) -> None:
        labels = self._labels
        scrape.add_histogram("score", self.histogram, **labels)
        scrape.add_each("score_threshold", self._thresholds, "kind", **labels)
        if "pass_mark" in self._thresholds:
            failed, passed = self._marks
            scrape.add_each("marks", {"passed": passed, "failed": failed}, "mark", **labels)
        judged = self._metric.sampled_by
        name = "judged_sums" if judged else "score_sums"
        all_sums: Sequence[ScoreSums | JudgedSums] = self._judged_sums if judged else self._sums
        ranked = self._metric.ranked
        for measure, sums in zip(MEASURES if ranked else MEASURES[:1], all_sums, strict=False):
            terms = {term.name: getattr(sums, term.name) for term in fields(sums)}
            scrape.add_each(name, terms, "term", **labels, measure=measure, method=self._method)
        for rank in range(1, RANKS + 1 if ranked else 0):
            if chunks := sum(self._by_length[rank:]):
                scrape.add("rank_chunks", chunks, **labels, rank=str(rank))
                scrape.add("rank_relevant", self._relevant[rank - 1], **labels, rank=str(rank))


def _measures(score: Score | None) -> tuple[float, float]:
    return (score.value, relevant_share(score.verdicts)) if score else (0.0, 0.0)


class PipelineSeries(dict[str, MetricSeries]):
    """A metric's series appear with its first score."""

    def __init__(
        self,
        settings: Settings,
        metrics: Mapping[str, Metric],
        method_of: MethodOf,
        sampled: Sequence[str],
        name: str,
    ) -> None:
        self._settings = settings
        self._metrics = metrics
        self._method_of = method_of
        self.name = name
        self.events = {"scored": 0, "unscorable": 0}
        self.skips = Counter[tuple[str, str]]()
        self.empty = self.late = self.golden = 0
        self.sampled = {scorer: dict.fromkeys(get_args(Outcome), 0) for scorer in sampled}

    def __missing__(self, name: str) -> MetricSeries:
        metric = self._metrics[name]
        method = self._method_of(metric, self.name)
        return self.setdefault(name, MetricSeries(self._settings, metric, self.name, method))

    def report(self, scrape: Scrape) -> None:
        scrape.add_each("events", self.events, "outcome", pipeline=self.name)
        scrape.add("empty_retrievals", self.empty, pipeline=self.name)
        scrape.add("late_events", self.late, pipeline=self.name)
        if self._settings.scoring.golden_set:
            scrape.add("golden_matches", self.golden, pipeline=self.name)
        for scorer, outcomes in self.sampled.items():
            scrape.add_each(f"{scorer}_events", outcomes, "outcome", pipeline=self.name)
        for (metric, reason), count in self.skips.items():
            scrape.add("skips", count, metric=metric, pipeline=self.name, reason=reason)
        for series in self.values():
            series.report(scrape)
