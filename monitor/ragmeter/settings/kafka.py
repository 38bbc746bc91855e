"""Settings of the Kafka connection and its topics."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ragmeter.settings.base import Duration, Section


def _joined(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, list) else value


ADDRESS = r"\s*(\[[0-9a-fA-F:.]+\]|[\w.-]+)(:\d{1,5})?\s*"
Addresses = Annotated[
    str,
    Field(pattern=f"^{ADDRESS}(,{ADDRESS})*$"),
    BeforeValidator(_joined, json_schema_input_type=str | list[str]),
]
Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]


class KafkaSettings(Section):
    bootstrap_servers: Addresses = "localhost:9092"
    """Brokers as host:port, in a list or separated by commas."""
    topic: Topic = "retrieval-events"
    """The topic that holds the events."""
    group_id: str = Field("ragmeter", min_length=1)
    """The consumer group. Replicas share it."""
    start_from: Literal["earliest", "latest"] = "earliest"
    """Where a new group starts."""
    max_event_age: Duration = 900
    """Older events are scored and published, but neither judged nor seen by alerts."""
    results_topic: Topic | None = None
    """Receives one result per event."""
    dead_letter_topic: Topic | None = None
    """Receives the records that are not events."""

    @model_validator(mode="after")
    def _no_loop(self) -> Self:
        if self.topic in (self.results_topic, self.dead_letter_topic):
            raise ValueError("results_topic and dead_letter_topic must differ from topic")
        return self
