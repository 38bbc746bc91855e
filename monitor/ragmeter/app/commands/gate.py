"""`score --fail-under`."""

from collections import Counter
from collections.abc import Iterable, Iterator

from pydantic import TypeAdapter, ValidationError

from ragmeter.app.terminal.summary import MAX_PIPELINES, Summary
from ragmeter.metrics import registry
from ragmeter.model.event import Event
from ragmeter.model.metric import Metric
from ragmeter.model.observation import OTHER
from ragmeter.model.result import ROUNDING, Result
from ragmeter.settings.base import Fraction, SettingsError
from ragmeter.settings.scoring import MetricName

MINIMUM = TypeAdapter[tuple[str | None, float]](tuple[MetricName | None, Fraction])


class Gate:
    """Holds each pipeline's means to the minimums.

    A row that has references and goes unscored counts as 0, so that losing rows cannot pass.
    """

    def __init__(self, options: Iterable[str]) -> None:
        self._minimums = list(map(_minimum, options))
        self._named = {metric for metric, _ in self._minimums}
        self._metrics = [m for m in registry.metrics().values() if m.side == "reference"]
        self._unscored = Counter[tuple[str, str | None]]()
        """By pipeline, and by the metric that a minimum names."""

    def add(self, event: Event, result: Result) -> None:
        if not self._minimums:
            return
        due = [m.name for m in self._metrics if m.name in result.skipped and _labelled(event, m)]
        scored = any(m.name in result.scores for m in self._metrics)
        for name in self._named:
            unscored = name in due if name else bool(due) and not scored
            if unscored:
                known = (event.pipeline, name) in self._unscored
                fits = known or len(self._unscored) < MAX_PIPELINES
                self._unscored[event.pipeline if fits else OTHER, name] += 1

    def shortfalls(self, summary: Summary) -> Iterator[str]:
        for named, minimum in self._minimums:
            tallies = [
                (pipeline, name, tally)
                for pipeline, by_metric in summary.pipelines.items()
                for name, tally in by_metric.items()
                if (name == named if named else tally.passed is not None)
            ]
            if not tallies:
                yield f"--fail-under: no event has {named or 'a metric with a pass mark'}"
            unreported = {p: count for (p, name), count in self._unscored.items() if name == named}
            for pipeline, name, tally in tallies:
                unscored = 0
                if registry.metrics()[name].side == "reference":
                    unscored = self._unscored[pipeline, named]
                    unreported.pop(pipeline, None)
                mean = tally.mean * tally.count / (tally.count + unscored)
                if mean < minimum - ROUNDING:
                    zeros = f", counting as 0 {_rows(unscored)}" if unscored else ""
                    yield f"{pipeline}: {name} is {mean:.4f}, under {minimum:g}{zeros}"
            for pipeline, count in unreported.items():
                yield f"{pipeline}: --fail-under cannot pass {_rows(count)}"


def _rows(count: int) -> str:
    return f"the rows that have references and went unscored ({count:,})"


def _labelled(event: Event, metric: Metric) -> bool:
    return all(getattr(event, field) for field in metric.needs if field.startswith("reference"))


def _minimum(option: str) -> tuple[str | None, float]:
    metric, _, mean = option.rpartition("=")
    try:
        return MINIMUM.validate_python((metric or None, mean), context=registry.metrics().values())
    except ValidationError as error:
        message = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise SettingsError(f"--fail-under: {message}") from None
