"""Judges a sample of the stream in the background, as fast as the budget allows."""

import asyncio
import logging
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from ragmeter.events.event import Event
from ragmeter.judge.budget import Budget
from ragmeter.judge.judge import Judge, Judgement
from ragmeter.judge.model import JudgeError, Model
from ragmeter.judge.sampler import Sampler, draw
from ragmeter.metrics import MetricName
from ragmeter.scoring.result import Result
from ragmeter.scoring.scorer import Scorer
from ragmeter.settings.judge import JudgeSettings

log = logging.getLogger(__name__)

# The sample rate is steered by the backlog of sampled events. A short one keeps the allowance in
# use, every HALVING more events halve the rate, and at LEAST_PACE sampled events are shed.
BACKLOG = 4
HALVING = 6
LEAST_PACE = 1 / 32
MAX_HELD_CHARACTERS = 30_000_000
# Events' worth of dollars to keep in hand: a reservation counts a token per byte, not per four.
HEADROOM = 4
SMOOTHING = 0.05
GUESSES = 100
OVER_BUDGET = "an event can cost more than an hour's budget; raise judge.usd_per_day"


@dataclass
class Sample:
    """A sampled event, once it is judged or given up."""

    judgement: Judgement
    pipeline: str
    weight: float
    """How many events it stands for."""
    outcome: Literal["judged", "failed", "shed"] = "shed"


def _pace(spare_events: float) -> float:
    return math.exp2(min(1, spare_events / HALVING))


class SampledJudge:
    def __init__(
        self,
        model: Model,
        settings: JudgeSettings,
        scorer: Scorer,
        report: Callable[[Sample], None],
    ) -> None:
        self.budget = Budget(settings)
        self.judge = Judge(model, settings, scorer, self.budget.usd)
        self._settings = settings
        self._report = report
        self._sampler = Sampler()
        self._queue: asyncio.Queue[Sample] = asyncio.Queue()
        self._waiting = self._unfinished = self._held_characters = 0
        # An event's cost: guessed from those offered, until some have finished.
        self._mean_usd = 0.0
        self._offered = self._finished = 0
        self._success = 1.0

    def eligible_metrics(self, event: Event) -> list[MetricName]:
        pipelines, labels = self._settings.pipelines, self._settings.labels
        if pipelines is not None and event.pipeline not in pipelines:
            return []
        if labels and any(event.label(key) not in values for key, values in labels.items()):
            return []
        return self.judge.plan(event)[0]

    def offer(self, event: Event, scored: Result, pipeline: str) -> tuple[float, bool]:
        """An eligible event's chance, and whether it is sampled and so will be reported.

        The chance is fixed before the draw is looked at, so weighting by it is unbiased.
        """
        guessing = not self._finished and self._offered < GUESSES
        if guessing and event.retrieved_contexts and not self._too_dear(event):
            self._offered += 1
            self._mean_usd += (self.judge.expected_cost(event) - self._mean_usd) / self._offered
        affordable, pace = self._affordable()
        chance = self._settings.sample_rate or self._sampler.chance(pipeline, affordable)
        if draw(event) >= chance:
            return chance, False
        cause = "over_budget" if self._too_dear(event) else "shed"
        sample = Sample(self.judge.unjudged(event, scored, cause), pipeline, 1 / chance)
        sample.judgement.judged.sample_chance = chance
        if cause == "over_budget":
            sample.outcome = "failed"
            log.error(OVER_BUDGET)
            self._report(sample)
        elif pace < LEAST_PACE or self._held_characters > MAX_HELD_CHARACTERS:
            self._report(sample)
        else:
            self._waiting += 1
            self._unfinished += 1
            self._held_characters += event.size()
            self._queue.put_nowait(sample)
        return chance, True

    def _too_dear(self, event: Event) -> bool:
        """Such an event would keep all others waiting for hours."""
        return self.judge.expected_cost(event) > self.budget.usd.capacity

    def _affordable(self) -> tuple[float, float]:
        """Events to sample per second, and that as a share of the pace of the tighter limit."""
        events, usd = self.budget.events, self.budget.usd
        # A large budget moves a longer backlog in the same time.
        scale = min(10, max(1, events.per_second))
        pace = _pace(BACKLOG - self._waiting / scale)
        rate = events.per_second * pace
        if not self._mean_usd:
            return rate, pace
        usd_pace = _pace(usd.balance() / self._mean_usd - self._unfinished - HEADROOM)
        return min(rate, usd.per_second / self._mean_usd * usd_pace), min(pace, usd_pace)

    async def run(self) -> None:
        slots = asyncio.Semaphore(self._settings.concurrency)
        try:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    await slots.acquire()
                    sample = await self._queue.get()
                    if await self._admit(sample):
                        task = tasks.create_task(self._judge(sample))
                        task.add_done_callback(lambda _: slots.release())
                    else:
                        slots.release()
        finally:
            while not self._queue.empty():
                self._finish(self._queue.get_nowait())

    async def drain(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._queue.join(), seconds)

    async def _admit(self, sample: Sample) -> bool:
        """Waits for the event's allowance, or else sheds it."""
        breaker, admitted = self.judge.breaker, False
        try:
            if not sample.judgement.event.retrieved_contexts:
                admitted = not breaker.paused  # needs no call, but must not be the whole sample
            elif not breaker.closed_to_all:
                with suppress(JudgeError):
                    await self.budget.events.reserve(1)
                    self.budget.events.settle(1, 1)
                    admitted = True
        finally:
            self._waiting -= 1
            if not admitted:
                self._finish(sample)
        return admitted

    async def _judge(self, sample: Sample) -> None:
        judgement = sample.judgement
        try:
            await self.judge.complete(judgement)
            self._learn(sample)
        finally:
            self._finish(sample)

    def _learn(self, sample: Sample) -> None:
        ledger = sample.judgement.ledger
        if ledger.failure or sample.judgement.judged.scores:
            sample.outcome = "failed" if ledger.failure else "judged"
        if ledger.failure == "over_budget" and self.budget.usd.limit:
            log.error(OVER_BUDGET)
        if not sample.judgement.event.retrieved_contexts:
            # Empty retrievals never fail. Unless they lose as much weight as the others do, a
            # failing judge would look like failing retrieval.
            sample.weight *= self._success
            return
        self._success += SMOOTHING * ((sample.outcome == "judged") - self._success)
        if sample.outcome == "judged" or ledger.usd:
            self._finished += 1
            step = max(SMOOTHING, 1 / (self._finished + 1))
            self._mean_usd += step * (ledger.usd - self._mean_usd)

    def _finish(self, sample: Sample) -> None:
        self._unfinished -= 1
        self._held_characters -= sample.judgement.event.size()
        self._queue.task_done()
        self._report(sample)
