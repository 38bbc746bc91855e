"""Causes that only the verdicts show: a worse order, unrelated chunks, or changed answers."""

from collections.abc import Callable, Sequence
from statistics import fmean

from ragmeter.analysis.causes.evidence import CLEAR, SUPPORTING, examples
from ragmeter.analysis.report import Cause
from ragmeter.analysis.sample import lead_of_first
from ragmeter.analysis.traffic import Change, Traffic, follows_answers
from ragmeter.analysis.verdict import STRICT_Z
from ragmeter.model.metric import Metric

# One drop is small beside another if it is under this part of it.
SMALL_PART = 0.25
LEAST_DROP = 0.02
LEAST_PAIRS = 5


def ranking(traffic: Traffic) -> list[Cause]:
    """The first chunk got worse, and the chunks as a whole did not."""
    changed = traffic.changed_pairs
    shuffled = [pair for pair in changed if sorted(pair.before.chunks) == sorted(pair.after.chunks)]
    same_chunks = len(shuffled) >= max(LEAST_PAIRS, len(changed) * 2 / 3)
    for metric in () if traffic.retriever_held and not same_chunks else _witnesses(traffic):
        first = _of_verdicts(traffic, metric, lambda verdicts: verdicts[0])
        lead = _of_verdicts(traffic, metric, lead_of_first)
        if same_chunks and lead.paired.z <= -STRICT_Z:
            evidence = f"{len(shuffled):,} of {len(traffic.pairs):,} questions on both sides get"
            rows = [pair.after for pair in shuffled]
        elif lead.overall.z <= -CLEAR and _only_the_order(traffic, metric, first):
            evidence, rows = "Questions get", list(traffic.rows_after)
        else:
            continue
        summary = (
            f"{evidence} {'the same' if same_chunks else 'equally good'} chunks in a worse order, "
            f"and the first chunk's relevance went from {first.before:.2f} to {first.after:.2f}."
        )
        return [Cause("ranking", summary, examples(traffic, rows), harmful=True)]
    return []


def _only_the_order(traffic: Traffic, metric: Metric, first: Change) -> bool:
    drop = -first.overall.value
    whole = (_of_verdicts(traffic, metric, measure).overall.value for measure in (max, fmean))
    return drop >= LEAST_DROP and all(abs(change) < SMALL_PART * drop for change in whole)


def unrelated_chunks(traffic: Traffic) -> list[Cause]:
    """Even the best chunk of a retrieval got worse."""
    for metric in _witnesses(traffic):
        best = _of_verdicts(traffic, metric, max)
        if best.z <= -SUPPORTING and not (traffic.retriever_held and best.paired.z > -SUPPORTING):
            summary = (
                f"The chunks have less to do with the questions: the best chunk's relevance went "
                f"from {best.before:.2f} to {best.after:.2f}{_turnover(traffic)}."
            )
            return [Cause("unrelated_chunks", summary, examples(traffic, traffic.rows_after))]
    return []


def _turnover(traffic: Traffic) -> str:
    pairs = traffic.pairs.values()
    kept = [key in pair.after.chunks for pair in pairs for key in pair.before.chunks]
    if len(pairs) < LEAST_PAIRS or not kept:
        return ""
    return f", and the same questions keep {fmean(kept):.0%} of their chunks"


def generator(traffic: Traffic) -> list[Cause]:
    """What depends on the answers fell, and nothing says that the chunks got worse."""
    others = [traffic.changes[m] for m in traffic.common_metrics if not follows_answers(m)]
    for metric, change in traffic.changes.items():
        drop = -change.overall.value
        if not (follows_answers(metric) and change.z <= -CLEAR and drop >= LEAST_DROP):
            continue
        if traffic.retriever_held and -change.paired.value >= SMALL_PART * drop:
            evidence = "the same questions get the same chunks"
        elif others and all(-each.overall.value < SMALL_PART * drop for each in others):
            evidence = "the chunks fit the questions as well as before"
        else:
            continue
        summary = (
            f"The answers changed: {metric.name} went from {change.before:.2f} to "
            f"{change.after:.2f}, while {evidence}."
        )
        rows = [row for row in traffic.rows_after if metric.name in row.excerpt.scores]
        return [Cause("generator", summary, examples(traffic, rows, metric))]
    return []


def _witnesses(traffic: Traffic) -> list[Metric]:
    """The metrics whose verdicts speak of the chunks. The answers serve if nothing else does."""
    ranked = [metric for metric in traffic.metrics if metric.ranked]
    return [metric for metric in ranked if not follows_answers(metric)] or ranked


def _of_verdicts(
    traffic: Traffic, metric: Metric, measure: Callable[[Sequence[float]], float]
) -> Change:
    return traffic.change(traffic.column(lambda row: row.measured(metric.name, measure)))
