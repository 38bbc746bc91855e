"""Time to alert, beside a fixed threshold on the hourly mean of the verdicts."""

from functools import partial

import numpy as np

from benchmarks.alerts.scenes import DRIFT, HEALTHY, crossings, daily_swing, small_service, spells
from ragmeter.rules.options import DAY, HOUR
from tests.rules.simulation import JUDGED, LABELLED, OVERLAP, Traffic, mtrag

HISTORY = 2 * DAY
TUNING_MONTHS = 60


def tuned_threshold(verdicts, swing):
    """The highest threshold with one false alert in 30 days, found in numpy.

    In its favour, an hour with under half the usual verdicts is not tested.
    """
    minutes = TUNING_MONTHS * 30 * DAY
    rate = verdicts(minutes)
    others = daily_swing(minutes) if swing else ()
    traffic = Traffic(mtrag(HEALTHY), minutes, others, rate, np.inf, metrics=[LABELLED])
    [(_, _, totals)] = traffic.increments(np.random.default_rng(0))
    sums = totals[LABELLED, "score"]
    total, count = (np.convolve(sums[term], np.ones(HOUR), "valid") for term in "yn")
    means = np.where(count >= np.max(rate) * HOUR / 2, total / np.maximum(count, 1), 1)

    candidates = np.arange(0.6, 0.2, -0.001)
    return next(limit for limit in candidates if crossings(means < limit) <= TUNING_MONTHS)


def hourly_mean_below(threshold, verdicts_a_minute):
    def total(term):
        sums = f'ragmeter_judged_sums_total{{measure="score", term="{term}"}}'
        return f"sum by (pipeline) (increase({sums}[1h]))"

    enough = f"{total('n')} >= {verdicts_a_minute * HOUR / 2}"
    return f"{total('wy')} / {total('w')} < {threshold:.3f} and {enough}"


def median_delay(spells, onsets, lasts):
    firsts = np.array([first for first, _ in spells] + [np.inf])
    # The first degraded events come half a minute before the minute that holds them.
    delays = firsts[np.searchsorted(firsts, onsets)] - onsets + 0.5
    return np.median(np.where(delays <= lasts, delays, np.inf))


def measure(small, noise, onsets, lasts):
    minutes = onsets[-1] + lasts + 1
    degraded = np.zeros(minutes)
    for onset in onsets:
        degraded[onset : onset + lasts] = 1
    rates = small_service(minutes) if small else {"events": 600, "verdicts": 10}
    healthy, worse = mtrag(HEALTHY), mtrag(noise)
    traffic = Traffic(healthy, minutes, [(worse, degraded)], metrics=[JUDGED, OVERLAP], **rates)

    def verdicts(minutes):
        return np.minimum(small_service(minutes)["events"], 1) if small else 10

    rivals = {"judged metric alone": f'ragmeter:drift:state{{metric="{JUDGED}"}} > 0'}
    for name, swing in {"swinging": True, "steady": False}.items():
        limit = tuned_threshold(verdicts, swing)
        expr = hourly_mean_below(limit, rates["verdicts"])
        rivals[f"hourly mean < {limit:.3f}, tuned on {name} traffic"] = expr
    delays = {
        name: median_delay(found, onsets, lasts)
        for name, found in spells(traffic, 1, rivals).items()
    }
    peer = [*delays.values()][2]
    lines = [
        f"  {'shipped alert' if name == DRIFT else name}: "
        + (f"{delay:g} min" if delay < np.inf else f"over {lasts} min")
        + (f", {delay / peer:.2f} of the first threshold's" if max(delay, peer) < np.inf else "")
        for name, delay in delays.items()
    ]
    size = "small service" if small else "600 events and 10 verdicts a minute"
    title = f"{size}, drop of {healthy.mean - worse.mean:.3f}, median of {len(onsets)} drops"
    return "\n".join([title, *lines])


def on_days(days, *hours):
    return np.array([HISTORY + day * DAY + hour * HOUR for day in range(days) for hour in hours])


CASES = [
    partial(measure, False, 0.2, on_days(6, *range(0, 24, 3)), lasts=80),
    partial(measure, False, 0.5, on_days(2, *range(0, 24, 2)), lasts=30),
    partial(measure, True, 0.2, on_days(11, 9), lasts=6 * HOUR),
    partial(measure, True, 0.5, on_days(5, 9, 14, 19), lasts=90),
]
