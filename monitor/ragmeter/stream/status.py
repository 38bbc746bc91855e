"""The state of the stream, for probes and metrics."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

STUCK_SECONDS = 300


@dataclass
class StreamStatus:
    broker_up: bool = False
    assigned: bool = False
    """The group has told this replica which partitions are its own, even if none are."""
    on_share: Callable[[float], None] = lambda share: None
    """Is told this replica's share of the topic's partitions after each rebalance."""
    lag: dict[int, int] = field(default_factory=dict)
    records: int = 0
    expired_records: int = 0
    scoring_since: float | None = None

    @property
    def ready(self) -> bool:
        return self.broker_up and self.assigned

    @property
    def alive(self) -> bool:
        """Waiting for another system never counts as stuck: a restart would not help."""
        return self.scoring_since is None or time.monotonic() - self.scoring_since < STUCK_SECONDS
