"""Reads the newest part of a topic from outside any group, so that no offset moves."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError, TopicAuthorizationFailedError

from ragmeter.events.event import Event, Refusal
from ragmeter.settings import Settings
from ragmeter.stream.closing import close
from ragmeter.stream.connection import consumer_options
from ragmeter.stream.diagnosis import Cluster, UnusableError
from ragmeter.stream.records import PartitionReader

FIRST_SLICE = 1_000
LARGEST_SLICE = 8_000
POLL_RECORDS = 250
START_DEADLINE = 15

Offsets = dict[TopicPartition, range]


@dataclass
class Piece:
    """Records of one partition, in order."""

    partition: TopicPartition
    records: list[ConsumerRecord]
    ends_slice: bool


@dataclass
class Recent:
    """Goes back in slices, so that what is left unread when time is up is the oldest."""

    cluster: Cluster
    setting: str
    """The setting that names the topic."""
    seconds: float
    """How long the reading may take."""
    since: float = 0
    slices: float = math.inf
    """The most slices to read. Setting it to 0 stops after the current one."""
    total: int = 0
    """The offsets from `since` on."""
    covered: int = 0
    """How many of them have been read."""

    async def events(self, settings: Settings) -> AsyncIterator[tuple[list[Event], list[Refusal]]]:
        readers: dict[TopicPartition, PartitionReader] = {}
        async for piece in self.pieces():
            if piece.partition not in readers:
                readers[piece.partition] = PartitionReader(settings.events)
            yield readers[piece.partition].read(piece.records)
            if piece.ends_slice:
                yield readers.pop(piece.partition).finish()

    async def pieces(self) -> AsyncIterator[Piece]:
        topic = getattr(self.cluster.settings, self.setting)
        partitions = [TopicPartition(topic, n) for n in await self.cluster.partitions(self.setting)]
        host, port = self.cluster.address
        # A bootstrap server that is down could use up the whole deadline.
        answering = {"bootstrap_servers": f"[{host}]:{port}" if ":" in host else f"{host}:{port}"}
        consumer = AIOKafkaConsumer(
            **consumer_options(self.cluster.settings) | answering,
            auto_offset_reset="earliest",
            fetch_max_wait_ms=50,
        )
        try:
            async with asyncio.timeout(START_DEADLINE):
                await consumer.start()
                consumer.assign(partitions)
                unread = await self._offsets(consumer, partitions)
            async for piece in self._backwards(consumer, unread):
                yield piece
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
        return {p: range(first.offset, ends[p]) for p, first in firsts.items() if first}

    async def _backwards(self, consumer: AIOKafkaConsumer, unread: Offsets) -> AsyncIterator[Piece]:
        self.total = sum(map(len, unread.values()))
        deadline, done = time.monotonic() + self.seconds, 0
        while self.covered < self.total and done < self.slices:
            # The same share of each partition spans about the same time.
            share = min(FIRST_SLICE * 2**done, LARGEST_SLICE) / (self.total - self.covered)
            wanted = {p: r[-math.ceil(share * len(r)) :] for p, r in unread.items() if r}
            for partition, offsets in wanted.items():
                unread[partition] = range(unread[partition].start, offsets.start)
                consumer.seek(partition, offsets.start)
            consumer.pause(*consumer.assignment())
            consumer.resume(*wanted)
            while wanted:
                if time.monotonic() > deadline:
                    if not self.covered:
                        raise TimeoutError
                    return
                for piece in await self._poll(consumer, wanted):
                    yield piece
            done += 1

    async def _poll(self, consumer: AIOKafkaConsumer, wanted: Offsets) -> list[Piece]:
        """Takes what it reads out of `wanted`."""
        fetched = await consumer.getmany(timeout_ms=100, max_records=POLL_RECORDS)
        pieces = []
        for partition, offsets in list(wanted.items()):
            # Not the last record's offset: transactions and compaction leave gaps.
            rest = wanted[partition] = range(await consumer.position(partition), offsets.stop)
            self.covered += len(offsets) - len(rest)
            if not rest:
                consumer.pause(partition)
                del wanted[partition]
            records = [record for record in fetched.get(partition, ()) if record.offset in offsets]
            if records or not rest:
                pieces.append(Piece(partition, records, ends_slice=not rest))
        return pieces
