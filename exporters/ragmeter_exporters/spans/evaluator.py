"""One evaluator span per event, up to a cap that keeps the judged and the worst."""

import asyncio
import heapq
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import NamedTuple

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter

from ragmeter.model.event import OWN_SCOPE, Refusal
from ragmeter.model.metric import Metric
from ragmeter.model.observation import Call, Observation
from ragmeter.model.sink import Reading, Sink
from ragmeter.settings.outputs import SpanSettings
from ragmeter_exporters.spans import attributes
from ragmeter_exporters.spans.otlp import CountingExporter

OUTCOMES = ("exported", "over_cap", "queue_full", "export_failed")
QUEUE_SIZE = 2_048
CLOSE_SECONDS = 5
# Spans with text are a hundred times as large.
EXPORT_SIZE = {False: 128, True: 8}


class Candidate(NamedTuple):
    interest: float
    arrival: int
    observation: Observation
    time_ns: int


class EvaluatorSpans(Sink):
    """`on_span` gets the trace id and span id of each timely span that is queued for export."""

    def __init__(
        self,
        settings: SpanSettings,
        metrics: Mapping[str, Metric],
        exporter: SpanExporter,
        on_span: Callable[[Observation, str, str], None],
    ) -> None:
        self.outcomes = Counter(dict.fromkeys(OUTCOMES, 0))
        self._settings = settings
        self._metrics = metrics
        self._on_span = on_span
        self._candidates: list[Candidate] = []
        self._arrivals = self._queued = 0
        default_size = max(QUEUE_SIZE, 2 * settings.per_second)
        self._queue_size = int(os.getenv("OTEL_BSP_MAX_QUEUE_SIZE") or default_size)
        ours = {"service.name": "ragmeter", "service.version": version("ragmeter")}
        resource = Resource.create(ours).merge(OTELResourceDetector().detect())
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(
            BatchSpanProcessor(
                CountingExporter(exporter, self.outcomes),
                max_queue_size=self._queue_size,
                max_export_batch_size=min(self._queue_size, EXPORT_SIZE[settings.include_text]),
                schedule_delay_millis=float(os.getenv("OTEL_BSP_SCHEDULE_DELAY") or 1_000),
            )
        )
        self._tracer = self._provider.get_tracer(OWN_SCOPE)

    def add(self, observations: Sequence[Observation], refusals: Sequence[Refusal]) -> None:
        for observation in observations:
            self._offer(observation)

    def add_finished(self, observation: Observation) -> None:
        self._offer(observation)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(1)
            self._flush()

    async def close(self) -> None:
        self._flush()
        # A daemon, so that a dead collector cannot hold up the exit.
        export = threading.Thread(target=self._provider.shutdown, daemon=True)
        export.start()
        await asyncio.to_thread(export.join, CLOSE_SECONDS)

    def readings(self) -> Iterator[Reading]:
        return (Reading("spans", n, {"outcome": outcome}) for outcome, n in self.outcomes.items())

    def _offer(self, observation: Observation) -> None:
        if observation.pending:  # a sampled event's span waits for its verdicts
            return
        scores = observation.result.scores.values()
        if observation.calls or any(score.reasons for score in scores):
            interest = 1.0
        elif scores:
            interest = -sum([score.value for score in scores]) / len(scores) - 2 * observation.late
        else:
            interest = -4.0
        full = len(self._candidates) >= self._settings.per_second
        if full:
            self.outcomes["over_cap"] += 1
            if interest <= self._candidates[0].interest:
                return
        self._arrivals += 1
        new = Candidate(interest, self._arrivals, observation, time.time_ns())
        (heapq.heapreplace if full else heapq.heappush)(self._candidates, new)

    def _flush(self) -> None:
        candidates, self._candidates = self._candidates, []
        for candidate in sorted(candidates, reverse=True):
            # The SDK would drop spans from a full queue without a count.
            pending = self._queued - self.outcomes["exported"] - self.outcomes["export_failed"]
            if pending + (spans := 1 + len(candidate.observation.calls)) > self._queue_size:
                self.outcomes["queue_full"] += spans
            else:
                self._emit(candidate)

    def _emit(self, candidate: Candidate) -> None:
        observation, include_text = candidate.observation, self._settings.include_text
        event, result = observation.event, observation.result
        links = []
        if request := event.trace:
            ids = int(request.trace_id, 16), int(request.span_id, 16)
            links = [trace.Link(trace.SpanContext(*ids, True, trace.TraceFlags(request.flags)))]
        span = self._tracer.start_span(
            "evaluate retrieval",
            # A root: as a child, it would be lost whenever the request was not sampled.
            context=Context(),
            links=links,
            attributes=attributes.of_evaluator(event, result, include_text),
            start_time=min([candidate.time_ns, *(call.start_ns for call in observation.calls)]),
        )
        context = span.get_span_context()
        if not context.trace_flags.sampled:  # by OTEL_TRACES_SAMPLER
            return
        evaluations = [
            *(attributes.of_evaluation(*scored, include_text) for scored in result.scores.items()),
            *(
                attributes.of_failed_evaluation(metric, skip)
                for metric, skip in result.skipped.items()
                if self._metrics[metric].is_failure(skip)
            ),
        ]
        for evaluation in evaluations:
            span.add_event(attributes.EVALUATION_EVENT, evaluation, candidate.time_ns)
        for call in observation.calls:
            self._emit_call(call, span)
        span.end(candidate.time_ns)
        self._queued += 1
        if not observation.late:
            self._on_span(observation, f"{context.trace_id:032x}", f"{context.span_id:016x}")

    def _emit_call(self, call: Call, parent: trace.Span) -> None:
        span = self._tracer.start_span(
            f"chat {call.model}",
            context=trace.set_span_in_context(parent),
            kind=trace.SpanKind.CLIENT,
            attributes=attributes.of_call(call),
            start_time=call.start_ns,
        )
        if call.failure:
            span.set_status(trace.StatusCode.ERROR)
        span.end(call.end_ns)
        self._queued += span.get_span_context().trace_flags.sampled
