"""How often the 95% interval holds the true mean, and how wide it is."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ragmeter.rules.estimate import LONGEST, WINDOWS
from tests.rules.promtool import query, shipped
from tests.rules.simulation import SCRAPES, Process, Traffic, all_series

WARM_UP = 30


def with_useless_overlap(pool):
    order = np.random.default_rng(0).permutation(len(pool.f["score"]))
    return replace(pool, f={measure: f[order] for measure, f in pool.f.items()})


def without_overlap(pool):
    return replace(pool, f={measure: 0 * f for measure, f in pool.f.items()})


def unsteady(minutes):
    """Two replicas, one restarting every 100 minutes; the rate changes tenfold every 20."""
    restarts = pairwise(range(0, minutes + 100, 100))
    return {
        "processes": [Process("a"), *(Process("b", start, stop - 1) for start, stop in restarts)],
        "verdicts": np.where(np.arange(minutes) // 20 % 2, 3, 30),
    }


def intervals(pool, count, window="15m", scene=lambda minutes: {}):
    """The share of `count` consecutive windows that cover the mean, and their mean half-width."""
    pipelines = 4
    length = WINDOWS[window]
    ends = [WARM_UP + length * number for number in range(1, count // pipelines + 1)]
    traffic = Traffic(pool, ends[-1], measures=["score"], **scene(ends[-1]))
    [group] = shipped("scores")
    # Leaves out, for speed, the rules that this interval does not read.
    group["rules"] = [
        rule
        for rule in group["rules"]
        if rule["record"].split(":")[1] in ("sums", "score")
        and rule.get("labels", {}).get("window", window) in (window, "15m", LONGEST, "baseline")
    ]
    series = all_series({f"p{number}": traffic for number in range(pipelines)})
    questions = [
        (f'ragmeter:score:{name}95{{window="{window}"}}', end)
        for name in ("lower", "upper")
        for end in ends
    ]
    answers = query([group], series, questions, **SCRAPES)
    values = [
        value for found in answers for _, value in sorted(found, key=lambda s: s[0]["pipeline"])
    ]
    lower, upper = np.reshape(values, (2, count))
    return np.mean((lower <= pool.mean) & (pool.mean <= upper)), np.mean(upper - lower) / 2
