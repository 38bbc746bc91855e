"""What scoring gives."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from ragmeter.model.event import Event, Position

# A score that is 0.7 on paper can be a rounding error away from it.
ROUNDING = 1e-12


class Score(Struct, frozen=True, omit_defaults=True, gc=False):
    """One metric's value for one event, from 0 to 1, and the verdicts that it follows from."""

    value: float
    passed: bool | None
    """None for a metric without a pass mark."""
    verdicts: Sequence[float]
    """One per chunk, best-ranked first: 1 if it is relevant, 0 if not, or a chance in between."""
    reasons: Sequence[str] | None = None
    """The judge's reason for each verdict."""


class Result(Struct, kw_only=True, omit_defaults=True, gc=False):
    """All that scoring says about one event. A metric is in `scores` or `skipped`, never both."""

    event_id: str | int
    pipeline: str
    kind: str
    """`scored`, or the `kind` of the sampled scorer whose scores alone it holds."""
    scores: dict[str, Score]
    skipped: dict[str, str]
    """Why each of the other metrics has no score."""
    source: Position
    trace_id: str | None = None
    chunk_ids: Sequence[str] | None = None
    declined: bool | None = None
    """Whether the response declines to answer. None if there is no response."""
    sample_chance: float | None = None
    """On a sampled scorer's result from the stream, the event's chance of being sampled."""

    def including(self, other: "Result") -> "Result":
        """A copy with the scores and skips of another result for the same event."""
        scores, skipped = self.scores | other.scores, self.skipped | other.skipped
        return msgspec.structs.replace(self, scores=scores, skipped=skipped)

    def to_dict(self) -> dict[str, Any]:
        """The result as `ragmeter score --output` writes it."""
        return dict(msgspec.to_builtins(self))


Scored = tuple[Event, Result]
