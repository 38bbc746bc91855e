"""Judges one event."""

import asyncio
import functools
import logging
from collections.abc import Iterator, Sequence

from ragmeter.judge import prompt
from ragmeter.judge.breaker import Breaker
from ragmeter.judge.calls import Caller
from ragmeter.judge.model import ASSUMED_PRICE, ClientModel, JudgeError, Model
from ragmeter.judge.reply import Verdict
from ragmeter.model.event import Event
from ragmeter.model.metric import Metric
from ragmeter.model.observation import Sample
from ragmeter.model.sink import Reading
from ragmeter.sampling.budget import DAY, Allowance, Budget, Limits
from ragmeter.sampling.scorer import SampledScorer
from ragmeter.settings import Settings
from ragmeter.settings.hooks import Client, Hooks
from ragmeter.settings.judge import JudgeSettings

log = logging.getLogger(__name__)

USUAL_TOKENS = 40  # of a verdict and its reason


def load_model(settings: JudgeSettings, client: Client | None = None) -> Model:
    """Raises a `SettingsError` for an unknown provider or a missing key."""
    name = settings.model or ""
    if client:
        return ClientModel(client, name, settings)
    from ragmeter.judge.litellm_model import LitellmModel

    model = LitellmModel(name, settings)
    if not model.price:
        log.warning(
            "the price of %s is unknown, so $%g and $%g per million input and output tokens are "
            "assumed; set judge.price.input and judge.price.output",
            *(name, ASSUMED_PRICE.input, ASSUMED_PRICE.output),
        )
    return model


class Judge(SampledScorer):
    """Asks a language model for a verdict on each chunk. Its costs are in dollars.

    A metric gets a score only if every chunk has a clear verdict. After several failures in a row
    that are the provider's, it pauses until a probe succeeds.
    """

    name = "judge"
    kind = "judged"

    def __init__(
        self, settings: Settings, hooks: Hooks, asked: Sequence[Metric], model: Model | None = None
    ) -> None:
        super().__init__(settings, hooks, asked)
        self.settings = own = settings.judge
        self.model = model or load_model(own, hooks.client)
        self.breaker = Breaker()
        self.limits = Limits(
            own.usd_per_day,
            DAY,
            own.events_per_minute,
            own.concurrency,
            own.sample_rate,
            for_the_group=True,
            setting="judge.usd_per_day",
        )
        self._caller = Caller(self.model, own)

    @classmethod
    def missing(cls, settings: Settings) -> str | None:
        return None if settings.judge.model else "set judge.model"

    def covers(self, event: Event) -> bool:
        pipelines, labels = self.settings.pipelines, self.settings.labels
        if pipelines is not None and event.pipeline not in pipelines:
            return False
        return not labels or all(event.label(key) in values for key, values in labels.items())

    def expected_cost(self, event: Event, metrics: Sequence[Metric]) -> float:
        characters = sum(prompt.size(self.settings, event, metric) for metric in metrics)
        verdicts = len(event.retrieved_contexts or ()) * len(metrics)
        return self._caller.price.of(characters // 4, USUAL_TOKENS * verdicts)

    @property
    def paused(self) -> bool:
        return self.breaker.waiting_to_probe

    async def wait_while_paused(self) -> None:
        await self.breaker.wait()

    def readings(self, budget: Budget) -> Iterator[Reading]:
        yield Reading("judge_paused", self.breaker.paused)
        yield Reading("judge_budget_events_per_minute", budget.events.limit)
        yield Reading("judge_budget_usd_per_day", budget.cost.limit)
        for unit, allowance in (("events", budget.events), ("usd", budget.cost)):
            allowance.balance()  # brings it up to date
            yield Reading("judge_unused_allowance", allowance.unused, {"unit": unit})

    async def complete(self, sample: Sample, allowance: Allowance | None) -> None:
        ledger = sample.ledger
        if sample.event.retrieved_contexts and not self.breaker.admit():
            sample.give_up("paused")
            return
        found = await asyncio.gather(*(self._ask(sample, m, allowance) for m in sample.metrics))
        if ledger.calls:
            self.breaker.record(ledger.failure)
        for metric, verdicts in zip(sample.metrics, found, strict=True):
            if verdicts is not None:
                reasons = [verdict.reason for verdict in verdicts]
                self.record(sample, metric, [verdict.relevant for verdict in verdicts], reasons)

    async def _ask(
        self, sample: Sample, metric: Metric, allowance: Allowance | None
    ) -> list[Verdict] | None:
        ledger = sample.ledger
        build = functools.partial(prompt.requests, self.settings, sample.event, metric)
        try:
            requests = await asyncio.to_thread(build) if self.settings.redact else build()
        except JudgeError as error:
            ledger.failure = ledger.failure or error.cause
            return None
        # A failure lets the calls in flight finish: they are paid for, and fill the cache.
        replies = await asyncio.gather(
            *(self._caller.verdicts(request, ledger, allowance) for request in requests),
            return_exceptions=True,
        )
        verdicts: list[Verdict] = []
        for reply in replies:
            if isinstance(reply, JudgeError):
                return None
            if isinstance(reply, BaseException):
                raise reply
            verdicts += reply
        return verdicts
