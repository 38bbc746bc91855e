"""The value of a label whose events carry a drop."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ragmeter.analysis.causes.evidence import CLEAR, SUPPORTING, examples, quoted
from ragmeter.analysis.estimate import Estimate, Mask, Values, z_among
from ragmeter.analysis.report import Cause
from ragmeter.analysis.sample import Row
from ragmeter.analysis.traffic import MOSTLY, Traffic, follows_answers
from ragmeter.model.metric import Metric

MAX_VALUES, MAX_SWITCHES = 300, 3
MIN_EVENTS, MIN_CLUSTERS = 15, 8
FALSE_CHANCE = 0.005
LEAST_DROP = 0.02
# It carries the drop if the other events fell by less than this part of its own drop.
OTHERS_PART = 1 / 3
# The least share of new chunks, beyond the others', that shows a different retriever or index.
LEAST_NOVELTY = 0.1


class Segment(NamedTuple):
    label: str
    value: str
    events: Mask
    new: bool
    """It has too little past to be compared with."""
    apart: Mask
    """The events that are paired only with each other, since a segment may always have differed."""


class _Finding(NamedTuple):
    segment: Segment
    metric: Metric
    z: float


def worst_segment(traffic: Traffic) -> tuple[Cause, Segment] | None:
    segments = list(_segments(traffic))
    findings = [
        finding
        for metric in (traffic.metrics if segments else ())
        for finding in _findings(traffic, metric, segments)
    ]
    if not findings:
        return None
    segment, metric, _ = min(findings, key=lambda each: (follows_answers(each.metric), each.z))
    scores, events = traffic.scores(metric), segment.events
    now = traffic.mean(scores, events & traffic.after).value
    others = traffic.change(np.where(events, np.nan, scores))
    name = f"{segment.label}={quoted(segment.value)} ({events[traffic.after].mean():.0%} of events)"
    if segment.new:
        summary = (
            f"{name} is new, and its {metric.name} is {now:.2f} beside {others.after:.2f} "
            "for the other events."
        )
    else:
        earlier = traffic.mean(scores, events & traffic.before).value
        summary = (
            f"{name} carries the drop: its {metric.name} went from {earlier:.2f} to {now:.2f}, "
            f"and that of the other events from {others.before:.2f} to {others.after:.2f}."
        )
    shown = examples(traffic, traffic.select(events & traffic.after))
    harmful = not follows_answers(metric) or all(map(follows_answers, traffic.metrics))
    return Cause("segment", summary, shown, harmful, segment.label, segment.value), segment


def switched_labels(traffic: Traffic) -> list[Cause]:
    """Labels that went from one value to another on nearly all events, as a version does."""

    def usual(rows: Sequence[Row]) -> dict[str, str]:
        counts = Counter(pair for row in rows for pair in row.excerpt.labels.items())
        return dict(pair for pair, count in counts.items() if count >= MOSTLY * len(rows))

    before, causes = usual(traffic.rows_before), []
    for label, value in usual(traffic.rows_after).items():
        if before.get(label, value) != value:
            summary = (
                f"At the same time, {label} went from {quoted(before[label])} to {quoted(value)}."
            )
            causes.append(Cause("segment", summary, [], label=label, value=value))
    return causes[:MAX_SWITCHES]


def _segments(traffic: Traffic) -> Iterator[Segment]:
    places = defaultdict[tuple[str, str], list[int]](list)
    for index, row in enumerate(traffic.rows):
        for pair in row.excerpt.labels.items():
            places[pair].append(index)
    counts = Counter(pair for row in traffic.rows_after for pair in row.excerpt.labels.items())
    for pair, count in counts.most_common(MAX_VALUES):
        if MIN_EVENTS <= count <= len(traffic.rows_after) - MIN_EVENTS:
            events = np.zeros(len(traffic.rows), np.bool_)
            events[places[pair]] = True
            past = np.unique(traffic.clusters[events & traffic.before])
            new = len(past) < MIN_CLUSTERS
            yield Segment(*pair, events, new, events & (not new))


def _findings(traffic: Traffic, metric: Metric, segments: list[Segment]) -> Iterator[_Finding]:
    scores = traffic.scores(metric)
    unpaired = scores - traffic.mean(scores, traffic.before).value
    limit = z_among(2 * len(segments) * len(traffic.metrics), FALSE_CHANCE)
    for segment in segments:
        paired = _paired(traffic, scores, segment)
        every = np.where(np.isnan(paired), unpaired, paired)
        z = min(_carried(traffic, values, segment) for values in (every, paired))
        if z <= -limit:
            yield _Finding(segment, metric, z)
        elif z <= -SUPPORTING:  # enough if it alone gets other chunks than before
            own, others = _moves(traffic, _novelty(traffic, segment), segment)
            if (own - others).z >= max(limit, CLEAR) and (own - others).value >= LEAST_NOVELTY:
                yield _Finding(segment, metric, -(own - others).z)


def _paired(traffic: Traffic, scores: Values, segment: Segment) -> Values:
    """Each score less its question's earlier one, which takes out how hard the question is."""
    paired = np.full(len(scores), np.nan)
    for group in (segment.apart, ~segment.apart):
        usual = traffic.question_means(scores, group & traffic.before)
        shared = group & (traffic.repeats(scores, group & traffic.after) > 0)
        paired[shared] = (scores - usual)[shared]
    return paired


def _carried(traffic: Traffic, values: Values, segment: Segment) -> float:
    """The normal score of its drop beyond the others', and 0 unless it carries the drop."""
    own, others = _moves(traffic, values, segment)
    gap = own - others
    large = max(own.value, gap.value) <= -LEAST_DROP and others.value > OTHERS_PART * own.value
    return gap.z if large and gap.clusters >= MIN_CLUSTERS else 0


def _moves(traffic: Traffic, values: Values, segment: Segment) -> tuple[Estimate, Estimate]:
    """How its mean moved, and how the others' did. A new one starts from the others' past."""
    events = segment.events
    past = traffic.mean(values, ~events & traffic.before)
    own_past = past if segment.new else traffic.mean(values, events & traffic.before)
    return (
        traffic.mean(values, events & traffic.after) - own_past,
        traffic.mean(values, ~events & traffic.after) - past,
    )


def _novelty(traffic: Traffic, segment: Segment) -> Values:
    """For a question on both sides, the share of its chunks that it never got before."""
    novelty, earlier = np.full(len(traffic.rows), np.nan), defaultdict[object, set[int]](set)
    for index, row in enumerate(traffic.rows):
        if row.chunks and row.question in traffic.pairs:
            known = earlier[row.question, bool(segment.apart[index])]
            if traffic.before[index]:
                known.update(row.chunks)
            if known:
                novelty[index] = sum(key not in known for key in row.chunks) / len(row.chunks)
    return novelty
