"""Judges one event."""

import asyncio
import functools
import logging
from dataclasses import dataclass, field

import msgspec

from ragmeter import metrics
from ragmeter.events.event import Event
from ragmeter.judge import prompt
from ragmeter.judge.breaker import Breaker
from ragmeter.judge.budget import Allowance
from ragmeter.judge.calls import Caller, Ledger
from ragmeter.judge.model import ASSUMED_PRICE, Client, ClientModel, JudgeError, Model
from ragmeter.judge.reply import Verdict
from ragmeter.metrics import MetricName
from ragmeter.scoring.result import JUDGE_FAILED, Result
from ragmeter.scoring.scorer import Scorer
from ragmeter.settings import Settings
from ragmeter.settings.judge import JudgeSettings

log = logging.getLogger(__name__)

USUAL_TOKENS = 40  # of a verdict and its reason


@dataclass
class Judgement:
    event: Event
    scored: Result
    """The event's cheap scores."""
    judged: Result
    planned: list[MetricName]
    ledger: Ledger = field(default_factory=Ledger)

    def give_up(self, cause: str) -> None:
        self.judged.skipped.update(dict.fromkeys(self.planned, JUDGE_FAILED + cause))


def load_model(settings: Settings, client: Client | None = None) -> Model | None:
    """None when no judge is configured, or none of its metrics is asked for."""
    name, asked = settings.judge.model, settings.scoring.metrics or metrics.JUDGED
    if not name or not set(asked) & set(metrics.JUDGED):
        return None
    if client:
        return ClientModel(client, name, settings.judge)
    from ragmeter.judge.litellm_model import LitellmModel

    model = LitellmModel(name, settings.judge)
    if not model.price:
        log.warning(
            "the price of %s is unknown, so $%g and $%g per million input and output tokens are "
            "assumed; set judge.price.input and judge.price.output",
            *(name, ASSUMED_PRICE.input, ASSUMED_PRICE.output),
        )
    return model


class Judge:
    def __init__(
        self, model: Model, settings: JudgeSettings, scorer: Scorer, usd: Allowance | None = None
    ) -> None:
        self.settings = settings
        self.breaker = Breaker()
        self._caller = Caller(model, settings, usd)
        self._scorer = scorer
        self._asked = scorer.settings.metrics
        self._metrics = [m for m in metrics.JUDGED if m in (self._asked or metrics.JUDGED)]

    def plan(self, event: Event) -> tuple[list[MetricName], dict[str, str]]:
        """The metrics that the event gets, and why it does not get those passed over."""
        chosen: list[MetricName] = []
        skipped: dict[str, str] = {}
        for metric in self._metrics:
            target, reason = prompt.TARGETS[metric]
            if event.retrieved_contexts is None:
                skipped[metric] = event.text_gap
            elif not getattr(event, target):
                skipped[metric] = event.response_gap if target == "response" else reason
            else:
                chosen.append(metric)
                if not self._asked:
                    break
        return chosen, skipped

    def expected_cost(self, event: Event) -> float:
        """A rough figure, from lengths alone."""
        chosen, chunks = self.plan(event)[0], len(event.retrieved_contexts or ())
        characters = sum(prompt.size(self.settings, event, metric) for metric in chosen)
        return self._caller.price.of(characters // 4, USUAL_TOKENS * chunks * len(chosen))

    def unjudged(self, event: Event, scored: Result, cause: str) -> Judgement:
        """A judgement in which every planned metric is skipped for this cause."""
        chosen, skipped = self.plan(event)
        judged = msgspec.structs.replace(scored, kind="judged", scores={}, skipped=skipped)
        judgement = Judgement(event, scored, judged, chosen)
        judgement.give_up(cause)
        return judgement

    async def judge(self, event: Event, scored: Result) -> Judgement:
        """For callers that want every event judged, and so sit out a short outage."""
        await self.breaker.wait()
        judgement = self.unjudged(event, scored, "paused")
        await self.complete(judgement)
        return judgement

    async def complete(self, judgement: Judgement) -> None:
        """Fills in an unjudged judgement, whose ledger then holds even a cancelled run's calls."""
        event, judged, ledger = judgement.event, judgement.judged, judgement.ledger
        chosen = judgement.planned
        if not chosen or (event.retrieved_contexts and not self.breaker.admit()):
            judgement.give_up("paused")
            return
        found = await asyncio.gather(*(self._verdicts(event, m, ledger) for m in chosen))
        if ledger.calls:
            self.breaker.record(ledger.failure)
        if ledger.failure:
            judgement.give_up(ledger.failure)
        for metric, verdicts in zip(chosen, found, strict=True):
            if verdicts is not None:
                del judged.skipped[metric]
                reasons = [verdict.reason for verdict in verdicts]
                self._scorer.record(judged, metric, [v.relevant for v in verdicts], reasons)

    async def _verdicts(
        self, event: Event, metric: MetricName, ledger: Ledger
    ) -> list[Verdict] | None:
        build = functools.partial(prompt.requests, self.settings, event, metric)
        try:
            requests = await asyncio.to_thread(build) if self.settings.redact else build()
        except JudgeError as error:
            ledger.failure = ledger.failure or error.cause
            return None
        # A failure lets the calls in flight finish: they are paid for, and fill the cache.
        replies = await asyncio.gather(
            *(self._caller.verdicts(request, ledger) for request in requests),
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
