"""What a metric is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from ragmeter.model.event import Event
from ragmeter.model.ranking import average_precision
from ragmeter.model.result import ROUNDING, Result, Score

Verdicts = Sequence[float]
"""One for each chunk, best-ranked first: 1 if it is relevant, 0 if not, or a chance in between."""
Skip = str
"""The reason why there is no score: one of a few fixed words, such as `no_response`."""
Side = Literal["reference", "answer", "question", "user"]
Use = Literal["always", "monitoring", "on_request"]

PASS_MARK = 0.7
FLOOR = 0.5
# A mean is shown as poor below the floor, mixed up to this, and good above.
GOOD = 0.8


@dataclass(frozen=True, kw_only=True, slots=True)
class Metric:
    """A number from 0 to 1 for each event, computed from a scorer's verdicts on its chunks.

    This is the metric's only declaration. Settings, results, series, spans and `check` follow it.
    """

    name: str
    side: Side
    """What the chunks are compared with. A `user` metric is tried only on records with feedback."""
    needs: tuple[str, ...]
    """The fields of `Event` that must be present. The first absent one explains the skip."""
    value: Callable[[Verdicts, Event], float | Skip] | None = None
    """Computes the score. None means the average precision of the verdicts."""
    pass_mark: float | None = PASS_MARK
    floor: float | None = FLOOR
    """The defaults of `scoring.thresholds`. None where the level alone means nothing."""
    sensitivity: float = 1
    """The share of a drop in true precision that its mean shows. Alerts scale `min_drop` by it."""
    ranked: bool = True
    """Whether its verdicts are also exported, by rank and as a share."""
    use: Use = "always"
    """When it runs without being listed in `scoring.metrics`."""
    sampled_by: str | None = None
    """The name of its scorer, if that gets only a sample of the stream."""
    other_names: tuple[str, ...] = ()
    """Further names that settings and options accept for it."""

    def obstacle(self, event: Event) -> Skip | None:
        """Why the event cannot get this metric, if it lacks a field."""
        for field in self.needs:
            if getattr(event, field) is None:
                return event.why_absent(field)
        return None

    def is_failure(self, skip: Skip) -> bool:
        """Whether the skip is the scorer's fault, as `judge_timeout` is, and not the event's."""
        return self.sampled_by is not None and skip.startswith(f"{self.sampled_by}_")

    def record(
        self,
        result: Result,
        event: Event,
        verdicts: Verdicts | Skip,
        pass_mark: float | None,
        reasons: Sequence[str] | None = None,
    ) -> None:
        """Adds the metric to the result: as a score, or else as a skip."""
        if isinstance(verdicts, Skip):
            result.skipped[self.name] = verdicts
            return
        value = self.value(verdicts, event) if self.value else average_precision(verdicts)
        if isinstance(value, Skip):
            result.skipped[self.name] = value
            return
        passed = None if pass_mark is None else value >= pass_mark - ROUNDING
        result.scores[self.name] = Score(value, passed, verdicts, reasons)
