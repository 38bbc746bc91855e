"""Feeds one scorer a sample of the stream, in the background and as fast as its budget allows."""

import asyncio
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import suppress

from ragmeter.model.observation import Observation, Sample
from ragmeter.model.sink import Reading
from ragmeter.sampling.budget import Budget, OverBudgetError
from ragmeter.sampling.scorer import SampledScorer
from ragmeter.sampling.shares import Shares, draw

log = logging.getLogger(__name__)

# The sample rate is steered by the backlog of sampled events. A short one keeps the allowance in
# use, every HALVING more events halve the rate, and at LEAST_PACE sampled events are shed.
BACKLOG = 4
HALVING = 6
LEAST_PACE = 1 / 32
MAX_HELD_CHARACTERS = 30_000_000
# Events' worth of cost to keep in hand: a reservation is several times the likely cost.
HEADROOM = 4
SMOOTHING = 0.05
GUESSES = 100
OVER_BUDGET = "an event can cost more than the %s may save up; raise %s"


def _pace(spare_events: float) -> float:
    return math.exp2(min(1, spare_events / HALVING))


class Sampler:
    """Chooses events, has the scorer complete them, and passes each to `report` exactly once.

    `offer` never waits. What the budget or the queue has no room for is reported as shed.
    """

    def __init__(self, scorer: SampledScorer, report: Callable[[Sample], None]) -> None:
        self.scorer = scorer
        self.budget = Budget(scorer.limits)
        self._report = report
        self._shares = Shares()
        self._chances: dict[str, float] = {}
        self._queue: asyncio.Queue[Sample] = asyncio.Queue()
        self._waiting = self._unfinished = self._held_characters = 0
        # An event's cost: guessed from those offered, until some have finished.
        self._mean_cost = 0.0
        self._offered = self._finished = 0
        self._success = 1.0

    def offer(self, observation: Observation) -> None:
        """Notes on the observation which metrics it is eligible for, and whether it is sampled.

        The chance is fixed before the draw is looked at, so weighting by it is unbiased.
        """
        event, scorer = observation.event, self.scorer
        if not scorer.covers(event) or not (plan := scorer.plan(event)).metrics:
            return
        observation.eligible += tuple(plan.metrics)
        if observation.late:
            return
        if not self._finished and self._offered < GUESSES and event.retrieved_contexts:
            self._guess(scorer.expected_cost(event, plan.metrics))
        affordable, pace = self._affordable()
        chance = scorer.limits.sample_rate or self._shares.chance(observation.pipeline, affordable)
        self._chances[observation.pipeline] = chance
        if draw(event, scorer.name) >= chance:
            return
        # Such an event would keep all others waiting for hours.
        over_budget = scorer.expected_cost(event, plan.metrics) > self.budget.cost.capacity
        sample = scorer.sample(observation, plan, "over_budget" if over_budget else "shed")
        sample.weight, sample.result.sample_chance = 1 / chance, chance
        observation.pending += 1
        if over_budget:
            sample.outcome = "failed"
            log.error(OVER_BUDGET, scorer.name, scorer.limits.setting)
        if over_budget or pace < LEAST_PACE or self._held_characters > MAX_HELD_CHARACTERS:
            asyncio.get_running_loop().call_soon(self._report, sample)
            return
        self._waiting += 1
        self._unfinished += 1
        self._held_characters += event.size()
        self._queue.put_nowait(sample)

    def forget(self, pipeline: str) -> None:
        self._chances.pop(pipeline, None)

    def readings(self) -> Iterator[Reading]:
        for pipeline, chance in self._chances.items():
            yield Reading(f"{self.scorer.name}_sample_ratio", chance, {"pipeline": pipeline})
        yield from self.scorer.readings(self.budget)

    async def run(self) -> None:
        """Works until it is cancelled, and then reports what is left as shed."""
        slots = asyncio.Semaphore(self.scorer.limits.concurrency)
        try:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    await slots.acquire()
                    sample = await self._queue.get()
                    if await self._admit(sample):
                        task = tasks.create_task(self._complete(sample))
                        task.add_done_callback(lambda _: slots.release())
                    else:
                        slots.release()
        finally:
            while not self._queue.empty():
                self._finish(self._queue.get_nowait())

    async def drain(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._queue.join(), seconds)

    def _guess(self, cost: float) -> None:
        if cost <= self.budget.cost.capacity:
            self._offered += 1
            self._mean_cost += (cost - self._mean_cost) / self._offered

    def _affordable(self) -> tuple[float, float]:
        """Events to sample per second, and that as a share of the pace of the tighter limit."""
        events, cost = self.budget.events, self.budget.cost
        # A large budget moves a longer backlog in the same time.
        scale = min(10, max(1, events.per_second))
        pace = _pace(BACKLOG - self._waiting / scale)
        rate = events.per_second * pace
        if not self._mean_cost:
            return rate, pace
        cost_pace = _pace(cost.balance() / self._mean_cost - self._unfinished - HEADROOM)
        return min(rate, cost.per_second / self._mean_cost * cost_pace), min(pace, cost_pace)

    async def _admit(self, sample: Sample) -> bool:
        """Waits for the event's allowance, or else sheds it."""
        admitted = False
        try:
            if not sample.event.retrieved_contexts:
                admitted = not self.scorer.paused  # costs nothing, but must not be the whole sample
            elif not self.scorer.paused:
                with suppress(OverBudgetError):
                    await self.budget.events.reserve(1)
                    self.budget.events.settle(1, 1)
                    admitted = True
        finally:
            self._waiting -= 1
            if not admitted:
                self._finish(sample)
        return admitted

    async def _complete(self, sample: Sample) -> None:
        try:
            await self.scorer.complete(sample, self.budget.cost)
            self._learn(sample)
        finally:
            self._finish(sample)

    def _learn(self, sample: Sample) -> None:
        ledger = sample.ledger
        if ledger.failure or sample.result.scores:
            sample.outcome = "failed" if ledger.failure else "judged"
        if ledger.failure == "over_budget" and self.budget.cost.limit:
            log.error(OVER_BUDGET, self.scorer.name, self.scorer.limits.setting)
        if not sample.event.retrieved_contexts:
            # Empty retrievals never fail. Unless they lose as much weight as the others do, a
            # failing scorer would look like failing retrieval.
            sample.weight *= self._success
            return
        self._success += SMOOTHING * ((sample.outcome == "judged") - self._success)
        if sample.outcome == "judged" or ledger.cost:
            self._finished += 1
            step = max(SMOOTHING, 1 / (self._finished + 1))
            self._mean_cost += step * (ledger.cost - self._mean_cost)

    def _finish(self, sample: Sample) -> None:
        self._unfinished -= 1
        self._held_characters -= sample.event.size()
        self._queue.task_done()
        self._report(sample)
