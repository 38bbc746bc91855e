"""The consumer group member: poll, score in threads, hand on in order, commit."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import KafkaError
from aiokafka.structs import OffsetAndMetadata

from ragmeter.events.event import Refusal
from ragmeter.scoring import workers
from ragmeter.scoring.scorer import Scored, Scorer
from ragmeter.settings import Settings
from ragmeter.stream.closing import close
from ragmeter.stream.connection import consumer_options
from ragmeter.stream.diagnosis import diagnose
from ragmeter.stream.health import watch_broker
from ragmeter.stream.poller import Poll, Poller
from ragmeter.stream.status import StreamStatus

log = logging.getLogger(__name__)

Handler = Callable[[list[Scored], list[Refusal]], Awaitable[None]]
"""Returns once the results and dead letters are safe. Until then nothing more is committed."""

COMMIT_SECONDS = 1
DRAIN_SECONDS = 20
COMMIT_DEADLINE = 5
RECONNECT_SECONDS = 2


@dataclass
class Batch:
    poll: Poll
    scoring: list[asyncio.Future[list[Scored]]]
    generation: int


async def consume(
    settings: Settings,
    scorer: Scorer,
    handler: Handler,
    status: StreamStatus,
    stop: asyncio.Event,
) -> None:
    """Runs until `stop` is set. Any Kafka fault leads to a new connection."""
    # "Latest" means from start-up, so that a partition added later is read whole.
    since = time.time() if settings.kafka.start_from == "latest" else None
    with workers.thread_pool() as pool:
        while not stop.is_set():
            try:
                await Member(settings, scorer, pool, handler, status, since).run(stop)
            except* KafkaError as faults:
                cause = await diagnose(settings.kafka) or str(faults.exceptions[0])
                log.error("no connection to Kafka", extra={"cause": cause})
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), RECONNECT_SECONDS)


class Member(ConsumerRebalanceListener):  # type: ignore[misc]
    """One connection's membership of the group."""

    def __init__(
        self,
        settings: Settings,
        scorer: Scorer,
        pool: Executor,
        handler: Handler,
        status: StreamStatus,
        since: float | None,
    ) -> None:
        self._topic = settings.kafka.topic
        self._scorer = scorer
        self._pool = pool
        self._handler = handler
        self._status = status
        self._consumer = AIOKafkaConsumer(
            **consumer_options(settings.kafka),
            group_id=settings.kafka.group_id,
            auto_offset_reset="none",  # so that lost records are counted
            fetch_max_wait_ms=200,
            heartbeat_interval_ms=1_000,
            rebalance_timeout_ms=(DRAIN_SECONDS + 2 * COMMIT_DEADLINE) * 1000,
            # Polling waits while an output topic is unavailable; heartbeats go on.
            max_poll_interval_ms=24 * 3600 * 1000,
        )
        self._poller = Poller(self._consumer, settings.events, since)
        self._in_flight = Counter[TopicPartition]()
        self._batches: asyncio.Queue[Batch] = asyncio.Queue()
        self._room = asyncio.Semaphore(workers.thread_count() + 1)
        self._uncommitted: dict[TopicPartition, OffsetAndMetadata] = {}
        self._committing = asyncio.Lock()
        self._generation = 0

    async def run(self, stop: asyncio.Event) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                reading = tasks.create_task(self._read())
                handing_on = tasks.create_task(self._hand_on())
                await stop.wait()
                self._status.assigned = False
                reading.cancel()
                await self._drain()
                handing_on.cancel()
        finally:
            self._status.broker_up = self._status.assigned = False
            await close(self._consumer)

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self._poller.forget_partitions()
        await self._drain()
        # What is still unfinished is the next owner's to read again.
        self._generation += 1
        self._uncommitted.clear()

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._poller.forget_partitions()
        total = len(self._consumer.partitions_for_topic(self._topic) or ())
        self._status.on_share(len(assigned) / max(1, total, len(assigned)))
        self._status.assigned = True
        log.info("partitions assigned", extra={"partitions": sorted(p.partition for p in assigned)})

    async def _read(self) -> None:
        # Subscribing first would make the start wait for the topic to exist.
        await self._consumer.start()
        self._status.broker_up = True
        self._consumer.subscribe([self._topic], listener=self)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(
                watch_broker(self._consumer, self._topic, self._in_flight, self._status)
            )
            tasks.create_task(self._commit_regularly())
            while True:
                await self._room.acquire()
                self._start_scoring(await self._poller.poll())
                await asyncio.sleep(0)  # a poll that finds records does not yield

    def _start_scoring(self, poll: Poll) -> None:
        self._status.expired_records += poll.expired
        self._in_flight += poll.records
        run = asyncio.get_running_loop().run_in_executor
        scoring = [run(self._pool, self._scorer.score, b) for b in workers.batches(poll.events)]
        self._batches.put_nowait(Batch(poll, scoring, self._generation))

    async def _hand_on(self) -> None:
        try:
            while True:
                batch = await self._batches.get()
                scored: list[Scored] = []
                for part in batch.scoring:
                    self._status.scoring_since = time.monotonic()
                    scored += await part
                self._status.scoring_since = None
                if batch.generation == self._generation and (scored or batch.poll.refusals):
                    await self._handler(scored, batch.poll.refusals)
                if batch.generation == self._generation:
                    self._uncommitted |= batch.poll.progress
                    self._status.records += batch.poll.records.total()
                self._in_flight -= batch.poll.records
                self._batches.task_done()
                self._room.release()
        finally:
            self._status.scoring_since = None

    async def _commit_regularly(self) -> None:
        while True:
            await asyncio.sleep(COMMIT_SECONDS)
            await self._commit()

    async def _commit(self) -> None:
        try:
            async with asyncio.timeout(COMMIT_DEADLINE), self._committing:
                if progress := dict(self._uncommitted):
                    await self._consumer.commit(progress)
                    for partition, _ in progress.items() & self._uncommitted.items():
                        del self._uncommitted[partition]
        except (KafkaError, TimeoutError) as error:
            log.warning("could not commit", extra={"cause": repr(error)})

    async def _drain(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._batches.join(), DRAIN_SECONDS)
        await self._commit()
