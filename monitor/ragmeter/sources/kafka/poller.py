"""Polls the assigned partitions, and finds where each one starts."""

import time
from collections import Counter
from dataclasses import dataclass, field

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import NoOffsetForPartitionError, OffsetOutOfRangeError

from ragmeter.model.record import Checkpoint, Delivery, Partition
from ragmeter.sources.kafka import offsets
from ragmeter.sources.kafka.internals import committed_metadata, take
from ragmeter.sources.kafka.records import to_records

LARGE_POLL_BYTES = 3 * 2**20
# Looking for idle partitions at every poll would slow a busy consumer that has many.
IDLE_CHECK_SECONDS = 0.2


@dataclass
class Poll:
    deliveries: dict[TopicPartition, Delivery] = field(default_factory=dict)
    jumps: dict[TopicPartition, Checkpoint] = field(default_factory=dict)
    """The new starts of partitions that had no usable offset, to be committed in their turn."""
    expired: int = 0
    large: bool = False
    """It holds so many bytes that no other batch should be in memory beside it."""

    def counts(self) -> Counter[TopicPartition]:
        return Counter({key: len(each.records) for key, each in self.deliveries.items()})


class Poller:
    """`since` is where a partition without a committed offset starts; None is its beginning."""

    def __init__(self, consumer: AIOKafkaConsumer, since: float | None) -> None:
        self._consumer = consumer
        self._since = since
        self._next_idle_check = 0.0
        self._partitions: dict[TopicPartition, Partition] = {}
        self._reading: set[TopicPartition] = set()
        """Those that have given a record. Asking for another one's position could hang."""

    def forget_partitions(self) -> None:
        self._partitions, self._reading = {}, set()

    async def poll(self) -> Poll:
        await self._open_partitions()
        idle = await self._idle_partitions()
        try:
            fetched = await take(self._consumer, timeout_ms=500)
        except NoOffsetForPartitionError as error:
            return await self._begin(error.args[0])
        except OffsetOutOfRangeError as error:
            return await self._recover(error.args[0])
        # Nothing is awaited from here on, or a rebalance could slip in.
        size = sum(r.serialized_value_size for records in fetched.values() for r in records)
        poll = Poll(large=size > LARGE_POLL_BYTES)
        for key in fetched.keys() | idle.keys():
            records = fetched.get(key, ())
            if partition := self._partitions.get(key):
                self._reading.add(key)
                idle_at = None if records else idle.get(key)
                poll.deliveries[key] = Delivery(partition, to_records(records), idle_at)
            elif records:  # assigned during this poll
                self._consumer.seek(key, records[0].offset)
        return poll

    async def _idle_partitions(self) -> dict[TopicPartition, float]:
        if (now := time.monotonic()) < self._next_idle_check:
            return {}
        self._next_idle_check = now + IDLE_CHECK_SECONDS
        return await offsets.caught_up(self._consumer, list(self._reading))

    async def _open_partitions(self) -> None:
        partitions = self._partitions  # a rebalance replaces it, so nothing stale can get in
        if new := self._consumer.assignment() - partitions.keys():
            notes = await committed_metadata(self._consumer, new)
            partitions |= {key: self._new_partition(notes.get(key, "")) for key in new}

    def _new_partition(self, note: str) -> Partition:
        return Partition(note, share=1 / max(1, len(self._consumer.assignment())))

    async def _begin(self, key: TopicPartition) -> Poll:
        partitions = self._partitions
        offset = await offsets.first_offset(self._consumer, key, self._since)
        if partitions is not self._partitions:
            return Poll()
        self._consumer.seek(key, offset)
        # Committed at once, or a restart before the first event would skip ahead again.
        return Poll(jumps={key: Checkpoint(offset)})

    async def _recover(self, wanted: dict[TopicPartition, int]) -> Poll:
        poll = Poll()
        for key, offset in wanted.items():
            if lost := await offsets.recover(self._consumer, key, offset):
                poll.expired += lost
                poll.jumps[key] = Checkpoint(offset + lost)
            else:  # the offsets have started again
                self._partitions[key] = self._new_partition("")
                self._reading.discard(key)
        return poll
