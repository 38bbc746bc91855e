"""Time to page when real misses become more frequent, beside a threshold on a judge's mean."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from benchmarks.alerts.faults import firings
from benchmarks.alerts.pools import exported, notation, scored_answers
from benchmarks.alerts.scenes import crossings, labelled_precision
from ragmeter.rules.options import DAY, HOUR

DROP, RATE, VERDICTS = 0.09, 600, 10
DROPS, WATCHED = 7, 40
TUNING_MONTHS = 60


def draw(rng, size, drop):
    """Rows of answered.jsonl, with enough extra misses to lower the labels' AP by `drop`."""
    truth = labelled_precision()
    misses = rng.choice(np.flatnonzero(truth == 0), size)
    return np.where(rng.random(size) < drop / truth.mean(), misses, rng.choice(len(truth), size))


def threshold_delay(rng):
    """The judge repeats the labels. The threshold is the highest with one false alert a month."""

    def hourly_means(*phases):
        verdicts = [labelled_precision()[draw(rng, (m, VERDICTS), drop)] for m, drop in phases]
        return np.convolve(np.concatenate(verdicts).mean(axis=1), np.ones(HOUR) / HOUR, "valid")

    healthy = hourly_means((TUNING_MONTHS * 30 * DAY, 0))
    limit = next(
        x for x in np.arange(healthy.mean(), 0, -0.001) if crossings(healthy < x) <= TUNING_MONTHS
    )
    delays = [np.argmax(hourly_means((HOUR, 0), (DAY, DROP)) < limit) for _ in range(200)]
    return f"hourly mean of verdicts below {limit:.3f}: median {np.median(delays):g}"


def page_delay(rng, unique):
    pool, series = scored_answers(), {}

    def minute(drop):
        for row in draw(rng, RATE, drop):
            event, *results = pool[row]
            number = int(rng.integers(10**12))
            question = f"{event.user_input} #{number}" if unique else event.user_input
            yield replace(event, event_id=number, user_input=question), *results

    for run in range(DROPS):
        course = map(minute, [0] * HOUR + [DROP] * WATCHED)
        series |= notation(exported(course, str(run)), HOUR + WATCHED)
    found = firings(series, HOUR + WATCHED + 1, ["scores", "drift", "alerts"])
    pages = [(at - HOUR - 0.5, run) for at, run, alert in found if alert == "PrecisionDrift"]
    delays = sorted(
        min((d for d, r in pages if r == str(run)), default=np.inf) for run in range(DROPS)
    )
    others = sorted({alert for *_, alert in found} - {"PrecisionDrift"})
    questions = "each question new" if unique else "777 questions that repeat"
    return f"{questions}: pages after {delays}, median {np.median(delays):g}; also {others}"


CASES = [
    partial(page_delay, np.random.default_rng(1), unique=True),
    partial(page_delay, np.random.default_rng(2), unique=False),
    partial(threshold_delay, np.random.default_rng(3)),
]
