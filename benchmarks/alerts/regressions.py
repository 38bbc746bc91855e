"""Regressions that are easy to miss or to forget, seen through the judged metric alone."""

from functools import partial

import numpy as np

from benchmarks.alerts.scenes import judged_answers
from ragmeter.rules.options import DAY, HOUR
from tests.rules.promtool import episodes, shipped
from tests.rules.simulation import SCRAPES, Pool, Process, Traffic, all_series

DRIFT = "RagmeterPrecisionDrift"


def lowered_by(drop):
    """The share of further misses that lowers the healthy mean by `drop`, minute by minute."""
    healthy = judged_answers()
    # As many as there are events, since pools are of one size.
    rows = np.resize(np.flatnonzero(healthy.y["score"] == 0), len(healthy.y["score"]))
    misses = Pool(*({name: each[rows] for name, each in x.items()} for x in (healthy.y, healthy.f)))
    return [(misses, drop / healthy.mean)]


def small_service(minutes):
    """Open from 07:00 to 23:00."""
    return {"events": np.where(np.arange(minutes) % DAY >= 7 * HOUR, 180, 0), "verdicts": 1}


def outcome(title, traffic, onset):
    rules, series = shipped("scores", "drift", "alerts", alerts=[DRIFT]), all_series({"p": traffic})
    found = episodes(rules, series, traffic.minutes - 1, **SCRAPES)[DRIFT, "p"]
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
        judged_answers(), len(since), lowered_by(0.1 * np.maximum(since, 0) / (3 * DAY))
    )
    return outcome(f"slide of 0.1 over 3 days, {days} d of history", traffic, days * DAY)


def lasting_drop(days, small=False):
    since = np.arange(-days * DAY, 4 * DAY + 12 * HOUR)
    rates = small_service(len(since)) if small else {}
    traffic = Traffic(judged_answers(), len(since), lowered_by(0.1 * (since >= 0)), **rates)
    title = f"lasting drop of 0.1, {days} d of history" + ", small service" * small
    return outcome(title, traffic, days * DAY)


def loss_of_half():
    """Each event keeps one relevant chunk of five, while its AP and the guesses hold."""
    healthy = judged_answers()
    firsts = np.minimum(healthy.y["relevant_share"], 1 / 5)
    thinned = Pool(healthy.y | {"relevant_share": firsts}, healthy.f)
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
        judged_answers(), len(since), lowered_by(0.2 * (since >= 0)), processes=processes
    )
    return outcome("new judge model that scores 0.2 lower", traffic, DAY)


CASES = [
    loss_of_half,
    stricter_judge,
    partial(lasting_drop, 1),
    partial(lasting_drop, 1, small=True),
    partial(slide, 1),
    partial(slide, 7),
    partial(lasting_drop, 7),
]
