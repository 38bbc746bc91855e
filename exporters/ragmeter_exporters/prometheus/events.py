"""Counts events and their scores. Everything here runs on the event loop, so needs no lock."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from ragmeter.model.event import Refusal
from ragmeter.model.metric import Metric
from ragmeter.model.observation import OTHER, Observation, Sample
from ragmeter.model.result import Result
from ragmeter.model.sink import Sink
from ragmeter.model.slots import ESTABLISHED
from ragmeter.settings import Settings
from ragmeter_exporters.prometheus.by_label import LabelSeries
from ragmeter_exporters.prometheus.families import Histogram, Scrape
from ragmeter_exporters.prometheus.scores import MethodOf, PipelineSeries

AGE_EDGES = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3600, 21600)
# The cheap score that sharpens the estimate of a sampled metric.
PREDICTOR = "overlap_context_utilization"


class EventSeries(Sink):
    """Keeps the counters that `report` writes into a scrape.

    `sampled` names the sampled scorers that are running.
    """

    def __init__(
        self,
        settings: Settings,
        metrics: Mapping[str, Metric],
        method_of: MethodOf,
        sampled: Sequence[str] = (),
    ) -> None:
        self._new_pipeline = partial(PipelineSeries, settings, metrics, method_of, sampled)
        self._pipelines: dict[str, PipelineSeries] = {}
        cap = settings.prometheus.max_label_values
        self._labels = [LabelSeries(key, cap) for key in dict.fromkeys(settings.prometheus.labels)]
        self._refusals = Counter[str]()
        self._age = Histogram(AGE_EDGES)
        self._overflow = 0

    def add(self, observations: Sequence[Observation], refusals: Sequence[Refusal]) -> None:
        self._refusals.update(refusal.reason for refusal in refusals)
        now = time.time()
        for observation in observations:
            self._add(observation, now)

    def add_sample(self, sample: Sample) -> None:
        observation = sample.observation
        pipeline = self._named(observation.pipeline)
        pipeline.sampled[sample.scorer][sample.outcome] += 1
        pipeline.skips.update(sample.result.skipped.items())
        predictor = observation.result.scores.get(PREDICTOR)
        for metric, score in sample.result.scores.items():
            pipeline[metric].add_judged(score, predictor, sample.weight)
        self._add_by_label(observation, sample.result, sample.weight, time.time())

    def forget(self, pipeline: str) -> None:
        for label in self._labels:
            label.forget(pipeline)
        series = self._pipelines.pop(pipeline, None)
        # A stray name's few events stay counted. A long history would look like a burst.
        if series is not None and sum(series.events.values()) < ESTABLISHED:
            for outcome, count in series.events.items():
                self._named(OTHER).events[outcome] += count

    def exemplify(self, observation: Observation, trace_id: str, span_id: str) -> None:
        """Makes the event's span the exemplar of the buckets that its scores are in."""
        pipeline = self._pipelines.get(observation.pipeline)
        for metric, score in observation.result.scores.items():
            if pipeline and (series := pipeline.get(metric)):
                ids = {"trace_id": trace_id, "span_id": span_id}
                series.histogram.exemplify(score.value, ids, time.time())

    def report(self, scrape: Scrape) -> None:
        scrape.add("events", self._refusals.total(), pipeline="_unknown", outcome="invalid")
        scrape.add_each("refusals", self._refusals, "reason")
        scrape.add("label_overflow", self._overflow, label="pipeline")
        scrape.add_histogram("event_age_seconds", self._age)
        for pipeline in self._pipelines.values():
            pipeline.report(scrape)
        for label in self._labels:
            label.report(scrape)

    def _add(self, observation: Observation, now: float) -> None:
        event, result = observation.event, observation.result
        pipeline = self._named(observation.pipeline)
        self._overflow += observation.pipeline == OTHER
        pipeline.events["scored" if result.scores or observation.eligible else "unscorable"] += 1
        for skip in result.skipped.items():
            pipeline.skips[skip] += 1
        self._age.observe(observation.age)
        if observation.late:
            pipeline.late += 1
            return
        pipeline.empty += event.retrieved_nothing
        pipeline.golden += event.golden
        for name, score in result.scores.items():
            pipeline[name].add_scored(score)
        for metric in observation.eligible:
            pipeline[metric.name].add_eligible(
                result.scores.get(PREDICTOR), event.retrieved_nothing
            )
        if event.labels:
            self._add_by_label(observation, result, 1, now)

    def _named(self, name: str) -> PipelineSeries:
        if (pipeline := self._pipelines.get(name)) is None:
            pipeline = self._pipelines[name] = self._new_pipeline(name)
        return pipeline

    def _add_by_label(
        self, observation: Observation, result: Result, weight: float, now: float
    ) -> None:
        for series in self._labels:
            if value := observation.event.label(series.label):
                series.add(observation.pipeline, value, result, weight, now)
