"""Reads part of a topic from outside any group, so that no offset moves."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from dataclasses import dataclass
from typing import ClassVar

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError, TopicAuthorizationFailedError

from ragmeter.model.record import Delivery, Partition
from ragmeter.sources.kafka.connection import consumer_options
from ragmeter.sources.kafka.diagnosis import Cluster, UnusableError
from ragmeter.sources.kafka.internals import close, take
from ragmeter.sources.kafka.records import to_records

FIRST_SLICE = 1_000
LARGEST_SLICE = 8_000
START_DEADLINE = 15

Offsets = dict[TopicPartition, range]


@dataclass
class Recent:
    """Goes back in slices, so that what is left unread when time is up is the oldest."""

    cluster: Cluster
    setting: str
    """The setting that names the topic."""
    seconds: float
    """How long the reading may take."""
    since: float = 0
    until: float | None = None
    """Both go by the records' timestamps."""
    slices: float = math.inf
    """The most slices to read. Setting it to 0 stops after the current one."""
    total: int = 0
    """The offsets between those times."""
    covered: int = 0
    """How many of them have been read."""
    fetch_bytes: ClassVar[int] = 2**20

    async def deliveries(self) -> AsyncGenerator[Delivery]:
        """Each slice of a Kafka partition is a `Partition` of its own, in which offsets rise."""
        topic = getattr(self.cluster.settings, self.setting)
        partitions = await self.cluster.partitions(self.setting)
        host, port = self.cluster.address
        # A bootstrap server that is down could use up the whole deadline.
        answering = {"bootstrap_servers": f"[{host}]:{port}" if ":" in host else f"{host}:{port}"}
        consumer = AIOKafkaConsumer(
            **consumer_options(self.cluster.settings) | answering,
            auto_offset_reset="earliest",
            fetch_max_wait_ms=50,
            max_partition_fetch_bytes=self.fetch_bytes,
        )
        try:
            async with asyncio.timeout(START_DEADLINE):
                await consumer.start()
                consumer.assign(partitions)
                unread = await self._offsets(consumer, partitions)
            async for delivery in self._read(consumer, unread):
                yield delivery
        except TopicAuthorizationFailedError:
            advice = "grant it Read on the topic"
            raise UnusableError(f"the topic {topic} is closed to this user; {advice}") from None
        except (KafkaError, TimeoutError) as error:
            cause = f"could not be read ({type(error).__name__})"
            raise UnusableError(f"the topic {topic} {cause}; are all brokers reachable?") from None
        finally:
            await close(consumer)

    async def _offsets(
        self, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]
    ) -> Offsets:
        firsts = await consumer.offsets_for_times(dict.fromkeys(partitions, int(self.since * 1000)))
        ends = await consumer.end_offsets(partitions)
        if self.until is not None:
            until = dict.fromkeys(partitions, int(self.until * 1000))
            later = await consumer.offsets_for_times(until)
            ends |= {p: first.offset for p, first in later.items() if first}
        return {p: range(first.offset, ends[p]) for p, first in firsts.items() if first}

    def _slices(self, unread: Offsets) -> Iterator[Offsets]:
        """What to read, in turn. Together they hold each offset once."""
        size = FIRST_SLICE
        while left := sum(map(len, unread.values())):
            # The same share of each partition spans about the same time.
            wanted = {p: r[-math.ceil(size * len(r) / left) :] for p, r in unread.items() if r}
            unread = {p: range(unread[p].start, offsets.start) for p, offsets in wanted.items()}
            size = min(2 * size, LARGEST_SLICE)
            yield wanted

    async def _read(self, consumer: AIOKafkaConsumer, unread: Offsets) -> AsyncIterator[Delivery]:
        self.total = sum(map(len, unread.values()))
        deadline = time.monotonic() + self.seconds
        for done, wanted in enumerate(self._slices(unread)):
            if done >= self.slices:
                return
            for partition, offsets in wanted.items():
                consumer.seek(partition, offsets.start)
            slices = {partition: Partition() for partition in wanted}
            consumer.pause(*consumer.assignment())
            consumer.resume(*wanted)
            while wanted:
                if (overdue := time.monotonic() - deadline) > 0 and self.covered:
                    return
                if overdue > START_DEADLINE:
                    raise TimeoutError
                for delivery in await self._poll(consumer, wanted, slices):
                    yield delivery

    async def _poll(
        self, consumer: AIOKafkaConsumer, wanted: Offsets, slices: dict[TopicPartition, Partition]
    ) -> list[Delivery]:
        """Takes what it reads out of `wanted`."""
        fetched = await take(consumer, timeout_ms=100)
        deliveries = []
        for partition, offsets in list(wanted.items()):
            # Not the last record's offset: transactions and compaction leave gaps.
            rest = wanted[partition] = range(await consumer.position(partition), offsets.stop)
            self.covered += len(offsets) - len(rest)
            if not rest:
                consumer.pause(partition)
                del wanted[partition]
            records = [record for record in fetched.get(partition, ()) if record.offset in offsets]
            if records or not rest:
                deliveries.append(Delivery(slices[partition], to_records(records), last=not rest))
        return deliveries
