"""The events that wait for a sampled scorer, and whose turn is next.

When events come faster than they can be scored, a new one competes for the place of one that is
waiting. Each of the n events that wanted a place holds it with a chance of 1 / n, and stands for
all n. So the sample needs no forecast of traffic or costs, and still uses the whole budget.
"""

import hashlib
from collections import deque
from dataclasses import dataclass, field

from ragmeter.model.event import Event
from ragmeter.model.observation import Observation


def draw(event: Event, scorer: str) -> float:
    """A number from 0 to 1 that is the same on every replica and on every replay.

    Each scorer has its own, so that their samples are independent.
    """
    identity = f"{scorer}\0{event.pipeline}\0{event.event_id}".encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest()) / 2**64


@dataclass(slots=True)
class Place:
    holder: Observation
    taken_at: float
    weight: float
    """How many events the holder stands for."""
    contest_began: float
    rivals: int = 1
    """How many events the holder was drawn from."""


@dataclass(slots=True)
class Line:
    """One pipeline's places, roughly from the heaviest to the lightest."""

    places: deque[Place] = field(default_factory=deque)
    next_turn: float = 0


class Candidates:
    """Pipelines take turns, so that each gets an equal part of the budget if it can use it.

    A place that has waited `fresh_seconds` goes to a newer event, so that verdicts are about now.
    """

    def __init__(self, fresh_seconds: float) -> None:
        self._fresh_seconds = fresh_seconds
        self._lines: dict[str, Line] = {}
        self._waiting: dict[str, Line] = {}
        # How much of the budget a pipeline has had by now if it always wanted more.
        self._turn = 0.0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def has_room(self, pipeline: str, places: float) -> bool:
        """Whether the pipeline has less than its part of that many places, or has none."""
        line = self._waiting.get(pipeline)
        return line is None or (len(line.places) + 1) * len(self._waiting) <= places

    def open(self, observation: Observation, weight: float, now: float) -> None:
        line = self._lines.setdefault(observation.pipeline, Line())
        if not line.places:  # an idle pipeline saves up no turns
            line.next_turn = max(line.next_turn, self._turn)
            self._waiting[observation.pipeline] = line
        line.places.append(Place(observation, now, weight, now))

    def compete(self, observation: Observation, luck: float, now: float) -> Observation:
        """Returns the loser: this event, or the one whose place it takes. `luck` is its draw."""
        places = self._waiting[observation.pipeline].places
        place = places[-1]
        place.weight += 1
        if place.weight >= places[0].weight:  # equal weights give the best estimate
            places.rotate()
        if now - place.contest_began > self._fresh_seconds:
            place.contest_began, place.rivals = now, 0
        place.rivals += 1
        if luck * place.rivals >= 1:
            return observation
        loser, place.holder, place.taken_at = place.holder, observation, now
        return loser

    def take(self) -> tuple[str, Place]:
        """The first place of the pipeline that has had least. Call `charge` for it next."""
        pipeline, line = min(self._waiting.items(), key=lambda item: item[1].next_turn)
        self._turn = line.next_turn
        if len(line.places) == 1:
            del self._waiting[pipeline]
        return pipeline, line.places.popleft()

    def charge(self, pipeline: str, amount: float) -> None:
        if line := self._lines.get(pipeline):
            line.next_turn += amount

    def forget(self, pipeline: str) -> list[Place]:
        """Returns the places that it had."""
        self._waiting.pop(pipeline, None)
        return list(self._lines.pop(pipeline, Line()).places)
