"""Polls the assigned partitions, and decodes each with its own reader."""

from collections import Counter
from dataclasses import dataclass, field

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import NoOffsetForPartitionError, OffsetOutOfRangeError
from aiokafka.structs import OffsetAndMetadata

from ragmeter.events.event import Event, Refusal
from ragmeter.settings.events import EventSettings
from ragmeter.stream import offsets
from ragmeter.stream.records import PartitionReader

# A poll is sized by the records last seen, so that a backlog takes little more memory than calm.
POLL_BYTES = 2**20
POLL_RECORDS = 250


@dataclass
class Poll:
    events: list[Event] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    progress: dict[TopicPartition, OffsetAndMetadata] = field(default_factory=dict)
    """To commit once the events and refusals are handed on."""
    records: Counter[TopicPartition] = field(default_factory=Counter)
    expired: int = 0


class Poller:
    """`since` is where a partition without a committed offset starts; None is its beginning."""

    def __init__(
        self, consumer: AIOKafkaConsumer, settings: EventSettings, since: float | None
    ) -> None:
        self._consumer = consumer
        self._settings = settings
        self._since = since
        self._poll_records = 1
        self._readers: dict[TopicPartition, PartitionReader] = {}

    def forget_partitions(self) -> None:
        self._readers = {}

    async def poll(self) -> Poll:
        await self._open_readers()
        waiting = [partition for partition, reader in self._readers.items() if reader.waiting]
        caught_up = await offsets.caught_up(self._consumer, waiting)
        try:
            fetched = await self._consumer.getmany(timeout_ms=500, max_records=self._poll_records)
        except NoOffsetForPartitionError as error:
            return await self._begin(error.args[0])
        except OffsetOutOfRangeError as error:
            return await self._recover(error.args[0])
        # Nothing is awaited from here on, or a rebalance could slip in.
        sizes = [len(record.value or b"") for records in fetched.values() for record in records]
        if sizes:
            self._poll_records = min(POLL_RECORDS, 1 + POLL_BYTES * len(sizes) // (1 + sum(sizes)))
        poll = Poll()
        for partition in fetched.keys() | caught_up.keys():
            records = fetched.get(partition, ())
            if reader := self._readers.get(partition):
                events, refusals = (
                    reader.read(records) if records else reader.idle(caught_up[partition])
                )
                poll.events += events
                poll.refusals += refusals
                poll.records[partition] = len(records)
                if progress := reader.take_progress():
                    poll.progress[partition] = progress
            elif records:  # assigned during this poll
                self._consumer.seek(partition, records[0].offset)
        return poll

    async def _open_readers(self) -> None:
        readers = self._readers  # a rebalance replaces it, so nothing stale can get in
        if new := self._consumer.assignment() - readers.keys():
            metadata = await offsets.committed_metadata(self._consumer, new)
            readers |= {p: self._new_reader(metadata.get(p, "")) for p in new}

    def _new_reader(self, metadata: str) -> PartitionReader:
        share = 1 / max(1, len(self._consumer.assignment()))
        return PartitionReader(self._settings, metadata, share)

    async def _begin(self, partition: TopicPartition) -> Poll:
        readers = self._readers
        offset = await offsets.first_offset(self._consumer, partition, self._since)
        if readers is not self._readers:
            return Poll()
        self._consumer.seek(partition, offset)
        # Committed at once, or a restart before the first event would skip ahead again.
        return Poll(progress={partition: OffsetAndMetadata(offset, "")})

    async def _recover(self, wanted: dict[TopicPartition, int]) -> Poll:
        poll = Poll()
        for partition, offset in wanted.items():
            if lost := await offsets.recover(self._consumer, partition, offset):
                poll.expired += lost
                poll.progress[partition] = OffsetAndMetadata(offset + lost, "")
            else:  # the offsets have started again
                self._readers[partition] = self._new_reader("")
        return poll
