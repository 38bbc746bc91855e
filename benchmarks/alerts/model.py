"""The condition that starts drift, in numpy, for more months than Prometheus can get through.

It leaves out the state of drift and the baseline's slices, which matter only after an alert.
"""

from collections import defaultdict

import numpy as np

from ragmeter.rules.drift import DETECT_Z, LOW_SCORE
from ragmeter.rules.estimate import LONGEST, MIN_COUNT, STEP, WINDOWS
from ragmeter.rules.options import DAY, HOUR, Options


def rolling(sums, minutes, offset=0):
    def roll(values):
        totals = np.concatenate([np.zeros(minutes + offset), values.cumsum()])
        return (totals[minutes:] - totals[:-minutes])[: len(values)]

    return {term: roll(values) for term, values in sums.items()}


def describe(sums, slope):
    """The estimate, the variance, the effective count and this window's own slope."""
    if "w" not in sums:
        mean = sums["y"] / sums["n"]
        return mean, sums["yy"] / sums["n"] - mean**2, sums["n"], slope
    y, f, yy, yf, ff = (sums[f"w{term}"] / sums["w"] for term in ["y", "f", "yy", "yf", "ff"])
    yy, yf, ff, count = yy - y * y, yf - y * f, ff - f * f, sums["w"] ** 2 / sums["ww"]
    gain = slope * (2 * yf - slope * ff) * np.maximum(1 - count / sums["eligible"], 0)
    return y + slope * (sums["f"] / sums["eligible"] - f), yy - gain, count, np.clip(yf / ff, 0, 1)


@np.errstate(divide="ignore", invalid="ignore")
def evidence(traffic, seed):
    """For each minute, the largest ratio of a drop to the drop that would alert."""
    scores = defaultdict(lambda: defaultdict(lambda: np.zeros(traffic.minutes)))
    for _, clock, totals in traffic.increments(np.random.default_rng(seed)):
        for key, sums in totals.items():
            # Three minutes hold three scrapes, and so the increase of two.
            for term, values in rolling(sums, STEP - 1, 1).items():
                scores[key][term][clock[STEP + 1 :]] += values[STEP + 1 :] / (STEP - 1)
    longest, largest = WINDOWS[LONGEST], np.zeros(traffic.minutes)
    young = np.arange(traffic.minutes) < 2 * longest
    for sums in scores.values():
        week, so_far = rolling(sums, 7 * DAY, longest), rolling(sums, 12 * HOUR, 12)
        past = {term: np.where(young, so_far[term], week[term]) for term in sums}
        slope = np.nan_to_num((describe(past, 0)[3] + describe(rolling(sums, longest), 0)[3]) / 2)
        usual, usual_variance, usual_count, _ = describe(past, slope)
        least = float(Options.min_drop) * np.minimum(usual / LOW_SCORE, 1)
        for minutes in WINDOWS.values():
            mean, variance, count, _ = describe(rolling(sums, minutes), slope)
            error = np.sqrt(np.maximum(variance, usual_variance) * (1 / count + 1 / usual_count))
            ratio = (usual - mean) / np.hypot(least, DETECT_Z * error)
            enough = np.minimum(count, usual_count) >= MIN_COUNT
            largest = np.fmax(largest, np.where(enough, ratio, 0))
    return largest
