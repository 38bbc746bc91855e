"""The monitor: the stream, wired to the judge and the exporters."""

import asyncio
import logging
import platform
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version

from prometheus_client import PROCESS_COLLECTOR

from ragmeter.app import http
from ragmeter.engine import Engine
from ragmeter.events.event import Refusal
from ragmeter.judge.sampled import Sample, SampledJudge
from ragmeter.scoring.result import Result
from ragmeter.scoring.scorer import Scored
from ragmeter.settings import Settings
from ragmeter.stream.consumer import consume
from ragmeter.stream.status import StreamStatus
from ragmeter_exporters.prometheus.events import EventSeries
from ragmeter_exporters.prometheus.families import Scrape
from ragmeter_exporters.prometheus.judge import JudgeSeries
from ragmeter_exporters.spans.evaluator import EvaluatorSpans
from ragmeter_exporters.spans.otlp import otlp_exporter
from ragmeter_exporters.topics import Topics

log = logging.getLogger(__name__)

VERSION = version("ragmeter")
# For each of the judge, its results and the spans, once the stream has stopped.
FLUSH_SECONDS = 5


class Monitor:
    """Build it inside the event loop. `watcher` sees every result."""

    def __init__(self, settings: Settings, watcher: Callable[[Result], None] | None = None) -> None:
        self.status = StreamStatus()
        self.stop = asyncio.Event()
        self.port: int | None = None
        self._settings = settings
        self._watcher = watcher
        self._engine = Engine(settings)
        self._series = EventSeries(settings)
        self._judge_series = JudgeSeries()
        self._topics = Topics(settings.kafka)
        self._spans: EvaluatorSpans | None = None
        if exporter := otlp_exporter():
            self._spans = EvaluatorSpans(settings.spans, exporter, self._series.exemplify)
        self._judge: SampledJudge | None = None
        if model := self._engine.model:
            self._judge = SampledJudge(model, settings.judge, self._engine.scorer, self._on_sample)
            self.status.on_share = self._judge.budget.set_share

    async def run(self) -> None:
        """Returns after SIGTERM, SIGINT or `stop`, once its work is handed on."""
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self.stop.set)
        async with http.serve(self._settings.http, self.status, self._scrape) as self.port:
            log.info("started", extra={"port": self.port, "topic": self._settings.kafka.topic})
            try:
                await self._work()
            finally:
                await self._flush()
        log.info("stopped")

    async def _work(self) -> None:
        jobs = [self._publish_verdicts(), self._emit_spans()]
        if self._judge:
            jobs.append(self._judge.run())
        if self._engine.golden_file:
            jobs.append(self._engine.golden_file.watch())
        async with asyncio.TaskGroup() as tasks:
            background = [tasks.create_task(job) for job in jobs]
            scorer = self._engine.scorer
            await consume(self._settings, scorer, self._on_batch, self.status, self.stop)
            if self._judge:
                await self._judge.drain(FLUSH_SECONDS)
            for task in background:
                task.cancel()

    async def _on_batch(self, scored: list[Scored], refusals: list[Refusal]) -> None:
        # First, so that a batch that has to be read again is not counted twice.
        await self._topics.publish((result for _, result in scored), refusals)
        self._series.add_refusals(refusals)
        for refusal in refusals:
            facts = {"position": str(refusal.source), "reason": refusal.reason}
            log.warning("refused a record", extra={**facts, "cause": refusal.message})
        judge, spans, now = self._judge, self._spans, time.time()
        for event, result in scored:
            eligible = judge.eligible_metrics(event) if judge else []
            pipeline = self._series.add(event, result, eligible, now)
            sampled = False
            if judge and eligible and pipeline is not None:
                pipeline.sample_chance, sampled = judge.offer(event, result, pipeline.name)
            if spans and not sampled:  # a sampled event's span waits for its verdicts
                spans.offer(event, result, late=pipeline is None)
            if self._watcher:
                self._watcher(result)

    def _on_sample(self, sample: Sample) -> None:
        judgement = sample.judgement
        self._series.add_sample(sample)
        self._judge_series.add(judgement.ledger)
        self._topics.publish_later(judgement.judged)
        if self._spans:
            calls = None if sample.outcome == "shed" else judgement.ledger.calls
            self._spans.offer(judgement.event, judgement.scored.including(judgement.judged), calls)
        if self._watcher:
            self._watcher(judgement.judged)

    async def _publish_verdicts(self) -> None:
        while self._judge:
            await asyncio.sleep(0.25)
            # Shielded, so that a stop lets it finish.
            await asyncio.shield(self._topics.flush())

    async def _emit_spans(self) -> None:
        while self._spans:
            await asyncio.sleep(1)
            self._spans.flush()

    async def _flush(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._topics.flush(), FLUSH_SECONDS)
        await self._topics.close()
        if self._spans:
            self._spans.flush()
            # A daemon, so that a dead collector cannot hold up the exit.
            export = threading.Thread(target=self._spans.shutdown, daemon=True)
            export.start()
            await asyncio.to_thread(export.join, FLUSH_SECONDS)

    def _scrape(self) -> Scrape:
        scrape = Scrape(list(PROCESS_COLLECTOR.collect()))
        scrape.add("build_info", 1, version=VERSION, python=platform.python_version())
        self._series.report(scrape)
        scrape.add("broker_up", self.status.broker_up)
        scrape.add("records", self.status.records)
        scrape.add("expired_records", self.status.expired_records)
        scrape.add("output_blocked", self._topics.blocked)
        lag = {str(partition): records for partition, records in self.status.lag.items()}
        scrape.add_each("consumer_lag_records", lag, "partition", topic=self._settings.kafka.topic)
        if self._spans:
            scrape.add_each("spans", self._spans.outcomes, "outcome")
        if self._judge:
            self._judge_series.report(scrape, self._judge)
            scrape.add("judge_unpublished", self._topics.dropped)
        if golden_file := self._engine.golden_file:
            scrape.add("golden_questions", len(self._engine.scorer.golden_set))
            scrape.add("golden_set_ok", not golden_file.faults)
        return scrape
