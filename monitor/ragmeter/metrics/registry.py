"""Every scorer and metric in this package, and what follows from their declarations."""

import hashlib
from collections.abc import Mapping
from functools import cache
from typing import Any, get_args

import ragmeter.metrics
from ragmeter.discovery import implementations
from ragmeter.metrics.scorer import CheapScorer
from ragmeter.model.metric import Metric, Side
from ragmeter.sampling.scorer import SampledScorer
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError

ScorerType = type[CheapScorer] | type[SampledScorer]


@cache
def scorers() -> list[ScorerType]:
    """The cheap ones first, and then by the side of their first metric."""

    def order(scorer: ScorerType) -> tuple[bool, int]:
        return issubclass(scorer, SampledScorer), get_args(Side).index(scorer.metrics[0].side)

    return sorted(implementations(ragmeter.metrics, CheapScorer, SampledScorer), key=order)


@cache
def metrics() -> Mapping[str, Metric]:
    """By name, in the order in which results list them."""
    return {metric.name: metric for scorer in scorers() for metric in scorer.metrics}


def settings_of(*layers: Mapping[str, Any]) -> Settings:
    """As `Settings.of`, and also checks that every metric that is named exists and can run."""
    settings = Settings.of(*layers, metrics=metrics().values())
    for name in settings.scoring.metrics or ():
        if step := missing(settings, metrics()[name]):
            raise SettingsError(f"scoring.metrics: {name} cannot run; {step}")
    return settings


def missing(settings: Settings, metric: Metric) -> str | None:
    """What the user must do before the metric can run."""
    scorer = _scorer_of(metric)
    return scorer.missing(settings) if issubclass(scorer, SampledScorer) else None


def method_of(settings: Settings, metric: Metric, pipeline: str) -> str:
    """Names the way in which a score is made, so that only like is compared with like.

    A change to what is hashed here gives every user a new baseline.
    """
    own = settings.scoring.pipelines.get(pipeline)
    parts = [metric.name, settings.scoring.top_k, own.baseline if own else ""]
    described = repr(parts + _scorer_of(metric).baseline(settings, metric))
    return hashlib.blake2b(described.encode(), digest_size=4).hexdigest()


def _scorer_of(metric: Metric) -> ScorerType:
    return next(scorer for scorer in scorers() if metric in scorer.metrics)
