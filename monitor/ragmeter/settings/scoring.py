"""Settings that decide what is scored, how, and what counts as good."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, WithJsonSchema

from ragmeter.model.metric import Metric
from ragmeter.settings.base import CommaSeparated, Fraction, Section, nearest
from ragmeter.settings.events import FieldPaths


def metric_named(name: str, metrics: Iterable[Metric]) -> Metric:
    """Raises a ValueError that suggests the nearest name."""
    names = {each: metric for metric in metrics for each in (metric.name, *metric.other_names)}
    if name not in names:
        raise ValueError(f"unknown metric; did you mean {nearest(name, names)}?")
    return names[name]


def _known(name: str, info: ValidationInfo) -> str:
    return metric_named(name, info.context).name if info.context else name


MetricName = Annotated[
    str, AfterValidator(_known), WithJsonSchema({"type": "string", "format": "metric"})
]
Distance = Literal["levenshtein", "hamming", "jaro", "jaro_winkler"]


class Thresholds(Section):
    pass_mark: Fraction | None = None
    """An event passes at or above this score."""
    floor: Fraction | None = None
    """A pipeline's mean alerts below this."""


class PipelineSettings(Section):
    thresholds: dict[MetricName, Thresholds] = Field(default_factory=dict)
    """This pipeline's own thresholds, by metric."""
    baseline: str = ""
    """Any text. Change it to accept an intended change of scores and start a new baseline."""


class SimilaritySettings(Section):
    distance: Distance = "levenshtein"
    """How a chunk is compared with a reference context."""
    threshold: Fraction = 0.5
    """A chunk is relevant at or above this similarity."""


class ScoringSettings(Section):
    metrics: Annotated[list[MetricName], Field(min_length=1), CommaSeparated] | None = None
    """Unset means the cheap metrics, the first judged one that fits, and the reranker in `run`."""
    top_k: int | None = Field(None, ge=1)
    """Scores only this many of the best-ranked chunks."""
    golden_set: Path | None = None
    """A file of questions with references, for events that lack their own."""
    declining_patterns: list[re.Pattern[str]] | None = None
    """Regular expressions that tell an answer that declines, in place of the built-in ones."""
    golden_mapping: FieldPaths = Field(default_factory=dict)
    """As `events.mapping`, for the golden set."""
    similarity: SimilaritySettings = SimilaritySettings()
    thresholds: dict[MetricName, Thresholds] = Field(default_factory=dict)
    """`pass_mark` and `floor` by metric; null removes one."""
    pipelines: dict[str, PipelineSettings] = Field(default_factory=dict)
    """`thresholds` and `baseline` by pipeline."""

    def thresholds_of(self, metric: Metric, pipeline: str | None) -> Thresholds:
        """The metric's defaults, overridden by its settings and then by the pipeline's."""
        merged = {"pass_mark": metric.pass_mark, "floor": metric.floor}
        for level in (self, self.pipelines.get(pipeline or "")):
            if level and metric.name in level.thresholds:
                merged |= level.thresholds[metric.name].model_dump(exclude_unset=True)
        return Thresholds(**merged)

    def pass_marks(self, metric: Metric) -> "PassMarks":
        marks = PassMarks({p: self.thresholds_of(metric, p).pass_mark for p in self.pipelines})
        marks.default = self.thresholds_of(metric, None).pass_mark
        return marks


class PassMarks(dict[str, float | None]):
    """One metric's pass mark for any pipeline."""

    default: float | None

    def __missing__(self, pipeline: str) -> float | None:
        return self.default
