"""A sampled scorer whose cost is this process's own CPU time."""

import asyncio
import math
import time
from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ragmeter.model.event import Event
from ragmeter.model.metric import Metric, Skip, Verdicts
from ragmeter.model.observation import Sample
from ragmeter.sampling.budget import Allowance, Limits, OverBudgetError
from ragmeter.sampling.scorer import SampledScorer
from ragmeter.settings import Settings
from ragmeter.settings.hooks import Hooks

PERIOD = 600


class LocalScorer(SampledScorer):
    """Runs `verdicts` on threads of its own, within `cores` of CPU for each replica."""

    def __init__(self, settings: Settings, hooks: Hooks, asked: Sequence[Metric]) -> None:
        super().__init__(settings, hooks, asked)
        cores = self.cores(settings)
        threads = math.ceil(cores)
        # One more than the threads, so that none of them waits for the event loop.
        self.limits = Limits(cores * PERIOD, PERIOD, concurrency=threads + 1)
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix=self.name)

    @abstractmethod
    def cores(self, settings: Settings) -> float:
        """The CPU that it may use on average in the stream."""

    @abstractmethod
    def verdicts(self, event: Event, metric: Metric) -> Verdicts | Skip:
        """Called on one of its threads, which must do all the work, or that is not counted."""

    def expected_cost(self, event: Event, metrics: Sequence[Metric]) -> float:
        """A microsecond for each character. It only has to tell long events from short ones."""
        return event.size() * len(metrics) / 1e6

    async def complete(self, sample: Sample, allowance: Allowance | None) -> None:
        try:
            if allowance:
                await allowance.reserve(0)  # waits while it is overdrawn
        except OverBudgetError:
            sample.ledger.failure = "over_budget"
            return
        found, seconds = await asyncio.wrap_future(self._threads.submit(self._timed, sample))
        sample.ledger.cost = seconds
        if allowance:
            allowance.settle(0, seconds)
        for metric, verdicts in zip(sample.metrics, found, strict=True):
            self.record(sample, metric, verdicts)

    def _timed(self, sample: Sample) -> tuple[list[Verdicts | Skip], float]:
        start = time.thread_time()
        found = [self.verdicts(sample.event, metric) for metric in sample.metrics]
        return found, time.thread_time() - start
