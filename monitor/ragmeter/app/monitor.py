"""The monitor: Kafka and the exporters, wired to the pipeline."""

import asyncio
import logging
import platform
import signal
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version

from prometheus_client import PROCESS_COLLECTOR

from ragmeter.app import http
from ragmeter.metrics import registry, workers
from ragmeter.metrics.suite import MONITORING, Suite
from ragmeter.model.sink import Sink
from ragmeter.pipeline import Pipeline
from ragmeter.settings import Settings
from ragmeter.sources.kafka.connection import client_options
from ragmeter.sources.kafka.group import KafkaSource
from ragmeter.sources.kafka.internals import close
from ragmeter.sources.status import SourceStatus
from ragmeter_exporters.prometheus.events import EventSeries
from ragmeter_exporters.prometheus.families import Scrape
from ragmeter_exporters.prometheus.judge import JudgeSeries
from ragmeter_exporters.spans.evaluator import EvaluatorSpans
from ragmeter_exporters.spans.otlp import otlp_exporter
from ragmeter_exporters.topics import Topics

log = logging.getLogger(__name__)

VERSION = version("ragmeter")


class Monitor:
    """Build it inside the event loop. `watchers` are further sinks, such as the demo's view."""

    def __init__(self, settings: Settings, watchers: Sequence[Sink] = ()) -> None:
        self.status = SourceStatus()
        self.stop = asyncio.Event()
        self.port: int | None = None
        self._settings = settings
        suite, metrics = Suite(settings, uses=MONITORING), registry.metrics()
        sampled = [scorer.name for scorer in suite.sampled]
        self._series = EventSeries(
            settings, metrics, partial(registry.method_of, settings), sampled
        )
        self._judge_series = JudgeSeries() if "judge" in sampled else None
        topics = Topics(settings.kafka, partial(client_options, settings.kafka), close)
        sinks = [topics, self._series, *filter(None, [self._judge_series]), *watchers]
        if exporter := otlp_exporter():
            sinks.append(EvaluatorSpans(settings.spans, metrics, exporter, self._series.exemplify))
        self._topics = topics
        self._pipeline = Pipeline(settings, suite, sinks)
        if any(scorer.limits.for_the_group for scorer in suite.sampled):
            self.status.on_traffic = self._pipeline.follow

    async def run(self) -> None:
        """Returns after SIGTERM, SIGINT or `stop`, once its work is handed on."""
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self.stop.set)
        settings = self._settings
        source = KafkaSource(settings.kafka, self.status, window=workers.thread_count() + 1)
        pages = http.Pages(self._scrape, lambda: self._pipeline.alive, lambda: self.status.ready)
        async with http.serve(settings.http, pages) as self.port:
            log.info("started", extra={"port": self.port, "topic": settings.kafka.topic})
            await self._pipeline.run(source, self.stop)
        log.info("stopped")

    def _scrape(self) -> Scrape:
        scrape = Scrape(list(PROCESS_COLLECTOR.collect()))
        scrape.add("build_info", 1, version=VERSION, python=platform.python_version())
        self._series.report(scrape)
        if self._judge_series:
            self._judge_series.report(scrape)
            scrape.add("judge_unpublished", self._topics.dropped)
        for name, value, labels in (*self.status.readings(), *self._pipeline.readings()):
            scrape.add(name, value, **labels)
        return scrape
