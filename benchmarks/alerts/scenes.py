"""What the parts of the benchmark share."""

import numpy as np

from ragmeter.rules.options import DAY, HOUR
from tests.rules.promtool import episodes, shipped
from tests.rules.simulation import SCRAPES, all_series, mtrag

DRIFT = "RagmeterPrecisionDrift"
HEALTHY = 0.1


def lowered_by(drop):
    """The other pools that move the healthy mean down by `drop` (or up), minute by minute."""
    healthy, worse, better = (mtrag(noise) for noise in (HEALTHY, 0.5, 0))
    return [
        (worse, np.maximum(drop, 0) / (healthy.mean - worse.mean)),
        (better, np.maximum(-drop, 0) / (better.mean - healthy.mean)),
    ]


def daily_swing(minutes):
    return lowered_by(0.02 * np.sin(2 * np.pi * np.arange(minutes) / DAY))


def small_service(minutes):
    """Open from 07:00 to 23:00."""
    return {"events": np.where(np.arange(minutes) % DAY >= 7 * HOUR, 180, 0), "verdicts": 1}


def crossings(breached):
    """The number of alerts in these minutes, where those less than an hour apart are one."""
    return np.sum(np.diff(np.flatnonzero(breached), prepend=-DAY) > HOUR)


def spells(traffic, seed, other_alerts=None):
    """When the shipped drift alert, and any others, fired for one pipeline."""
    others = [{"alert": name, "expr": expr} for name, expr in (other_alerts or {}).items()]
    groups = [*shipped("scores", "alerts", alerts=[DRIFT]), {"name": "others", "rules": others}]
    found = episodes(groups, all_series({"p": traffic}, seed), traffic.minutes - 1, **SCRAPES)
    return {name: found[name, "p"] for name in [DRIFT, *(other_alerts or {})]}
