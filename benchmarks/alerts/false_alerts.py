"""Alerts in 30 days during which retrieval never gets worse."""

from functools import partial
from itertools import pairwise

import numpy as np

from benchmarks.alerts.model import evidence
from benchmarks.alerts.scenes import DRIFT, HEALTHY, crossings, daily_swing, spells
from ragmeter.rules.options import DAY, HOUR
from tests.rules.promtool import query, shipped
from tests.rules.simulation import (
    JUDGED,
    LABELLED,
    OVERLAP,
    SCRAPES,
    Process,
    Traffic,
    all_series,
    mtrag,
)

MINUTES = 30 * DAY
MONTHS = 6
METRICS = [JUDGED, OVERLAP, LABELLED]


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


SCENES = [swinging_with_restarts_scaling_and_quiet_nights, swinging, steady]


def healthy(scene):
    return Traffic(mtrag(HEALTHY), MINUTES, metrics=METRICS, **scene())


def in_prometheus(seed, scene):
    found = spells(healthy(scene), seed)[DRIFT]
    return f"{scene.__name__.replace('_', ' ')}: {len(found)} false alerts in 30 days {found}"


def in_numpy(scene):
    traffic = healthy(scene)
    count = sum(crossings(evidence(traffic, seed) > 1) for seed in range(MONTHS))
    return f"{scene.__name__.replace('_', ' ')}: {count} false alerts in {MONTHS} runs of 30 days"


def agreement():
    """How far numpy's model is from Prometheus, on the same healthy events."""
    traffic = Traffic(mtrag(HEALTHY), 16 * HOUR, metrics=METRICS)
    minutes = range(2 * HOUR, traffic.minutes)
    ratio = "clamp_min(max(ragmeter:drift:drop / ragmeter:drift:detectable_drop), 0)"
    questions = [(ratio, minute) for minute in minutes]
    answers = query(shipped("scores"), all_series({"p": traffic}, 1), questions, **SCRAPES)
    gaps = np.abs([found[0][1] for found in answers] - evidence(traffic, 1)[minutes])
    return f"model less Prometheus, in limits: mean {gaps.mean():.3f}, most {gaps.max():.3f}"


CASES = [partial(in_prometheus, seed, scene) for seed, scene in enumerate(SCENES)]
MODEL_CASES = [*(partial(in_numpy, scene) for scene in SCENES), agreement]
