"""Counts events and their scores. Everything here runs on the event loop, so needs no lock."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from ragmeter.model.event import Refusal
from ragmeter.model.metric import Metric
from ragmeter.model.observation import OTHER, Observation, Sample
from ragmeter.model.sink import Sink
from ragmeter.model.slots import ESTABLISHED
from ragmeter.settings import Settings
from ragmeter_exporters.prometheus.by_label import LabelSeries, Segment
from ragmeter_exporters.prometheus.families import Histogram, Scrape
from ragmeter_exporters.prometheus.repeats import COPY, Copies, Weights
from ragmeter_exporters.prometheus.scores import MethodOf, PipelineSeries

AGE_EDGES = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3600, 21600)
# The events a second whose shape is always measured, shared among the pipelines.
SHAPES_PER_SECOND = 50


@dataclass(slots=True)
class Counted:
    """What is kept of an event until its samples have finished."""

    weights: Weights
    segments: Sequence[Segment]
    sample_weights: dict[str, float] = field(default_factory=dict)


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
        self._copies = Copies()
        self._pending: dict[int, Counted] = {}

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
        counted = self._pending[id(observation)]
        for name, score in sample.result.scores.items():
            pipeline[name].add(score, sample.weight)
            pipeline[name].last_chance = 1 / sample.weight
            counted.sample_weights[name] = sample.weight
        for segment in counted.segments:
            segment.add_means(sample.result, sample.weight)

    def add_finished(self, observation: Observation) -> None:
        self._finish(observation, self._pending.pop(id(observation)))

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
        if result.kind == "feedback":
            self._add_feedback(pipeline, observation)
            return
        pipeline.events["scored" if result.scores or observation.eligible else "unscorable"] += 1
        for skip in result.skipped.items():
            pipeline.skips[skip] += 1
        self._age.observe(observation.age)
        if observation.late:
            pipeline.late += 1
            return
        pipeline.empty += event.retrieved_nothing
        pipeline.golden += event.golden
        weights = COPY if self._copies.is_copy(event) else pipeline.repeats.weigh(event)
        for name, score in result.scores.items():
            series = pipeline[name]
            series.add(score, 1)
            series.cheap.add(score, weights.of(series.metric))
        allowance = max(2, SHAPES_PER_SECOND // len(self._pipelines))
        pipeline.shape.add(event, weights.overall, int(now), allowance)
        if result.declined is not None:
            pipeline.shape.add_answer(result.declined, weights.overall)
        segments = self._segments(observation, now) if event.labels else ()
        if observation.pending:
            self._pending[id(observation)] = Counted(weights, segments)
        elif observation.eligible or segments:
            self._finish(observation, Counted(weights, segments))

    def _add_feedback(self, pipeline: PipelineSeries, observation: Observation) -> None:
        """It is about an event that was counted before, so it adds only its score."""
        pipeline.skips.update(observation.result.skipped.items())
        if not observation.late:
            for name, score in observation.result.scores.items():
                pipeline[name].add(score, 1)
                pipeline[name].cheap.add(score, not self._copies.is_copy(observation.event))

    def _segments(self, observation: Observation, now: float) -> list[Segment]:
        segments = [
            series.use(observation.pipeline, value, now)
            for series in self._labels
            if (value := observation.event.label(series.label))
        ]
        for segment in segments:
            segment.add_means(observation.result, 1)
        return segments

    def _finish(self, observation: Observation, counted: Counted) -> None:
        """Adds what needs all of an event's scores, since one sampled score may predict another."""
        pipeline, scores = self._named(observation.pipeline), observation.result.scores
        for metric in observation.eligible:
            series, times = pipeline[metric.name], counted.weights.of(metric)
            if not observation.event.retrieved_nothing:
                series.sampled.add(scores, counted.sample_weights.get(metric.name), times)
                continue
            series.add_empty(times)
            for segment in counted.segments:
                if metric.name in segment.means:  # or zeros would be all that it has
                    segment.means[metric.name].add(0)
                    # A segment's sums hold the sample unweighted, so this weighs as if sampled.
                    segment.distinct[metric.name, series.method].add(0, times * series.last_chance)
        if counted.segments:
            self._add_to_segments(pipeline, observation, counted)

    def _add_to_segments(
        self, pipeline: PipelineSeries, observation: Observation, counted: Counted
    ) -> None:
        scores = observation.result.scores
        # A new generator for one tenant is no fault of retrieval.
        has_question_side = any(pipeline[name].metric.side == "question" for name in scores)
        for name, score in scores.items():
            series = pipeline[name]
            if not has_question_side or series.metric.side in ("reference", "question"):
                times = counted.weights.of(series.metric)
                for segment in counted.segments:
                    segment.distinct[name, series.method].add(score.value, times)

    def _named(self, name: str) -> PipelineSeries:
        if (pipeline := self._pipelines.get(name)) is None:
            pipeline = self._pipelines[name] = self._new_pipeline(name)
        return pipeline
