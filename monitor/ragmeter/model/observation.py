"""What the pipeline tells the sinks about an event of the stream."""

import time
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from ragmeter.model.event import Event
from ragmeter.model.metric import Metric
from ragmeter.model.result import Result

OTHER = "_other"
"""Stands for all the pipelines, or values of a label, that are beyond the cap."""
Outcome = Literal["judged", "failed", "skipped", "shed"]
"""A sample is skipped for a reason of the event's own, and shed if it never reaches its scorer."""


@dataclass
class Call:
    """One request to a language model."""

    provider: str
    model: str
    start_ns: int = field(default_factory=time.time_ns)
    end_ns: int = 0
    tokens: tuple[int, int] | None = None
    usd: float = 0.0
    failure: str | None = None


@dataclass
class Ledger:
    """What a sampled scorer did for one event. It stays right if the work is cancelled."""

    cost: float = 0.0
    """In the unit of the scorer's budget."""
    calls: list[Call] = field(default_factory=list)
    cache_hits: int = 0
    failure: str | None = None
    """Once one chunk has no verdict, the event's other calls are not worth starting."""


class Observation(Struct, gc=False):
    """A scored event, and what the pipeline has decided about it."""

    event: Event
    result: Result
    """The cheap scores, and those of each sample of this event that has finished."""
    pipeline: str
    """The event's own, or `OTHER`."""
    age: float = 0
    late: bool = False
    """A late event is not sampled, and must stay out of every series that alerts read."""
    eligible: tuple[Metric, ...] = ()
    """The metrics of sampled scorers that it could get, whether or not it is sampled.

    An empty retrieval is never sampled, and counts as 0 on each of them.
    """
    pending: int = 0
    """How many sampled scorers hold it. It may yet lose its place there, and give no sample."""
    calls: tuple[Call, ...] = ()
    """Those made for the samples that have finished."""


@dataclass
class Sample:
    """An event that is put to one sampled scorer."""

    observation: Observation
    scorer: str
    metrics: list[Metric]
    result: Result
    """This scorer's scores and skips alone."""
    ledger: Ledger = field(default_factory=Ledger)
    weight: float = 1
    """How many events it stands for."""
    outcome: Outcome = "shed"

    @property
    def event(self) -> Event:
        return self.observation.event

    def give_up(self, cause: str) -> None:
        """Skips each metric that has no score yet, as the scorer's fault."""
        unscored = (m.name for m in self.metrics if m.name not in self.result.scores)
        self.result.skipped.update(dict.fromkeys(unscored, f"{self.scorer}_{cause}"))
