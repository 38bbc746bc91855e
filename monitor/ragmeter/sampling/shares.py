"""Gives each pipeline a fair share of the events that the budget affords."""

import hashlib
import math
from collections.abc import Iterable

from ragmeter.model.event import Event
from ragmeter.sampling.budget import now

MEMORY_SECONDS = 60
REFRESH_SECONDS = 1
FORGOTTEN_SECONDS = 10 * MEMORY_SECONDS


def draw(event: Event, scorer: str) -> float:
    """A number from 0 to 1 that is the same on every replica and on every replay.

    Each scorer has its own, so that their samples are independent.
    """
    identity = f"{scorer}\0{event.pipeline}\0{event.event_id}".encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest()) / 2**64


def fair_level(rates: Iterable[float], affordable: float) -> float:
    """The most that one pipeline gets, when those that need less keep all their events."""
    ascending = sorted(rates)
    for taken, rate in enumerate(ascending[:-1]):
        if rate >= (level := affordable / (len(ascending) - taken)):
            return level
        affordable -= rate
    return affordable


class Shares:
    def __init__(self) -> None:
        # For each pipeline, its events a second and when that was so. Every event comes here, so
        # it is no TTL cache; `prometheus.max_pipelines` already caps the names.
        self._rates: dict[str, tuple[float, float]] = {}
        self._level_share = 1.0
        self._refreshed = -math.inf

    def _rate(self, pipeline: str, moment: float) -> float:
        rate, then = self._rates.get(pipeline, (0.0, moment))
        return rate * math.exp((then - moment) / MEMORY_SECONDS)

    def chance(self, pipeline: str, affordable: float) -> float:
        """Counts an event, and gives its chance when the budget affords this many a second."""
        moment = now()
        rate = self._rate(pipeline, moment) + 1 / MEMORY_SECONDS
        self._rates[pipeline] = rate, moment
        if moment - self._refreshed >= REFRESH_SECONDS and affordable:
            self._refresh(moment, affordable)
        return min(1.0, affordable * self._level_share / rate)

    def _refresh(self, moment: float, affordable: float) -> None:
        for name, (_, then) in list(self._rates.items()):
            if moment - then >= FORGOTTEN_SECONDS:
                del self._rates[name]
        rates = [self._rate(name, moment) for name in self._rates]
        self._level_share = fair_level(rates, affordable) / affordable
        self._refreshed = moment
