"""Kafka as a `Source`: a member of the consumer group, which commits what is acknowledged."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import KafkaError

from ragmeter.model.record import Checkpoint, Delivery, Partition
from ragmeter.settings.kafka import KafkaSettings
from ragmeter.sources.kafka.connection import consumer_options
from ragmeter.sources.kafka.diagnosis import diagnose
from ragmeter.sources.kafka.health import watch_broker
from ragmeter.sources.kafka.internals import close
from ragmeter.sources.kafka.poller import Poll, Poller
from ragmeter.sources.kafka.traffic import TrafficWatch
from ragmeter.sources.source import Batch
from ragmeter.sources.status import SourceStatus

log = logging.getLogger(__name__)

COMMIT_SECONDS = 1
DRAIN_SECONDS = 20
COMMIT_DEADLINE = 5
RECONNECT_SECONDS = 2


class KafkaSource:
    """Has up to `window` batches unacknowledged. Any Kafka fault leads to a new connection."""

    def __init__(self, settings: KafkaSettings, status: SourceStatus, window: int) -> None:
        self.settings = settings
        self.status = status
        # Shared by all connections, so that a stalled sink cannot gather batches from each.
        self.room = asyncio.Semaphore(window)
        # "Latest" means from start-up, so that a partition added later is read whole.
        self.since = time.time() if settings.start_from == "latest" else None

    async def run(self, deliver: Callable[[Batch], None], stop: asyncio.Event) -> None:
        while not stop.is_set():
            try:
                await Member(self, deliver).run(stop)
            except* KafkaError as faults:
                cause = await diagnose(self.settings) or str(faults.exceptions[0])
                log.error("no connection to Kafka", extra={"cause": cause})
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), RECONNECT_SECONDS)


@dataclass
class PolledBatch:
    member: "Member"
    poll: Poll
    generation: int

    @property
    def deliveries(self) -> Sequence[Delivery]:
        return list(self.poll.deliveries.values())

    @property
    def abandoned(self) -> bool:
        return self.generation != self.member.generation

    def acknowledge(self, checkpoints: Mapping[Partition, Checkpoint]) -> None:
        reached = {
            key: checkpoints[delivery.partition]
            for key, delivery in self.poll.deliveries.items()
            if delivery.partition in checkpoints
        }
        self.member.finish(self, self.poll.jumps | reached)


class Member(ConsumerRebalanceListener):  # type: ignore[misc]
    """One connection's membership of the group."""

    def __init__(self, source: KafkaSource, deliver: Callable[[Batch], None]) -> None:
        settings = source.settings
        self.generation = 0
        """Rises whenever the batches that are still unacknowledged are given up."""
        self._topics = settings.topics
        self._status = source.status
        self._room = source.room
        self._deliver = deliver
        self._consumer = AIOKafkaConsumer(
            **consumer_options(settings),
            group_id=settings.group_id,
            auto_offset_reset="none",  # so that lost records are counted
            fetch_max_wait_ms=200,
            heartbeat_interval_ms=1_000,
            rebalance_timeout_ms=(DRAIN_SECONDS + 2 * COMMIT_DEADLINE) * 1000,
            # Polling waits while an output topic is unavailable; heartbeats go on.
            max_poll_interval_ms=24 * 3600 * 1000,
        )
        self._poller = Poller(self._consumer, source.since)
        tell = source.status.on_traffic
        self._traffic = TrafficWatch(self._consumer, self._topics, tell) if tell else None
        self._in_flight = Counter[TopicPartition]()
        self._unacknowledged = asyncio.Queue[None]()  # only a count that can be waited for
        self._uncommitted: dict[TopicPartition, Checkpoint] = {}
        self._committing = asyncio.Lock()

    async def run(self, stop: asyncio.Event) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                reading = tasks.create_task(self._read())
                await stop.wait()
                self._status.assigned = False
                reading.cancel()
                await self._drain()
        finally:
            self.generation += 1
            self._status.broker_up = self._status.assigned = False
            await close(self._consumer)

    def finish(self, batch: PolledBatch, checkpoints: dict[TopicPartition, Checkpoint]) -> None:
        counts = batch.poll.counts()
        if not batch.abandoned:
            self._uncommitted |= checkpoints
            self._status.records += counts.total()
        self._in_flight -= counts
        self._unacknowledged.get_nowait()
        self._unacknowledged.task_done()
        self._room.release()

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self._poller.forget_partitions()
        await self._drain()
        # What is still unfinished is the next owner's to read again.
        self.generation += 1
        self._uncommitted.clear()

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._poller.forget_partitions()
        if self._traffic:
            await self._traffic.update()
        self._status.assigned = True
        names = [f"{topic}:{number}" for topic, number in sorted(assigned)]
        log.info("partitions assigned", extra={"partitions": names})

    async def _read(self) -> None:
        # Subscribing first would make the start wait for the topic to exist.
        await self._consumer.start()
        self._status.broker_up = True
        self._consumer.subscribe(self._topics, listener=self)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(
                watch_broker(self._consumer, self._topics, self._in_flight, self._status)
            )
            tasks.create_task(self._commit_regularly())
            if self._traffic:
                tasks.create_task(self._traffic.run())
            while True:
                await self._deliver_next()
                await asyncio.sleep(0)  # a poll that finds records does not yield

    async def _deliver_next(self) -> None:
        await self._room.acquire()
        try:
            poll = await self._poller.poll()
        except BaseException:
            self._room.release()
            raise
        self._status.expired_records += poll.expired
        self._in_flight += poll.counts()
        self._unacknowledged.put_nowait(None)
        self._deliver(PolledBatch(self, poll, self.generation))
        if poll.large:
            del poll
            await self._unacknowledged.join()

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
            await asyncio.wait_for(self._unacknowledged.join(), DRAIN_SECONDS)
        await self._commit()
