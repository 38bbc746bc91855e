"""What a source delivers, in terms that do not depend on the source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec import Struct

from ragmeter.model.event import Position


class Oversized(bytes):
    """Stands for a value in a batch that was too large to fetch or unpack. It is empty."""


class Record(Struct, gc=False):
    """One message or row. A codec that unwraps it passes on a copy with the inner value."""

    position: Position
    value: Any
    """Bytes as they were sent, or what a parser has made of them."""
    timestamp: float | None = None
    """Seconds since the epoch, used where the event has no time of its own."""
    key: bytes | None = None
    headers: Sequence[tuple[str, bytes | None]] = ()
    traceparent: str | None = None
    event_id: str | None = None
    """These two come from an envelope, and are used where the event has none of its own."""

    def header(self, name: str) -> str | None:
        """The last non-empty header of that name, as text."""
        for key, value in reversed(self.headers):
            if key == name and value:
                return value.decode(errors="replace")
        return None


class Checkpoint(NamedTuple):
    """Where a partition's next reader starts, and what it is told on starting."""

    offset: int
    note: str = ""


@dataclass(eq=False)
class Partition:
    """One unbroken reading of a sequence of records.

    A source makes a new one whenever reading starts again, as after a rebalance. Whatever was
    remembered about the old one must then be forgotten.
    """

    note: str = ""
    """From the checkpoint at which reading starts."""
    share: float = 1
    """Its part of the memory for retrievals that wait for their answers."""


class Delivery(NamedTuple):
    """The next records of one partition, in order."""

    partition: Partition
    records: Sequence[Record]
    idle_at: float | None = None
    """With no records: when the source last confirmed that it has nothing further."""
    last: bool = False
    """No more will come from this partition."""


class Traffic(NamedTuple):
    """The recent records a minute of each partition: this replica's, and the other replicas'."""

    own: Sequence[float]
    others: Sequence[float]
