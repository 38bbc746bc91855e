"""What a scorer must do if it is cheap enough for every event."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

from ragmeter.model.event import Event
from ragmeter.model.metric import Metric, Skip, Verdicts
from ragmeter.settings import Settings
from ragmeter.settings.hooks import Hooks


class CheapScorer(ABC):
    """Says which of an event's chunks are relevant, with no I/O.

    Any concrete subclass in a module of `ragmeter.metrics` is used.
    """

    metrics: ClassVar[Sequence[Metric]]
    """The metrics that follow from its verdicts. They all have the same `needs`."""

    def __init__(self, settings: Settings, hooks: Hooks) -> None:
        self.settings = settings

    @classmethod
    def baseline(cls, settings: Settings, metric: Metric) -> list[object]:
        """Whatever changes the metric's scores. When this changes, a new baseline starts."""
        return []

    @abstractmethod
    def verdicts(self, events: Sequence[Event]) -> Iterable[Verdicts | Skip]:
        """For each event in turn, a verdict on each chunk, or the reason why there are none.

        Every event has the fields that the metrics need. Several threads may call it at once.
        """
