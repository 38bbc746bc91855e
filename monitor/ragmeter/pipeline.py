"""The way of every record through the monitor: decode, score, store, sample, emit, acknowledge."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ragmeter.decode.partition import StreamReader
from ragmeter.decode.schemas.registry import RegistryError
from ragmeter.metrics import workers
from ragmeter.metrics.suite import Suite
from ragmeter.model.event import Event, Refusal
from ragmeter.model.observation import OTHER, Observation, Sample
from ragmeter.model.record import Checkpoint, Partition, Traffic
from ragmeter.model.result import Scored
from ragmeter.model.sink import Reading, Sink
from ragmeter.model.slots import Slots
from ragmeter.sampling.sampler import Sampler
from ragmeter.settings import Settings
from ragmeter.sources.source import Batch, Source

log = logging.getLogger(__name__)

STUCK_SECONDS = 300
DRAIN_SECONDS = 5
REGISTRY_RETRY_SECONDS = 2


@dataclass
class Work:
    """A batch on its way."""

    batch: Batch
    scoring: list[asyncio.Future[list[Scored]]] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    checkpoints: dict[Partition, Checkpoint] = field(default_factory=dict)


class Pipeline:
    """Takes a source's records to the sinks. Build it inside the event loop.

    Batches are scored on several threads, and reach the sinks in the order of their delivery. One
    is acknowledged only once every sink has stored it. The sampled scorers hold up nothing.
    """

    def __init__(self, settings: Settings, suite: Suite, sinks: Sequence[Sink]) -> None:
        self._max_age = settings.kafka.max_event_age
        self.samplers = [
            Sampler(scorer, self._emit_sample, self._max_age) for scorer in suite.sampled
        ]
        self._suite = suite
        self._sinks = sinks
        self._parts: list[Sampler | Sink] = [*self.samplers, *sinks]
        self._reader = StreamReader(settings.events)
        self._pipelines = Slots[str, str](settings.prometheus.max_pipelines, str, self._forget)
        self._pool = workers.thread_pool()
        self._has_registry = bool(settings.events.schema_registry.url)
        self._registry_up = True
        self._delivered = asyncio.Queue[Batch]()
        self._work = asyncio.Queue[Work]()
        self._scoring_since: float | None = None

    @property
    def alive(self) -> bool:
        """Waiting for another system never counts as stuck: a restart would not help."""
        since = self._scoring_since
        return since is None or time.monotonic() - since < STUCK_SECONDS

    async def run(self, source: Source, stop: asyncio.Event) -> None:
        """Returns after `stop` is set, once what was under way has had a few seconds to finish."""
        jobs = [self._decode_in_turn(), self._hand_on(), *(each.run() for each in self._parts)]
        if self._suite.golden_file:
            jobs.append(self._suite.golden_file.watch())
        try:
            async with asyncio.TaskGroup() as tasks:
                background = [tasks.create_task(job) for job in jobs]
                await source.run(self._delivered.put_nowait, stop)
                await asyncio.gather(*(sampler.drain(DRAIN_SECONDS) for sampler in self.samplers))
                for task in background:
                    task.cancel()
        finally:
            self._pool.shutdown(cancel_futures=True)
            await asyncio.gather(*(sink.close() for sink in self._sinks))

    def follow(self, traffic: Traffic) -> None:
        """Gives this replica its part of the budgets that hold for the whole group."""
        for sampler in self.samplers:
            sampler.budget.follow(traffic)

    def readings(self) -> Iterator[Reading]:
        for part in self._parts:
            yield from part.readings()
        yield from self._reader.census.readings()
        if self._has_registry:
            yield Reading("schema_registry_up", self._registry_up)
        if golden_file := self._suite.golden_file:
            yield Reading("golden_questions", len(self._suite.cheap.golden_set))
            yield Reading("golden_set_ok", not golden_file.faults)

    def emit(self, scored: Sequence[Scored], refusals: Sequence[Refusal], now: float) -> None:
        """Offers stored results to the samplers, and gives them to the sinks."""
        for refusal in refusals:
            facts = {"position": str(refusal.source), "reason": refusal.reason}
            log.warning("refused a record", extra={**facts, "cause": refusal.message})
        observations = []
        for event, result in scored:
            name = self._pipelines.use(event.pipeline, now) if event.pipeline != OTHER else None
            age = max(0.0, now - (event.timestamp or now))
            observations.append(Observation(event, result, name or OTHER, age, age > self._max_age))
        for observation in observations:
            self._recheck_cap(observation)
            for sampler in self.samplers if observation.event.has_retrieval else ():
                sampler.offer(observation)
        for sink in self._sinks:
            sink.add(observations, refusals)

    async def _decode_in_turn(self) -> None:
        while True:
            await self._start(await self._delivered.get())

    async def _wait_for_schemas(self, batch: Batch) -> None:
        """While the registry is away the batch is not acknowledged, so consumption stops."""
        while not batch.abandoned:
            try:
                await self._reader.prepare(batch.deliveries)
                break
            except RegistryError as error:
                self._registry_up = False
                log.error("waiting for the Schema Registry", extra={"cause": str(error)})
                await asyncio.sleep(REGISTRY_RETRY_SECONDS)
        self._registry_up = True

    async def _start(self, batch: Batch) -> None:
        await self._wait_for_schemas(batch)
        work, events = Work(batch), list[Event]()
        for delivery in () if batch.abandoned else batch.deliveries:
            decoded, refusals = self._reader.read(delivery)
            events += decoded
            work.refusals += refusals
            if checkpoint := self._reader.take_progress(delivery.partition):
                work.checkpoints[delivery.partition] = checkpoint
        run, score = asyncio.get_running_loop().run_in_executor, self._suite.cheap.score
        work.scoring = [run(self._pool, score, part) for part in workers.batches(events)]
        self._work.put_nowait(work)

    async def _hand_on(self) -> None:
        while True:
            await self._finish(await self._work.get())

    async def _finish(self, work: Work) -> None:
        scored: list[Scored] = []
        for part in work.scoring:
            self._scoring_since = time.monotonic()
            scored += await part
        self._scoring_since = None
        if (scored or work.refusals) and not work.batch.abandoned:
            results = [result for _, result in scored]
            for sink in self._sinks:
                await sink.store(results, work.refusals)
            if not work.batch.abandoned:  # or it would be counted again when it is read again
                self.emit(scored, work.refusals, time.time())
        work.batch.acknowledge(work.checkpoints)

    def _emit_sample(self, observation: Observation, sample: Sample | None) -> None:
        observation.pending -= 1
        self._recheck_cap(observation)
        if sample:
            observation.result = observation.result.including(sample.result)
            observation.calls += tuple(sample.ledger.calls)
        for sink in self._sinks:
            if sample:
                sink.add_sample(sample)
            if not observation.pending:
                sink.add_finished(observation)

    def _recheck_cap(self, observation: Observation) -> None:
        """A sink must not hear of a pipeline again once it was told to forget it."""
        if self._pipelines.peek(observation.pipeline) is None:
            observation.pipeline = OTHER

    def _forget(self, pipeline: str) -> None:
        for part in self._parts:
            part.forget(pipeline)
