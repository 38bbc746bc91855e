"""What is counted for one pipeline, and for each of its metrics."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import get_args

from ragmeter.model.metric import Metric
from ragmeter.model.observation import Outcome
from ragmeter.model.result import Score
from ragmeter.settings import Settings
from ragmeter_exporters.prometheus.families import Histogram, Scrape
from ragmeter_exporters.prometheus.metric_sums import CheapSums, SampledSums
from ragmeter_exporters.prometheus.repeats import PipelineRepeats
from ragmeter_exporters.prometheus.shapes import ShapeSeries

EDGES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
RANKS = 10

MethodOf = Callable[[Metric, str], str]
"""The `method` label of a metric in a pipeline."""


class MetricSeries:
    def __init__(
        self,
        settings: Settings,
        metrics: Mapping[str, Metric],
        name: str,
        pipeline: str,
        method: str,
    ) -> None:
        self.metric = metric = metrics[name]
        self.method = method
        # Only one of the two is used and reported.
        self.cheap, self.sampled = CheapSums(metric), SampledSums(metric, metrics)
        self.last_chance = 1.0
        self.histogram = Histogram(EDGES)
        self._labels = {"metric": metric.name, "pipeline": pipeline}
        thresholds = settings.scoring.thresholds_of(metric, pipeline)
        self._thresholds = thresholds.model_dump(exclude_none=True)
        self._marks = [0.0, 0.0]
        self._by_length = [0.0] * (RANKS + 1)
        self._relevant = [0.0] * RANKS

    def add(self, score: Score, weight: float) -> None:
        """Counts it in everything but the sums."""
        self.histogram.observe(score.value)
        if score.passed is not None:
            self._marks[score.passed] += weight
        verdicts = score.verdicts[:RANKS]
        self._by_length[len(verdicts)] += weight
        for rank, verdict in enumerate(verdicts):
            if verdict:
                self._relevant[rank] += weight * verdict

    def add_empty(self, times: float) -> None:
        """An empty retrieval scores 0 on a sampled metric, without being in the sample."""
        self.sampled.add_empty(times)
        self._marks[self._thresholds.get("pass_mark") == 0] += 1

    def report(self, scrape: Scrape) -> None:
        labels = self._labels
        scrape.add_histogram("score", self.histogram, **labels)
        scrape.add_each("score_threshold", self._thresholds, "kind", **labels)
        if "pass_mark" in self._thresholds:
            failed, passed = self._marks
            scrape.add_each("marks", {"passed": passed, "failed": failed}, "mark", **labels)
        sums = self.sampled if self.metric.sampled_by else self.cheap
        sums.report(scrape, method=self.method, **labels)
        ranked = self.metric.ranked
        for rank in range(1, RANKS + 1 if ranked else 0):
            if chunks := sum(self._by_length[rank:]):
                scrape.add("rank_chunks", chunks, **labels, rank=str(rank))
                scrape.add("rank_relevant", self._relevant[rank - 1], **labels, rank=str(rank))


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
        self.repeats = PipelineRepeats()
        own = settings.scoring.pipelines.get(name)
        self.shape = ShapeSeries(name, baseline=own.baseline if own else "")
        self.events = {"scored": 0, "unscorable": 0}
        self.skips = Counter[tuple[str, str]]()
        self.empty = self.late = self.golden = 0
        self.sampled = {scorer: dict.fromkeys(get_args(Outcome), 0) for scorer in sampled}

    def __missing__(self, name: str) -> MetricSeries:
        method = self._method_of(self._metrics[name], self.name)
        series = MetricSeries(self._settings, self._metrics, name, self.name, method)
        return self.setdefault(name, series)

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
        self.shape.report(scrape)
        for series in self.values():
            series.report(scrape)
