"""Closing, committed metadata, single connections, and a refused token."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, conn
from aiokafka.conn import AIOKafkaConnection, collect_hosts
from aiokafka.errors import ProducerClosed, SaslAuthenticationFailed
from aiokafka.protocol.coordination import FindCoordinatorRequest
from aiokafka.protocol.metadata import MetadataRequest

Address = tuple[str, int]

GROUP_COORDINATOR = 0
CLOSE_DEADLINE = 5

_unfinished: set[asyncio.Task[None]] = set()


class OAuthAuthenticator(conn.OAuthAuthenticator):  # type: ignore[misc]
    """A broker refuses a token by answering it, which aiokafka takes for success."""

    async def step(self, payload: bytes | None) -> Any:
        if payload:
            self._sasl_oauth_token_provider.forget()
            raise SaslAuthenticationFailed("the broker refused the token")
        return await super().step(payload)


conn.OAuthAuthenticator = OAuthAuthenticator


async def close(client: AIOKafkaConsumer | AIOKafkaProducer) -> None:
    """Neither hangs nor fails when the broker is gone, and gives up unacknowledged records.

    Past the deadline, closing goes on in the background.
    """
    task = asyncio.create_task(_close(client))
    _unfinished.add(task)
    task.add_done_callback(_unfinished.discard)
    await asyncio.wait([task], timeout=CLOSE_DEADLINE)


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


async def committed_metadata(
    consumer: AIOKafkaConsumer, partitions: Collection[TopicPartition]
) -> dict[TopicPartition, str]:
    # The public `committed` makes this call, and drops the metadata.
    commits = await consumer._coordinator.fetch_committed_offsets(list(partitions))
    return {partition: commit.metadata or "" for partition, commit in commits.items()}


@asynccontextmanager
async def connect(address: Address, **options: Any) -> AsyncIterator[AIOKafkaConnection]:
    """A connection to one broker. Unlike a client, it raises what went wrong."""
    connection = AIOKafkaConnection(*address, **options)
    await connection.connect()
    try:
        yield connection
    finally:
        connection.close()


def parse_addresses(servers: list[str]) -> list[Address]:
    return [(host, port) for host, port, _ in collect_hosts(servers, randomize=False)]


def metadata_request(*topics: str) -> object:
    """Asks for the brokers and for these topics, without creating them."""
    if not topics:
        return MetadataRequest([])
    return MetadataRequest(list(topics), allow_auto_topic_creation=False)


def coordinator_request(group: str) -> object:
    return FindCoordinatorRequest(group, GROUP_COORDINATOR)
