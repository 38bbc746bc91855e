"""Whether retrieval got worse, going by the means."""

import math
from itertools import groupby
from typing import NamedTuple

from ragmeter.analysis.estimate import Z_95, Estimate, z_among
from ragmeter.analysis.report import Verdict
from ragmeter.analysis.traffic import MIN_PAIRS, Change, Changes, Traffic, follows_answers, trust
from ragmeter.metrics.containment import CONTAINMENT
from ragmeter.model.metric import Metric

# Precision against references is what a release is gated on, so its verdict follows its interval.
# The other metrics are many, and need more.
STRICT_Z = z_among(1, 0.004)
# A metric held if it moved by less than this drop in true precision would move it.
MARGIN, LEAST_MARGIN = 0.05, 0.02
# A difference below this part of the margin is not worth a verdict, however certain it is.
LEAST_PART = 0.2
MIN_CLUSTERS = 3


class Decision(NamedTuple):
    verdict: Verdict
    reason: str
    """A sentence."""
    by_references: bool = False


def decide(traffic: Traffic, changes: Changes, new_questions: bool) -> Decision:
    """The most trusted metrics that show anything decide.

    With `new_questions`, a difference counts only on the questions that both sides have.
    """
    usable = _usable(traffic, changes)
    ranked = sorted(usable, key=trust)
    for level, metrics in groupby(ranked, trust):
        tier = {metric: changes[metric] for metric in metrics}
        moved = {
            metric: estimate
            for metric, change in tier.items()
            if (estimate := _moved(metric, change, new_questions))
            and not _contradicted(metric, estimate, usable)
        }
        signs = {estimate.value < 0 for estimate in moved.values()}
        reason = " ".join(_sentence(metric, tier[metric], moved[metric]) for metric in moved)
        if len(signs) == 2:
            return Decision("unclear", f"The metrics disagree. {reason}")
        if signs:
            first = next(iter(moved))
            reason = _sentence(first, tier[first], moved[first])
            return Decision("worse" if True in signs else "better", reason, level == 0)
        common = [metric for metric in traffic.common_metrics if metric in tier]
        if level == 0 and common and _held(common[0], tier[common[0]]):
            return _without_a_move(tier, new_questions)._replace(by_references=True)
    if traffic.replayed or (traffic.retriever_held and not usable):
        return Decision("same", "The same questions get the same chunks.")
    if not usable:
        return Decision("unclear", "No metric could be computed on both sides.")
    return _without_a_move(usable, new_questions)


def _usable(traffic: Traffic, changes: Changes) -> Changes:
    if CONTAINMENT in changes and traffic.recut:
        # The ids and the texts of the old chunks say nothing about the new ones.
        changes = {m: c for m, c in changes.items() if m == CONTAINMENT or m.side != "reference"}
    if any(not follows_answers(metric) for metric in traffic.common_metrics):
        return {metric: change for metric, change in changes.items() if not follows_answers(metric)}
    return {} if traffic.retriever_held else changes


def _margin(metric: Metric) -> float:
    return max(LEAST_MARGIN, MARGIN * metric.sensitivity)


def _clear(metric: Metric, estimate: Estimate) -> bool:
    gated = metric.side == "reference" and metric.pass_mark is not None
    large = abs(estimate.value) >= LEAST_PART * _margin(metric)
    return (
        large
        and estimate.clusters >= MIN_CLUSTERS
        and abs(estimate.z) >= (Z_95 if gated else STRICT_Z)
    )


def _moved(metric: Metric, change: Change, new_questions: bool) -> Estimate | None:
    overall, paired = change.overall, change.paired
    # What users ask has moved the mean if it differs from the paired change by more than luck.
    mix_moved = paired.clusters >= MIN_PAIRS and abs((overall - paired).z) >= Z_95
    if _clear(metric, paired):
        return overall if _clear(metric, overall) and overall.z * paired.z > 0 else paired
    return overall if _clear(metric, overall) and not (mix_moved or new_questions) else None


def _contradicted(metric: Metric, estimate: Estimate, changes: Changes) -> bool:
    """Whether a more trusted metric rules such a move out.

    The reranker does that for the lexical drop that follows a move from keywords to embeddings.
    """
    paired, sign = estimate is changes[metric].paired, math.copysign(1, estimate.value)
    for other, change in changes.items():
        furthest = max(sign * end for end in (change.paired if paired else change.overall).interval)
        if trust(other) < trust(metric) and furthest < min(abs(estimate.value), _margin(other)):
            return True
    return False


def _held(metric: Metric, change: Change) -> bool:
    return any(
        estimate.clusters >= MIN_PAIRS and max(map(abs, estimate.interval)) < _margin(metric)
        for estimate in (change.overall, change.paired)
    )


def _without_a_move(changes: Changes, new_questions: bool) -> Decision:
    held = [metric for metric, change in changes.items() if _held(metric, change)]
    shifted = [metric for metric, change in changes.items() if _clear(metric, change.overall)]
    if shifted:
        change = changes[shifted[0]]
        moved = f"{shifted[0].name} went from {change.before:.2f} to {change.after:.2f}"
        if held and new_questions:
            return Decision(
                "same",
                f"{moved} because users ask other things; the same questions score as they did.",
            )
        cause = "users ask other things" if new_questions else "other evidence does not bear it out"
        return Decision("unclear", f"{moved}, but {cause}.")
    if held:
        return Decision("same", f"{held[0].name} held.")
    return Decision("unclear", "No metric moved clearly, but these events could hide a drop.")


def _sentence(metric: Metric, change: Change, estimate: Estimate) -> str:
    low, high = estimate.interval
    verb, bounds = "fell" if estimate.value < 0 else "rose", f"{low:+.3f} to {high:+.3f}"
    if estimate is change.paired:
        size = abs(estimate.value)
        return (
            f"{metric.name} {verb} by {size:.3f} on the questions that both sides have ({bounds})."
        )
    return f"{metric.name} {verb} from {change.before:.3f} to {change.after:.3f} ({bounds})."
