"""Where a partition starts when its committed offset is missing or gone."""

import logging

from aiokafka import AIOKafkaConsumer, TopicPartition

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
        extra={"partition": partition.partition, "wanted": wanted, "oldest": oldest, "lost": lost},
    )
    return lost
