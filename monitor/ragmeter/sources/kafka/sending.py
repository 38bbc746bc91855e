"""Writes to the events' topic, for the demo's made-up traffic."""

from collections.abc import AsyncIterable

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from ragmeter.settings.kafka import KafkaSettings
from ragmeter.sources.kafka.connection import client_options
from ragmeter.sources.kafka.diagnosis import UnusableError


async def send(settings: KafkaSettings, values: AsyncIterable[bytes]) -> None:
    try:
        async with AIOKafkaProducer(**client_options(settings)) as producer:
            async for value in values:
                await producer.send(settings.topics[0], value)
    except KafkaError as error:
        place = f"{settings.topic} at {settings.bootstrap_servers}"
        raise UnusableError(f"cannot send to {place}: {error}") from None
