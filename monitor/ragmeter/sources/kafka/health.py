"""Asks the broker for signs of life, since aiokafka retries an outage in silence."""

import asyncio
import logging
import time
from collections import Counter

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import IllegalStateError, KafkaConnectionError, KafkaError

from ragmeter.sources.status import SourceStatus

log = logging.getLogger(__name__)

INTERVAL = 1
DEADLINE = 10
# A client can stay wedged after an outage, so one that is silent for this long is replaced.
GIVE_UP = 60


async def watch_broker(
    consumer: AIOKafkaConsumer,
    topics: list[str],
    in_flight: Counter[TopicPartition],
    status: SourceStatus,
) -> None:
    last_answer = time.monotonic()
    while time.monotonic() - last_answer < GIVE_UP:
        try:
            async with asyncio.timeout(DEADLINE):
                unread = await _unread(consumer, topics)
            status.lag = {p: count + in_flight[p] for p, count in unread.items()}
        except IllegalStateError:
            pass  # a rebalance took a partition meanwhile
        except (KafkaError, TimeoutError) as error:
            log.warning("the broker does not answer", extra={"cause": repr(error)})
            status.broker_up = False
        else:
            status.broker_up, last_answer = True, time.monotonic()
        await asyncio.sleep(INTERVAL if status.lag or not status.broker_up else 5 * INTERVAL)
    raise KafkaConnectionError(f"no answer for {GIVE_UP} seconds")


async def _unread(consumer: AIOKafkaConsumer, topics: list[str]) -> dict[TopicPartition, int]:
    if not consumer.assignment() or not all(map(consumer.partitions_for_topic, topics)):
        for topic in set(topics) - await consumer.topics():  # which is also a sign of life
            log.warning("the topic does not exist yet, or may not be read", extra={"topic": topic})
    if partitions := consumer.assignment():
        ends = await consumer.end_offsets(partitions)
        return {p: max(0, end - await consumer.position(p)) for p, end in ends.items()}
    return {}
