"""The scorers that the settings ask for, loaded and ready."""

import asyncio
import functools
import os
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from ragmeter.metrics import registry
from ragmeter.metrics.cheap import CheapScoring
from ragmeter.metrics.golden.file import GoldenFile
from ragmeter.metrics.workers import in_order, score_all
from ragmeter.model.event import Event
from ragmeter.model.metric import Use
from ragmeter.model.observation import Observation
from ragmeter.model.result import Scored
from ragmeter.sampling.scorer import SampledScorer
from ragmeter.settings import Settings
from ragmeter.settings.hooks import Hooks

ALWAYS: tuple[Use, ...] = ("always",)
MONITORING: tuple[Use, ...] = ("always", "monitoring")


class Suite:
    """Has the metrics that `scoring.metrics` lists, or else those whose `use` is among `uses`.

    A sampled scorer that lacks a setting or a model is left out. With `sampled=False` all of them
    are, which saves the seconds that loading takes.
    """

    def __init__(
        self,
        settings: Settings,
        hooks: Hooks = Hooks(),  # noqa: B008
        uses: Collection[Use] = ALWAYS,
        sampled: bool = True,
    ) -> None:
        listed = settings.scoring.metrics
        self.asked = [
            metric
            for metric in registry.metrics().values()
            if (metric.name in listed if listed else metric.use in uses)
        ]
        self.cheap = CheapScoring(settings, hooks, self.asked)
        path, mapping = settings.scoring.golden_set, settings.scoring.golden_mapping
        self.golden_file = GoldenFile(path, mapping, self.cheap) if path else None
        self.sampled = [
            scorer(settings, hooks, metrics)
            for scorer in (registry.scorers() if sampled else ())
            if issubclass(scorer, SampledScorer)
            and (metrics := [metric for metric in scorer.metrics if metric in self.asked])
            and not scorer.missing(settings)
        ]
        self.costs = defaultdict[str, float](float)
        """What `complete` has spent on each sampled scorer, by its name."""

    @property
    def concurrency(self) -> int:
        """How many events the sampled scorers can work on at once."""
        return max((scorer.limits.concurrency for scorer in self.sampled), default=1)

    def results(self, events: Iterable[Event]) -> Iterator[Scored]:
        """Gives every event to every scorer, with no budget, in order and in bounded memory."""
        scored = score_all(self.cheap, events)
        if not self.sampled:
            return scored
        # A loop of its own, so that this also works inside a notebook's running one.
        loop = _background_loop(os.getpid())
        futures = (asyncio.run_coroutine_threadsafe(self.complete(each), loop) for each in scored)
        return in_order(futures, ahead=2 * self.concurrency)

    async def complete(self, scored: Scored) -> Scored:
        """Adds the sampled scorers' scores to the cheap ones."""
        event, result = scored
        for scorer in () if event.feedback_only else self.sampled:
            sample = await scorer.score(Observation(event, result, event.pipeline))
            self.costs[scorer.name] += sample.ledger.cost
            result = result.including(sample.result)
        return event, result


@functools.cache
def _background_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a thread does not survive a fork."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="sampled scorers", daemon=True).start()
    return loop
