"""Closes a Kafka client without hanging or failing when its broker is gone."""

import asyncio
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import ProducerClosed

DEADLINE = 5

_unfinished: set[asyncio.Task[None]] = set()


async def close(client: AIOKafkaConsumer | AIOKafkaProducer) -> None:
    """Gives up unacknowledged records. Past the deadline, closing goes on in the background."""
    task = asyncio.create_task(_close(client))
    _unfinished.add(task)
    task.add_done_callback(_unfinished.discard)
    await asyncio.wait([task], timeout=DEADLINE)


async def _close(client: AIOKafkaConsumer | AIOKafkaProducer) -> None:
    producing = isinstance(client, AIOKafkaProducer)
    if producing:
        # Or else it would go on retrying records that its successor sends too.
        client._message_accumulator.fail_all(ProducerClosed())
    # In an outage, stop() can raise the cancellation of one of its own tasks, and then leaves
    # the connections open.
    with suppress(Exception, asyncio.CancelledError):
        await client.stop()
    await (client.client if producing else client._client).close()
