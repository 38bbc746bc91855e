"""What a scorer must do if it is too costly for every event."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

from msgspec.structs import replace

from ragmeter.model.event import Event
from ragmeter.model.metric import Metric, Skip, Verdicts
from ragmeter.model.observation import Observation, Sample
from ragmeter.model.sink import Reading
from ragmeter.sampling.budget import Allowance, Budget, Limits
from ragmeter.settings import Settings
from ragmeter.settings.hooks import Hooks


class Plan(NamedTuple):
    metrics: list[Metric]
    """Those that the event gets."""
    skipped: dict[str, Skip]
    """Why it does not get the ones that were passed over."""


class SampledScorer(ABC):
    """Scores a sample of the stream in the background, and every event of a file.

    Any concrete subclass in a module of `ragmeter.metrics` is used. It decides neither which events
    are sampled nor how they are weighted; `Sampler` does that within its `limits`.
    """

    name: ClassVar[str]
    """One word. It begins the names of its series and of its failures, as in `judge_timeout`."""
    kind: ClassVar[str]
    """The `kind` of its records on the results topic."""
    metrics: ClassVar[Sequence[Metric]]
    """In order of preference. Each has this scorer's name as its `sampled_by`."""
    limits: Limits

    def __init__(self, settings: Settings, hooks: Hooks, asked: Sequence[Metric]) -> None:
        """`asked` are those of its metrics that are to run. Loading may take seconds."""
        self._asked = asked
        self._only_the_first = not settings.scoring.metrics
        self._pass_marks = {metric.name: settings.scoring.pass_marks(metric) for metric in asked}

    @classmethod
    def missing(cls, settings: Settings) -> str | None:
        """What the user must do before it can run, such as "set judge.model". It must be quick."""
        return None

    @classmethod
    def baseline(cls, settings: Settings, metric: Metric) -> list[object]:
        """Whatever changes the metric's scores. When this changes, a new baseline starts."""
        return []

    @abstractmethod
    def expected_cost(self, event: Event, metrics: Sequence[Metric]) -> float:
        """A quick guess, in the unit of `limits.cost`."""

    @abstractmethod
    async def complete(self, sample: Sample, allowance: Allowance | None) -> None:
        """Calls `record` for each metric that it can score, and notes the cost in the ledger.

        With an allowance, it reserves what it may spend beforehand. A failure goes into the ledger
        and is not raised.
        """

    def covers(self, event: Event) -> bool:
        """Whether the settings let this event of the stream be sampled."""
        return True

    def obstacle(self, event: Event, metric: Metric) -> Skip | None:
        """Why the event cannot get the metric. It is asked of every event, so it must be quick."""
        return metric.obstacle(event)

    @property
    def paused(self) -> bool:
        """While this is true, sampled events are shed."""
        return False

    async def wait_while_paused(self) -> None:  # noqa: B027
        """For callers that want every event scored. It gives up on a long outage."""

    def readings(self, budget: Budget) -> Iterable[Reading]:
        """Its own figures for /metrics."""
        return ()

    def plan(self, event: Event) -> Plan:
        """An event gets the first metric that it allows, or all that `scoring.metrics` lists."""
        plan = Plan([], {})
        for metric in self._asked:
            if obstacle := self.obstacle(event, metric):
                plan.skipped[metric.name] = obstacle
                continue
            plan.metrics.append(metric)
            if self._only_the_first:
                break
        return plan

    def sample(self, observation: Observation, plan: Plan, cause: str) -> Sample:
        """A sample whose metrics are skipped for this cause until they are scored."""
        result = replace(observation.result, kind=self.kind, scores={}, skipped=plan.skipped)
        sample = Sample(observation, self.name, plan.metrics, result)
        sample.give_up(cause)
        return sample

    def record(
        self,
        sample: Sample,
        metric: Metric,
        verdicts: Verdicts | Skip,
        reasons: Sequence[str] | None = None,
    ) -> None:
        del sample.result.skipped[metric.name]
        pass_mark = self._pass_marks[metric.name][sample.event.pipeline]
        metric.record(sample.result, sample.event, verdicts, pass_mark, reasons)

    async def run(self, sample: Sample, allowance: Allowance | None) -> None:
        """Completes the sample, and gives it its outcome and the reason for any failure."""
        await self.complete(sample, allowance)
        if sample.ledger.failure:
            sample.outcome = "failed"
            sample.give_up(sample.ledger.failure)
        elif sample.result.scores:
            sample.outcome = "judged"
        elif not any(m.is_failure(sample.result.skipped[m.name]) for m in sample.metrics):
            sample.outcome = "skipped"

    async def score(self, observation: Observation) -> Sample:
        """Scores one event with no budget, as for a file or the Python API."""
        await self.wait_while_paused()
        sample = self.sample(observation, self.plan(observation.event), "paused")
        if sample.metrics:
            await self.run(sample, None)
        return sample
