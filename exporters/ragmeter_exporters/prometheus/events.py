"""Counts events and their scores. Everything here runs on the event loop, so needs no lock."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence

from ragmeter.events.event import Event, Refusal
from ragmeter.judge.sampled import Sample
from ragmeter.metrics import OVERLAP
from ragmeter.scoring.result import Result
from ragmeter.settings import Settings
from ragmeter_exporters.prometheus.by_label import OTHER, LabelSeries
from ragmeter_exporters.prometheus.families import Histogram, Scrape
from ragmeter_exporters.prometheus.scores import PipelineSeries
from ragmeter_exporters.prometheus.slots import ESTABLISHED, Slots

AGE_EDGES = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3600, 21600)


class EventSeries:
    def __init__(self, settings: Settings) -> None:
        self._max_age = settings.kafka.max_event_age
        self._other = PipelineSeries(settings, OTHER)
        self._pipelines = Slots[str, PipelineSeries](
            settings.prometheus.max_pipelines,
            lambda name: PipelineSeries(settings, name),
            self._evicted,
        )
        cap = settings.prometheus.max_label_values
        self._labels = [LabelSeries(key, cap) for key in dict.fromkeys(settings.prometheus.labels)]
        self._refusals = Counter[str]()
        self._age = Histogram(AGE_EDGES)
        self._overflow = 0

    def add_refusals(self, refusals: Iterable[Refusal]) -> None:
        self._refusals.update(refusal.reason for refusal in refusals)

    def add(
        self, event: Event, result: Result, eligible: Sequence[str], now: float
    ) -> PipelineSeries | None:
        """Counts an event, given the judged metrics that it could get. None means it was late."""
        pipeline = None if event.pipeline == OTHER else self._pipelines.use(event.pipeline, now)
        if pipeline is None:
            pipeline = self._other
            self._overflow += 1
        pipeline.events["scored" if result.scores or eligible else "unscorable"] += 1
        for skip in result.skipped.items():
            pipeline.skips[skip] += 1
        age = max(0.0, now - (event.timestamp or now))
        self._age.observe(age)
        if age > self._max_age:
            pipeline.late += 1
            return None
        pipeline.empty += event.retrieved_nothing
        pipeline.golden += event.golden
        for metric, score in result.scores.items():
            pipeline[metric].add_scored(score)
        for metric in eligible:
            pipeline[metric].add_eligible(result.scores.get(OVERLAP))
        if event.labels:
            self._add_by_label(pipeline, event, result, 1, now)
        return pipeline

    def add_sample(self, sample: Sample) -> None:
        judgement, pipeline = sample.judgement, self._named(sample.pipeline)
        pipeline.sampled[sample.outcome] += 1
        pipeline.skips.update(judgement.judged.skipped.items())
        overlap = judgement.scored.scores.get(OVERLAP)
        for metric, score in judgement.judged.scores.items():
            pipeline[metric].add_judged(score, overlap, sample.weight)
        self._add_by_label(pipeline, judgement.event, judgement.judged, sample.weight, time.time())

    def exemplify(self, result: Result, trace_id: str, span_id: str) -> None:
        pipeline = self._named(result.pipeline)
        for metric, score in result.scores.items():
            if series := pipeline.get(metric):
                ids = {"trace_id": trace_id, "span_id": span_id}
                series.histogram.exemplify(score.value, ids, time.time())

    def report(self, scrape: Scrape) -> None:
        scrape.add("events", self._refusals.total(), pipeline="_unknown", outcome="invalid")
        scrape.add_each("refusals", self._refusals, "reason")
        scrape.add("label_overflow", self._overflow, label="pipeline")
        scrape.add_histogram("event_age_seconds", self._age)
        for pipeline in self._pipelines:
            pipeline.report(scrape)
        if self._overflow:
            self._other.report(scrape)
        for label in self._labels:
            label.report(scrape)

    def _named(self, name: str) -> PipelineSeries:
        pipeline = self._pipelines.peek(name)
        return self._other if pipeline is None else pipeline

    def _add_by_label(
        self, pipeline: PipelineSeries, event: Event, result: Result, weight: float, now: float
    ) -> None:
        for series in self._labels:
            if value := event.label(series.label):
                series.add(pipeline.name, value, result, weight, now)

    def _evicted(self, pipeline: PipelineSeries) -> None:
        for label in self._labels:
            label.forget(pipeline.name)
        # A stray name's few events stay counted. A long history would look like a burst.
        if sum(pipeline.events.values()) < ESTABLISHED:
            for outcome, count in pipeline.events.items():
                self._other.events[outcome] += count
