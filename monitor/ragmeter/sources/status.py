"""The state of a source, for probes and metrics."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ragmeter.model.record import Traffic
from ragmeter.model.sink import Reading


@dataclass
class SourceStatus:
    broker_up: bool = False
    assigned: bool = False
    """The group has told this replica which partitions are its own, even if none are."""
    on_traffic: Callable[[Traffic], None] | None = None
    """If it is set, the source calls it after each rebalance and about once a minute."""
    lag: dict[tuple[str, int], int] = field(default_factory=dict)
    """By topic and partition."""
    records: int = 0
    expired_records: int = 0

    @property
    def ready(self) -> bool:
        return self.broker_up and self.assigned

    def readings(self) -> Iterator[Reading]:
        yield Reading("broker_up", self.broker_up)
        yield Reading("records", self.records)
        yield Reading("expired_records", self.expired_records)
        for (topic, partition), records in self.lag.items():
            labels = {"topic": topic, "partition": str(partition)}
            yield Reading("consumer_lag_records", records, labels)
