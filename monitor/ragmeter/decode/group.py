"""What the join expects of the things that wait in it."""

from abc import ABC, abstractmethod
from typing import Generic, Literal, NamedTuple, TypeVar

from ragmeter.model.event import Event, Position, Refusal

Item = TypeVar("Item")
Outcomes = list[Event | Refusal]
Readiness = Literal["open", "likely", "certain"]
Cause = Literal["likely", "certain", "deadline", "memory"]


class Arrival(NamedTuple):
    source: Position
    position: int
    read_by_v1: bool = False
    """Version 0.1 has read this record, and gave outcomes by its own rule."""


class Group(ABC, Generic[Item]):
    """All that has arrived under one key."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.lost = False
        """Part of it was given up for lack of memory, so what is left may mislead."""

    @property
    @abstractmethod
    def waiting(self) -> bool:
        """Whether it owes an outcome."""

    @property
    @abstractmethod
    def expecting(self) -> bool:
        """Whether it holds something that a later item needs, such as an early answer."""

    @abstractmethod
    def add(self, items: list[Item], arrival: Arrival) -> Readiness:
        """A group that is "likely" whole is closed after a few seconds, a "certain" one at once.

        A replay must give the same, though it may lack what came before the waiting item.
        """

    @abstractmethod
    def close(self, position: int, cause: Cause, replay: bool = False) -> Outcomes:
        """Ends the wait of what arrived up to `position`, or for which `add` gave that cause.

        In a `replay` an earlier reader has given the outcomes, and they are ignored.
        """

    @abstractmethod
    def size(self) -> int:
        """The bytes that it holds. This is asked after every change."""

    def forget(self, position: int) -> None:
        """Drops what arrived up to `position`, none of which is waiting."""

    def is_needed_later(self) -> bool:
        """Whether later items would mislead without it, though it is not expecting them."""
        return False

    def looks_whole(self) -> bool:
        """Whether a few quiet seconds are enough, going by all that it holds.

        Unlike `add`, this may differ in a replay. So it counts only for the oldest group.
        """
        return False

    def can_close_early(self, quiet: bool) -> bool:
        """Whether, with memory short, its outcomes are those that waiting would give."""
        return False
