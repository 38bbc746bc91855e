"""What the pipeline expects of a stream of records."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from ragmeter.model.record import Checkpoint, Delivery, Partition


class Batch(Protocol):
    """What one poll gave. Every batch must be acknowledged once, in the order of delivery."""

    @property
    def deliveries(self) -> Sequence[Delivery]: ...

    @property
    def abandoned(self) -> bool:
        """Its records will be delivered again, here or elsewhere, so its results are not wanted."""

    def acknowledge(self, checkpoints: Mapping[Partition, Checkpoint]) -> None:
        """Says that its results are safe, and where each partition may now resume."""


class Source(Protocol):
    """Delivers each record at least once. It waits while a few batches are unacknowledged."""

    async def run(self, deliver: Callable[[Batch], None], stop: asyncio.Event) -> None:
        """Outlasts any outage. After `stop` it waits a while for acknowledgements, and returns."""
