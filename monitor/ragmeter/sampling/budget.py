"""Allowances that start empty and fill at a steady pace, so that no restart can overspend."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ragmeter.model.record import Traffic

DAY = 86_400
# The part of a limit that can be saved up. The pace leaves it out, so that savings and pace
# together never pass the limit in any one minute or day.
SAVED_EVENTS = 1 / 60
SAVED_COST = 0.04
# No single reservation may be a larger part of a replica's limit.
LARGEST_RESERVATION = 0.5
# The part of the group's limits that is spread evenly, so that an idle partition can start.
SPREAD_EVENLY = 0.02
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
    """A token bucket whose takers reserve the most that they may need, and settle afterwards.

    Among many replicas, a bucket can be smaller than one reservation, which is several times the
    likely cost. Such a reservation waits for a full bucket, and until the share that this process
    has earned and not spent since it started covers all of it.
    """

    def __init__(self, limit: float, period: float, saved: float, least_capacity: float) -> None:
        self._group_limit = limit
        self._period = period
        self._saved = saved
        self._least_capacity = least_capacity
        self.limit = 0.0
        """This replica's share."""
        self.unused = 0.0
        self._balance = self._reserved = self._unspent = 0.0
        self._updated = now()
        self._largest_payment = self._paid_at = 0.0
        self._turn = asyncio.Lock()
        self._changed = asyncio.Event()

    @property
    def per_second(self) -> float:
        return (self.limit - self._savings) / self._period

    @property
    def capacity(self) -> float:
        return self._least_capacity + self._savings

    @property
    def largest_reservation(self) -> float:
        return max(self.capacity, self.limit * LARGEST_RESERVATION)

    @property
    def _savings(self) -> float:
        """They grow to hold the largest recent payment, or that could pass the limit."""
        payment = self._largest_payment - self._least_capacity
        return max(self.limit * self._saved, min(payment, self.limit * LARGEST_RESERVATION))

    def balance(self) -> float:
        """What has accrued and is not yet spent, reservations included."""
        seconds = (moment := now()) - self._updated
        earned = self._balance + seconds * self.per_second
        self._balance, self._updated = min(earned, self.capacity), moment
        self.unused += earned - self._balance
        self._unspent += seconds * self.limit / self._period
        return self._balance

    def set_share(self, share: float) -> None:
        if (limit := self._group_limit * share) != self.limit:
            self.balance()
            self.limit = limit
            self._changed.set()

    async def reserve(self, amount: float) -> None:
        """Waits, first come first served, until the amount is there."""
        async with self._turn:
            while (shortfall := self._shortfall(amount)) > ROUNDING:
                if amount > self.largest_reservation or not self.limit:
                    raise OverBudgetError
                await self.wait(shortfall)
            self._reserved += amount

    async def wait(self, amount: float) -> None:
        """Returns when this much more has accrued, or sooner if anything else changes."""
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(amount / self.per_second + 1e-6):
                await self._changed.wait()

    def settle(self, reserved: float, spent: float) -> None:
        self._balance = self.balance() - spent
        self._unspent -= spent
        self._reserved -= reserved
        if spent >= self._largest_payment or self._updated - self._paid_at > self._period:
            self._largest_payment, self._paid_at = spent, self._updated
        self._changed.set()

    def _shortfall(self, amount: float) -> float:
        in_the_bucket = min(amount, self.capacity) - self.balance()
        return self._reserved + max(in_the_bucket, amount - self._unspent)


class Budget:
    """This replica's allowances. Those that the group shares stay empty until `follow`."""

    def __init__(self, limits: Limits) -> None:
        self.events = Allowance(limits.events_per_minute, 60, SAVED_EVENTS, least_capacity=1)
        self.cost = Allowance(limits.cost, limits.period, SAVED_COST, least_capacity=0)
        self._limits = limits
        self.follow(Traffic([], []))

    def follow(self, traffic: Traffic) -> None:
        limits = self._limits
        share = share_of(traffic, limits.events_per_minute) if limits.for_the_group else 1
        self.events.set_share(share)
        self.cost.set_share(share)


def share_of(traffic: Traffic, events_per_minute: float) -> float:
    """Busy partitions get equal parts, and a quiet one only what it can use.

    Every replica sees the same traffic, so their shares add up to 1.
    """
    if not traffic.own:
        return 0
    everyone = [*traffic.own, *traffic.others]
    even = len(traffic.own) / len(everyone)
    level = fair_level(everyone, events_per_minute)
    own, total = (sum(min(rate, level) for rate in rates) for rates in (traffic.own, everyone))
    return even + (1 - SPREAD_EVENLY) * (own / total - even) if total else even


def fair_level(rates: Sequence[float], affordable: float) -> float:
    """The most that one gets, when those that need less get all that they need."""
    ascending = sorted(rates)
    for taken, rate in enumerate(ascending[:-1]):
        if rate >= (level := affordable / (len(ascending) - taken)):
            return level
        affordable -= rate
    return affordable
