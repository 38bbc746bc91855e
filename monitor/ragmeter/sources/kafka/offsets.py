"""Where a partition starts, and how far it has been read."""

import logging
from collections.abc import Collection
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import IllegalStateError

log = logging.getLogger(__name__)


async def first_offset(
    consumer: AIOKafkaConsumer, partition: TopicPartition, since: float | None
) -> int:
    """The offset of the first record written at or after `since`, or of the first of all."""
    if since is None:
        return int((await consumer.beginning_offsets([partition]))[partition])
    end = (await consumer.end_offsets([partition]))[partition]
    found = (await consumer.offsets_for_times({partition: int(since * 1000)}))[partition]
    return int(found.offset if found else end)


async def recover(consumer: AIOKafkaConsumer, partition: TopicPartition, wanted: int) -> int:
    """Goes on from the oldest record that is left, and returns how many were lost unread."""
    oldest = await first_offset(consumer, partition, None)
    consumer.seek(partition, oldest)
    lost = max(0, oldest - wanted)
    log.warning(
        "the next offset is no longer in the topic; going on from its oldest record",
        extra={**partition._asdict(), "wanted": wanted, "oldest": oldest, "lost": lost},
    )
    return lost


async def caught_up(
    consumer: AIOKafkaConsumer, partitions: Collection[TopicPartition]
) -> dict[TopicPartition, float]:
    """For each partition that is read to its end, when the broker last confirmed that."""
    times = {}
    with suppress(IllegalStateError):  # a rebalance took a partition meanwhile
        for partition in partitions:
            position = await consumer.position(partition)
            polled = consumer.last_poll_timestamp(partition)
            if polled and position >= consumer.last_stable_offset(partition):
                times[partition] = polled / 1000
    return times
