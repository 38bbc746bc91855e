"""What the pipeline expects of the places where results go."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ragmeter.model.event import Refusal
from ragmeter.model.observation import Observation, Sample
from ragmeter.model.result import Result


class Reading(NamedTuple):
    """The present value of a counter or gauge that some part of the monitor keeps about itself."""

    name: str
    value: float
    labels: Mapping[str, str] = MappingProxyType({})


class Sink:
    """A place where results go. A subclass overrides the methods that it needs.

    Every method is called on the event loop. Only `store` may hold up the stream.
    """

    async def store(self, results: Sequence[Result], refusals: Sequence[Refusal]) -> None:
        """Returns once a batch is safe. Nothing of it is counted or committed until then."""

    def add(self, observations: Sequence[Observation], refusals: Sequence[Refusal]) -> None:
        """Takes a batch that every sink has stored. It must not block."""

    def add_sample(self, sample: Sample) -> None:
        """Takes a sample that was scored or given up, some time after `add` took its event."""

    def add_finished(self, observation: Observation) -> None:
        """Takes an event that was pending at `add`, once no sampled scorer holds it any more."""

    def forget(self, pipeline: str) -> None:
        """The pipeline has lost its place under the cap, and will count as `OTHER`."""

    async def run(self) -> None:
        """Does any background work, until it is cancelled."""

    async def close(self) -> None:
        """Hands on what is left, and returns within a few seconds even if that fails."""

    def readings(self) -> Iterable[Reading]:
        """Its own figures for /metrics."""
        return ()
