"""Settings that decide what is scored, how, and what counts as good."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ragmeter import metrics
from ragmeter.metrics import MetricName
from ragmeter.settings.base import CommaSeparated, Fraction, Section, nearest


def _canonical(name: object) -> MetricName:
    names = {str(metric): metric for metric in metrics.ALL} | metrics.RAGAS_NAMES
    if str(name) not in names:
        raise ValueError(f"unknown metric; did you mean {nearest(str(name), names)}?")
    return names[str(name)]


Metric = Annotated[
    MetricName,
    BeforeValidator(_canonical, json_schema_input_type=Literal[*metrics.ALL, *metrics.RAGAS_NAMES]),
]
Distance = Literal["levenshtein", "hamming", "jaro", "jaro_winkler"]


class Thresholds(Section):
    pass_mark: Fraction | None = None
    """An event passes at or above this score."""
    floor: Fraction | None = None
    """A pipeline's mean alerts below this."""


class PipelineSettings(Section):
    thresholds: dict[Metric, Thresholds] = Field(default_factory=dict)
    """This pipeline's own thresholds, by metric."""
    baseline: str = ""
    """Any text. Change it to accept an intended change of scores and start a new baseline."""


class SimilaritySettings(Section):
    distance: Distance = "levenshtein"
    """How a chunk is compared with a reference context."""
    threshold: Fraction = 0.5
    """A chunk is relevant at or above this similarity."""


class ScoringSettings(Section):
    metrics: Annotated[list[Metric], Field(min_length=1), CommaSeparated] | None = None
    """Unset means every cheap metric, and the first judged one that an event allows."""
    top_k: int | None = Field(None, ge=1)
    """Scores only this many of the best-ranked chunks."""
    golden_set: Path | None = None
    """A file of questions with references, for events that lack their own."""
    similarity: SimilaritySettings = SimilaritySettings()
    thresholds: dict[Metric, Thresholds] = Field(default_factory=dict)
    """`pass_mark` and `floor` by metric; null removes one."""
    pipelines: dict[str, PipelineSettings] = Field(default_factory=dict)
    """`thresholds` and `baseline` by pipeline."""

    def thresholds_of(self, metric: MetricName, pipeline: str | None) -> Thresholds:
        """The defaults, overridden by the metric's settings and then by the pipeline's."""
        merged: dict[str, float | None] = {}
        if metric not in metrics.WITHOUT_THRESHOLDS:
            merged = {"pass_mark": metrics.PASS_MARK, "floor": metrics.FLOOR}
        for level in (self, self.pipelines.get(pipeline or "")):
            if level and metric in level.thresholds:
                merged |= level.thresholds[metric].model_dump(exclude_unset=True)
        return Thresholds(**merged)
