"""Regressions that are easy to miss or to forget, seen through the judged metric alone."""

from functools import partial

import numpy as np

from benchmarks.alerts.scenes import DRIFT, HEALTHY, lowered_by, small_service, spells
from ragmeter.rules.options import DAY, HOUR
from tests.rules.simulation import Pool, Process, Traffic, mtrag, mtrag_verdicts


def outcome(title, traffic, onset):
    found = spells(traffic, 1)[DRIFT]
    hours = [
        f"from {(first - onset) / HOUR:.1f} h to "
        + ("the end" if last == traffic.minutes - 1 else f"{(last - onset) / HOUR:.1f} h")
        for first, last in found
    ]
    span = (traffic.minutes - onset) / HOUR
    return f"{title}, watched for {span:g} h: fired {', '.join(hours) or 'never'}"


def slide(days):
    since = np.arange(-days * DAY, 3 * DAY)
    traffic = Traffic(
        mtrag(HEALTHY), len(since), lowered_by(0.1 * np.maximum(since, 0) / (3 * DAY))
    )
    return outcome(f"slide of 0.1 over 3 days, {days} d of history", traffic, days * DAY)


def lasting_drop(days, small=False):
    since = np.arange(-days * DAY, 4 * DAY + 12 * HOUR)
    rates = small_service(len(since)) if small else {}
    traffic = Traffic(mtrag(HEALTHY), len(since), lowered_by(0.1 * (since >= 0)), **rates)
    title = f"lasting drop of 0.1, {days} d of history" + ", small service" * small
    return outcome(title, traffic, days * DAY)


def loss_of_half():
    """Each event keeps only its first relevant chunk, so AP does not fall."""
    labels, overlaps = map(np.array, mtrag_verdicts(HEALTHY))
    lost = (labels.cumsum(axis=1) > 1) & (labels == 1)
    healthy = mtrag(HEALTHY)
    thinned = Pool.of(*(np.where(lost, 0, verdicts).tolist() for verdicts in (labels, overlaps)))
    since = np.arange(-DAY, 2 * HOUR)
    title = ", ".join(
        f"{measure} {healthy.y[measure].mean():.2f} to {thinned.y[measure].mean():.2f}"
        for measure in healthy.y
    )
    traffic = Traffic(healthy, len(since), [(thinned, since >= 0)])
    return outcome(f"loss of relevant chunks ({title})", traffic, DAY)


def stricter_judge():
    since = np.arange(-DAY, DAY)
    processes = [Process("a", stop=DAY), Process("b", start=DAY, method="second")]
    traffic = Traffic(
        mtrag(HEALTHY), len(since), lowered_by(0.2 * (since >= 0)), processes=processes
    )
    return outcome("new judge model that scores 0.2 lower", traffic, DAY)


CASES = [
    loss_of_half,
    stricter_judge,
    partial(lasting_drop, 1),
    partial(lasting_drop, 1, small=True),
    partial(lasting_drop, 7),
    partial(slide, 1),
    partial(slide, 7),
]
