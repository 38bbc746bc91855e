"""Noise-free input series for promtool, with a sample each minute. A phase is (minutes, value)."""

import numpy as np

from ragmeter_exporters.prometheus.sums import JudgedSums, ScoreSums
from tests.rules.promtool import selector

METRIC = "id_based_average_precision"
OVERLAP = "overlap_context_utilization"
LEXICAL = "lexical_context_relevance"
RERANKER = "reranker_context_relevance"


def _by_minute(phases):
    return np.concatenate([np.full(minutes, value, dtype=float) for minutes, value in phases])


def _series(name, values, start, labels):
    labels = {"job": "ragmeter", "instance": "a"} | labels
    return {selector(name, **labels): " ".join(["_"] * start + [*map(str, values), "stale"])}


def gauge(name, *phases, start=0, **labels):
    return _series(name, _by_minute(phases), start, labels)


def counter(name, *phases, start=0, **labels):
    """Values are increases a minute."""
    totals = _by_minute([(1, 0), *phases]).cumsum().round(6)
    return _series(f"ragmeter_{name}_total", totals, start, labels)


def events(*phases, outcome="scored", pipeline="support", **labels):
    return counter("events", *phases, outcome=outcome, pipeline=pipeline, **labels)


def sums(name, phases, **labels):
    """Each phase's value is the product's sums for one minute."""
    defaults = {"pipeline": "support", "metric": METRIC, "measure": "score", "method": "first"}
    series = {}
    for term in phases[0][1].__slots__:
        increases = [(minutes, getattr(minute, term)) for minutes, minute in phases]
        series |= counter(name, *increases, term=term, **defaults | labels)
    return series


def scores(*phases, rate=600, family="distinct_sums", **labels):
    """Scores of 0 and 1 with these means. A mean of None is a pause in the traffic."""

    def minute(mean):
        return ScoreSums() if mean is None else ScoreSums(rate, rate * mean, rate * mean)

    return sums(family, [(minutes, minute(mean)) for minutes, mean in phases], **labels)


def measured(name, phases, rate, deviation, **labels):
    """The sums of a quantity with this standard deviation, and with the phases' means."""

    def minute(mean):
        return ScoreSums(rate, rate * mean, rate * (mean**2 + deviation**2))

    minutes = [(length, ScoreSums() if mean is None else minute(mean)) for length, mean in phases]
    return sums(name, minutes, **labels)


def signal(metric, *phases, rate=600, **labels):
    deviation = 0.15 if metric == LEXICAL else 0.33
    return measured("distinct_sums", phases, rate, deviation, metric=metric, **labels)


def shape(measure, *phases, deviation=0.1, **labels):
    return measured("shape_sums", phases, 100, deviation, measure=measure, metric="", **labels)


def segment(value, *phases, rate=60, metric=RERANKER, label="tenant", **labels):
    deviation = 0.15 if metric == LEXICAL else 0.33
    labels |= {"label": label, "value": value, "metric": metric, "measure": ""}
    return measured("segment_sums", phases, rate, deviation, **labels)


def judged(*phases, **labels):
    """Each phase's value is (every event's overlap score, the sample's (y, f, w)) in a minute.

    An overlap score of None is an empty retrieval.
    """

    def minute(overlaps, sample):
        totals = JudgedSums()
        for f in overlaps:
            totals.add_eligible(f or 0, empty=f is None)
        for y, f, w in sample:
            totals.add_judged(y, f, w)
        return totals

    phases = [(minutes, minute(*value)) for minutes, value in phases]
    return sums("distinct_sums", phases, **{"metric": "context_utilization"} | labels)
