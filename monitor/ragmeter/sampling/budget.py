"""Allowances that start empty and fill at a steady pace, so that no restart can overspend."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

DAY = 86_400
# The part of a limit that can be saved up. The pace leaves it out, so that savings and pace
# together never pass the limit in any one minute or day.
SAVED_EVENTS = 1 / 60
SAVED_COST = 0.04
ROUNDING = 1e-12


class Limits(NamedTuple):
    """What a sampled scorer may use in the stream."""

    cost: float
    """The most that it spends in any `period`, in a unit of its own, such as dollars."""
    period: float
    events_per_minute: float = 600_000
    concurrency: int = 1
    """How many events it works on at once."""
    sample_rate: float | None = None
    """A fixed chance of being sampled. None follows the budget."""
    for_the_group: bool = False
    """The replicas share these limits. Otherwise each has them to itself."""
    setting: str = "its budget"
    """What a user raises to allow a higher cost."""


class OverBudgetError(Exception):
    """The allowance can never cover the reservation."""


def now() -> float:
    return asyncio.get_running_loop().time()


class Allowance:
    """A token bucket whose takers reserve the most that they may need, and settle afterwards."""

    def __init__(self, limit: float, period: float, saved: float, least_capacity: float) -> None:
        self._group_limit = limit
        self._period = period
        self._saved = saved
        self._least_capacity = least_capacity
        self.limit = 0.0
        """This replica's share."""
        self.unused = 0.0
        self._balance = self._reserved = 0.0
        self._updated = now()
        self._turn = asyncio.Lock()
        self._changed = asyncio.Event()

    @property
    def per_second(self) -> float:
        return self.limit * (1 - self._saved) / self._period

    @property
    def capacity(self) -> float:
        return self._least_capacity + self.limit * self._saved

    def balance(self) -> float:
        """What has accrued and is not yet spent, reservations included."""
        moment = now()
        earned = self._balance + (moment - self._updated) * self.per_second
        self._balance, self._updated = min(earned, self.capacity), moment
        self.unused += earned - self._balance
        return self._balance

    def set_share(self, share: float) -> None:
        if (limit := self._group_limit * share) != self.limit:
            self.balance()
            self.limit = limit
            self._changed.set()

    async def reserve(self, amount: float) -> None:
        """Waits, first come first served, until the amount is there."""
        async with self._turn:
            while (shortfall := amount + self._reserved - self.balance()) > ROUNDING:
                if amount > self.capacity or not self.limit:
                    raise OverBudgetError
                self._changed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(shortfall / self.per_second + 1e-6):
                        await self._changed.wait()
            self._reserved += amount

    def settle(self, reserved: float, spent: float) -> None:
        self._balance = self.balance() - spent
        self._reserved -= reserved
        self._changed.set()


class Budget:
    """This replica's allowances. Those that the group shares stay empty until `set_share`."""

    def __init__(self, limits: Limits) -> None:
        self.events = Allowance(limits.events_per_minute, 60, SAVED_EVENTS, least_capacity=1)
        self.cost = Allowance(limits.cost, limits.period, SAVED_COST, least_capacity=0)
        self._shared = limits.for_the_group
        self.set_share(0)

    def set_share(self, share: float) -> None:
        for allowance in (self.events, self.cost):
            allowance.set_share(share if self._shared else 1)
