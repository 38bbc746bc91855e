"""The consumer group member: poll, score in threads, hand on in order, commit."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError
from aiokafka.structs import OffsetAndMetadata

from ragmeter.events.event import Event, Refusal
from ragmeter.scoring import workers
from ragmeter.scoring.scorer import Scored, Scorer
from ragmeter.settings import Settings
from ragmeter.stream import offsets
from ragmeter.stream.connection import client_options
from ragmeter.stream.diagnosis import diagnose
from ragmeter.stream.health import watch_broker
from ragmeter.stream.records import PartitionReader
from ragmeter.stream.status import StreamStatus

log = logging.getLogger(__name__)

Handler = Callable[[list[Scored], list[Refusal]], Awaitable[None]]
"""Returns once the results and dead letters are safe. Until then nothing more is committed."""

POLL_RECORDS = 250
COMMIT_SECONDS = 1
DRAIN_SECONDS = 20
COMMIT_DEADLINE = 5
RECONNECT_SECONDS = 2


@dataclass
class Batch:
    scoring: list[asyncio.Future[list[Scored]]]
    refusals: list[Refusal]
    progress: dict[TopicPartition, OffsetAndMetadata]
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
                status.broker_up = status.assigned = False
                cause = await diagnose(settings.kafka) or str(faults.exceptions[0])
                log.error("no connection to Kafka", extra={"cause": cause})
            status.broker_up = status.assigned = False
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
        self._event_settings = settings.events
        self._scorer = scorer
        self._pool = pool
        self._handler = handler
        self._status = status
        self._since = since
        self._consumer = AIOKafkaConsumer(
            **client_options(settings.kafka),
            group_id=settings.kafka.group_id,
            enable_auto_commit=False,
            auto_offset_reset="none",  # so that lost records are counted
            isolation_level="read_committed",
            fetch_max_bytes=8 * 2**20,
            fetch_max_wait_ms=200,
            heartbeat_interval_ms=1_000,
            rebalance_timeout_ms=(DRAIN_SECONDS + 2 * COMMIT_DEADLINE) * 1000,
            # Polling waits while an output topic is unavailable; heartbeats go on.
            max_poll_interval_ms=24 * 3600 * 1000,
        )
        self._readers: dict[TopicPartition, PartitionReader] = {}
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
            with suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(self._consumer.stop(), COMMIT_DEADLINE)

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self._readers = {}
        await self._drain()
        # What is still unfinished is the next owner's to read again.
        self._generation += 1
        self._uncommitted.clear()

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._readers = {}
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
            tasks.create_task(watch_broker(self._consumer, self._topic, self._status))
            tasks.create_task(self._commit_regularly())
            while True:
                await self._room.acquire()
                self._batches.put_nowait(await self._poll())
                await asyncio.sleep(0)  # a poll that finds records does not yield

    async def _poll(self) -> Batch:
        await self._open_readers()
        waiting = [partition for partition, reader in self._readers.items() if reader.waiting]
        caught_up = await offsets.caught_up(self._consumer, waiting)
        fetched = {}
        try:
            fetched = await self._consumer.getmany(timeout_ms=500, max_records=POLL_RECORDS)
        except NoOffsetForPartitionError as error:
            await self._begin(error.args[0])
        except OffsetOutOfRangeError as error:
            for partition, wanted in error.args[0].items():
                lost = await offsets.recover(self._consumer, partition, wanted)
                self._status.expired_records += lost
                self._uncommitted[partition] = OffsetAndMetadata(wanted + lost, "")
                if not lost:  # the offsets have started again
                    self._readers[partition] = self._new_reader("")
        # Nothing is awaited from here on, or a rebalance could slip in.
        batch = Batch([], [], {}, self._generation)
        events: list[Event] = []
        for partition in fetched.keys() | caught_up.keys():
            records = fetched.get(partition)
            if reader := self._readers.get(partition):
                decoded, refused = (
                    reader.read(records) if records else reader.idle(caught_up[partition])
                )
                events += decoded
                batch.refusals += refused
                if progress := reader.take_progress():
                    batch.progress[partition] = progress
            elif records:  # assigned during this poll
                self._consumer.seek(partition, records[0].offset)
        run = asyncio.get_running_loop().run_in_executor
        batch.scoring = [run(self._pool, self._scorer.score, b) for b in workers.batches(events)]
        return batch

    async def _open_readers(self) -> None:
        readers = self._readers  # a rebalance replaces it, so nothing stale can get in
        if new := self._consumer.assignment() - readers.keys():
            metadata = await offsets.committed_metadata(self._consumer, new)
            readers |= {p: self._new_reader(metadata.get(p, "")) for p in new}

    def _new_reader(self, metadata: str) -> PartitionReader:
        share = 1 / max(1, len(self._consumer.assignment()))
        return PartitionReader(self._event_settings, metadata, share)

    async def _begin(self, partition: TopicPartition) -> None:
        offset = await offsets.first_offset(self._consumer, partition, self._since)
        if partition in self._consumer.assignment():
            self._consumer.seek(partition, offset)
            # Committed at once, or a restart before the first event would skip ahead again.
            self._uncommitted[partition] = OffsetAndMetadata(offset, "")

    async def _hand_on(self) -> None:
        try:
            while True:
                batch = await self._batches.get()
                scored: list[Scored] = []
                for part in batch.scoring:
                    self._status.scoring_since = time.monotonic()
                    scored += await part
                self._status.scoring_since = None
                if batch.generation == self._generation and (scored or batch.refusals):
                    await self._handler(scored, batch.refusals)
                if batch.generation == self._generation:
                    self._uncommitted |= batch.progress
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
