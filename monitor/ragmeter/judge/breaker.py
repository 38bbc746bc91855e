"""Pauses the judge while its provider is down."""

import asyncio
import logging

from ragmeter.judge.model import OUTAGE, TRANSIENT
from ragmeter.sampling.budget import now

log = logging.getLogger(__name__)

FAILED_EVENTS = 5
PROBE_SECONDS = 15
PATIENCE_SECONDS = 60


class Breaker:
    """Pauses after several events in a row meet an outage, until one gets through again."""

    def __init__(self) -> None:
        self._failures = 0
        self._next_probe = self._retry_deadline = 0.0

    @property
    def paused(self) -> bool:
        return self._failures >= FAILED_EVENTS

    @property
    def waiting_to_probe(self) -> bool:
        return self.paused and now() < self._next_probe

    async def wait(self) -> None:
        """Until an event would be admitted, unless the outage is not the kind that passes."""
        while self.waiting_to_probe and now() < self._retry_deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    def admit(self) -> bool:
        """While paused, lets one event through now and then as a probe."""
        if self.waiting_to_probe:
            return False
        self._next_probe = now() + PROBE_SECONDS
        return True

    def record(self, failure: str | None) -> None:
        """Takes the outcome of an event that reached the provider."""
        was_paused = self.paused
        self._failures = self._failures + 1 if failure in OUTAGE else 0
        if self.paused and not was_paused:
            self._next_probe = now() + PROBE_SECONDS
            self._retry_deadline = now() + PATIENCE_SECONDS * (failure in TRANSIENT)
            log.error("the judge is paused until a probe succeeds", extra={"cause": failure})
        elif was_paused and not self.paused:
            log.info("the judge is back")
