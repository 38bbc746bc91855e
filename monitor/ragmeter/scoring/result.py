"""What scoring gives."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ragmeter.events.event import Source

# A score that is 0.7 on paper can be a rounding error away from it.
ROUNDING = 1e-12
# Begins the reason for a skip that is the judge's fault and not the event's.
JUDGE_FAILED = "judge_"


class Score(Struct, frozen=True, omit_defaults=True, gc=False):
    value: float
    passed: bool | None
    """None for a metric without a pass mark."""
    verdicts: Sequence[float]
    """One per chunk, best-ranked first: 1 if it is relevant, 0 if not, or a chance in between."""
    reasons: Sequence[str] | None = None
    """The judge's reason for each verdict."""


class Result(Struct, kw_only=True, omit_defaults=True, gc=False):
    event_id: str | int
    pipeline: str
    kind: Literal["scored", "judged"]
    scores: dict[str, Score]
    skipped: dict[str, str]
    """Why each of the other metrics has no score."""
    source: Source
    trace_id: str | None = None
    chunk_ids: Sequence[str] | None = None
    sample_chance: float | None = None
    """On a judged result from the stream, the chance that the event had of being sampled."""

    def including(self, judged: "Result") -> "Result":
        scores, skipped = self.scores | judged.scores, self.skipped | judged.skipped
        return msgspec.structs.replace(self, scores=scores, skipped=skipped)

    def judge_failures(self) -> dict[str, str]:
        """The metrics that the judge should have scored, and why it did not."""
        return {m: reason for m, reason in self.skipped.items() if reason.startswith(JUDGE_FAILED)}

    def to_dict(self) -> dict[str, Any]:
        """The result as `ragmeter score --output` writes it."""
        return dict(msgspec.to_builtins(self))
