"""Alerts in 30 days during which retrieval never gets worse."""

from functools import partial
from itertools import pairwise

import numpy as np

from benchmarks.alerts.scenes import DAY, DRIFT, HEALTHY, HOUR, daily_swing, spells
from tests.rules.simulation import JUDGED, LABELLED, OVERLAP, Process, Traffic, mtrag

MINUTES = 30 * DAY


def steady():
    return {}


def swinging():
    return {"others": daily_swing(MINUTES)}


def swinging_with_restarts_scaling_and_quiet_nights():
    rng = np.random.default_rng(0)
    restarts = [0, *np.sort(rng.choice(np.arange(10, MINUTES, 10), 60, replace=False)), MINUTES]
    processes = [Process("a", start, stop - rng.integers(3)) for start, stop in pairwise(restarts)]
    for day in range(0, MINUTES, DAY):
        processes.append(Process("b", day + 8 * HOUR, day + 20 * HOUR))
        processes.append(Process("c", day + 11 * HOUR, day + 15 * HOUR))
    hour = np.arange(MINUTES) % DAY / HOUR
    events = np.interp(hour, [6, 9, 19, 23], [0.2, 600, 600, 0.2])
    return swinging() | {"processes": processes, "events": events}


def measure(seed, scene):
    traffic = Traffic(mtrag(HEALTHY), MINUTES, metrics=[JUDGED, OVERLAP, LABELLED], **scene())
    found = spells(traffic, seed)[DRIFT]
    return f"{scene.__name__.replace('_', ' ')}: {len(found)} false alerts in 30 days {found}"


CASES = [
    partial(measure, seed, scene)
    for seed, scene in enumerate(
        [swinging_with_restarts_scaling_and_quiet_nights, swinging, steady]
    )
]
