"""Feeds one scorer a sample of the stream, in the background and as fast as its budget allows."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress

from ragmeter.model.observation import Observation, Sample
from ragmeter.model.sink import Reading
from ragmeter.sampling.budget import SAVED_COST, Budget, OverBudgetError, now
from ragmeter.sampling.candidates import Candidates, Place, draw
from ragmeter.sampling.scorer import SampledScorer

log = logging.getLogger(__name__)

# As many events may wait as can be scored in this time. With a fixed sample rate the others are
# lost, and not stood for, so more may wait.
WAIT_SECONDS, WAIT_SECONDS_AT_FIXED_RATE = 5, 60
MAX_WAITING = 1_000
MAX_HELD_BYTES = 48 * 2**20
# Events' worth of cost to have in hand at a start: a reservation is several times the likely cost.
HEADROOM = 4
SMOOTHING = 0.05
OVER_BUDGET = "an event can cost more than the %s may save up; raise %s"

Report = Callable[[Observation, Sample | None], None]
"""Takes an event that is no longer pending, with its sample unless it lost its place."""


class Sampler:
    """Chooses events fairly, has the scorer complete them, and weights them to stand for all.

    `offer` never waits. Whenever it raises an observation's `pending`, `report` is called once,
    later. No event is scored after it has waited `max_wait` seconds. An empty retrieval is never
    sampled: it is known to score 0, and a failing scorer would leave nothing else in the sample.
    """

    def __init__(self, scorer: SampledScorer, report: Report, max_wait: float) -> None:
        self.scorer = scorer
        self.budget = Budget(scorer.limits)
        self._report = report
        self._max_wait = max_wait
        self._candidates = Candidates(fresh_seconds=max_wait / 2)
        self._arrived = asyncio.Event()
        self._chances: dict[str, float] = {}
        self._held: dict[int, int] = {}
        """The bytes of each pending observation, by its identity."""
        self._held_bytes = 0
        self._cost_under_way = self._last_expected_cost = 0.0
        self._mean_cost = self._mean_seconds = 0.0
        self._completed = 0
        self._places = 0.0
        self._count_places()

    def offer(self, observation: Observation) -> None:
        """Notes on the observation which metrics it is eligible for, and whether it is pending."""
        event, scorer = observation.event, self.scorer
        if not scorer.covers(event):
            return
        plan = scorer.plan(event)
        if not plan.metrics:
            observation.result.skipped.update(plan.skipped)
        observation.eligible += tuple(plan.metrics)
        if not plan.metrics or observation.late or event.retrieved_nothing:
            return
        rate, luck = scorer.limits.sample_rate, draw(event, scorer.name)
        if rate and luck >= rate:
            return
        if not self._held:  # the budget has been growing since it was last looked at
            self._count_places()
        places = self._places if self._held_bytes < MAX_HELD_BYTES / 2 else 0
        has_room = self._candidates.has_room(observation.pipeline, places)
        if self._held_bytes > MAX_HELD_BYTES or (rate and not has_room):
            self._hold(observation)
            self._shed_soon(Place(observation, now(), 1 / (rate or 1), now()))
        elif has_room:
            self._hold(observation)
            self._candidates.open(observation, 1 / (rate or 1), now())
            self._arrived.set()
        elif (loser := self._candidates.compete(observation, luck, now())) is not observation:
            self._hold(observation)
            self._release_soon(loser, None)

    def forget(self, pipeline: str) -> None:
        self._chances.pop(pipeline, None)
        for place in self._candidates.forget(pipeline):
            self._shed_soon(place)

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
                    task = self._start(*await self._next(), tasks)
                    task.add_done_callback(lambda _: slots.release())
        finally:
            while self._candidates:
                self._shed_soon(self._candidates.take()[1])
            await asyncio.sleep(0)  # so that they are reported

    async def drain(self, seconds: float) -> None:
        """Waits at most this long for every pending event to be reported."""
        deadline = now() + seconds
        while self._held and now() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    async def _next(self) -> tuple[Sample, float]:
        """The next sample that can be scored and its expected cost, once the budget allows it."""
        while True:
            while not self._candidates:
                self._arrived.clear()
                await self._arrived.wait()
            # Before the place is taken, so that no event's own cost affects its chance.
            allowed = await self._wait_for_budget()
            self._count_places()
            if not self._candidates:
                continue
            pipeline, place = self._candidates.take()
            sample = self._sample(place)
            self._chances[pipeline] = 1 / place.weight
            cost = self.scorer.expected_cost(sample.event, sample.metrics)
            in_time = now() - place.taken_at <= self._max_wait
            affordable = allowed and cost <= self.budget.cost.largest_reservation
            if cost > self.scorer.limits.cost * SAVED_COST:  # it would hold up others for hours
                log.error(OVER_BUDGET, self.scorer.name, self.scorer.limits.setting)
                sample.outcome = "failed"
                sample.give_up("over_budget")
            elif affordable and in_time and not self.scorer.paused:
                self._candidates.charge(pipeline, self._part_of_the_budget(cost))
                return sample, cost
            self._candidates.charge(pipeline, self._part_of_the_budget(0))
            self._release_soon(place.holder, sample)

    async def _wait_for_budget(self) -> bool:
        """Takes one event's allowance. False if this replica has no share of the budget."""
        events, cost = self.budget.events, self.budget.cost
        while cost.limit:
            in_hand = min(HEADROOM * self._last_expected_cost, cost.capacity / 2)
            if (shortfall := self._cost_under_way + in_hand - cost.balance()) < 1e-9:
                break
            await cost.wait(shortfall)
        with suppress(OverBudgetError):
            await events.reserve(1)
            events.settle(1, 1)
            return True
        return False

    def _start(self, sample: Sample, cost: float, tasks: asyncio.TaskGroup) -> asyncio.Task[None]:
        def finish(_: object) -> None:  # a callback, since a task can be cancelled before it starts
            self._cost_under_way -= cost
            self.budget.cost.settle(0, 0)  # wakes whoever waits for this event to end
            self._release_soon(sample.observation, sample)

        self._cost_under_way += cost
        self._last_expected_cost = cost
        task = tasks.create_task(self._complete(sample))
        task.add_done_callback(finish)
        return task

    async def _complete(self, sample: Sample) -> None:
        start, ledger = now(), sample.ledger
        await self.scorer.run(sample, self.budget.cost)
        if ledger.failure == "over_budget" and self.budget.cost.limit:
            log.error(OVER_BUDGET, self.scorer.name, self.scorer.limits.setting)
        self._completed += 1
        step = max(SMOOTHING, 1 / self._completed)
        self._mean_cost += step * (ledger.cost - self._mean_cost)
        self._mean_seconds += step * (now() - start - self._mean_seconds)

    def _part_of_the_budget(self, cost: float) -> float:
        """How many seconds of the tighter limit an event takes."""
        limits = self.scorer.limits
        return max(cost * limits.period / limits.cost, 60 / limits.events_per_minute)

    def _count_places(self) -> None:
        """Works out how many events could be scored in the time that they may wait."""
        limits, events, cost = self.scorer.limits, self.budget.events, self.budget.cost
        seconds = WAIT_SECONDS_AT_FIXED_RATE if limits.sample_rate else WAIT_SECONDS
        self._places = min(
            MAX_WAITING,
            events.balance() + events.per_second * seconds,
            (cost.balance() + cost.per_second * seconds) / max(self._mean_cost, 1e-12),
            limits.concurrency * seconds / max(self._mean_seconds, 1e-12),
        )

    def _sample(self, place: Place) -> Sample:
        sample = self.scorer.sample(place.holder, self.scorer.plan(place.holder.event), "shed")
        sample.weight, sample.result.sample_chance = place.weight, 1 / place.weight
        return sample

    def _hold(self, observation: Observation) -> None:
        observation.pending += 1
        self._held[id(observation)] = size = observation.event.footprint()
        self._held_bytes += size

    def _shed_soon(self, place: Place) -> None:
        self._release_soon(place.holder, self._sample(place))

    def _release_soon(self, observation: Observation, sample: Sample | None) -> None:
        """Not at once, since the sinks may not have heard of the event yet."""
        self._held_bytes -= self._held.pop(id(observation))
        asyncio.get_running_loop().call_soon(self._report, observation, sample)
