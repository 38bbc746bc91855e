"""The conditions that start an alert, in numpy, for more months than Prometheus can get through.

It leaves out what matters only after an alert, and the baseline's slices. Sums are arrays by term,
with minutes along the last axis.
"""

import warnings

import numpy as np

from ragmeter.metrics.registry import metrics
from ragmeter.rules import limits as rules
from ragmeter.rules import segments as segment_rules
from ragmeter.rules.drift import CONFIRMING
from ragmeter.rules.estimate import WINDOWS
from ragmeter.rules.history import GAPS, MIN_COUNT, SLICE_MINUTES, STEP, WAIT
from ragmeter.rules.noise import SWING_Z
from ragmeter.rules.options import WEEK, Options
from ragmeter.rules.segment_means import WINDOWS as SEGMENT_WINDOWS
from tests.rules.series import LEXICAL, OVERLAP, RERANKER

# A minute without events gives NaN. NumPy's own setting would not reach other threads.
warnings.filterwarnings("ignore", category=RuntimeWarning, module=__name__)


def rolling(values, minutes, offset=0):
    totals = np.cumsum(values, axis=-1)
    padded = np.concatenate([np.zeros((*values.shape[:-1], minutes + offset)), totals], axis=-1)
    return (padded[..., minutes:] - padded[..., :-minutes])[..., : values.shape[-1]]


def baseline(values):
    """A slice is set aside half its length later, on average."""
    age, past = np.arange(values.shape[-1]), rolling(values, WEEK, WAIT + SLICE_MINUTES // 2)
    for gap, since in reversed(GAPS.items()):
        past = np.where(age >= since, rolling(values, WEEK, gap + SLICE_MINUTES // 2), past)
    return past


def describe(sums, over):
    """The mean, variance and count of the sums as `over` adds them up."""
    # Three minutes hold three scrapes, and so the increase of two.
    n, y, yy = (over(rolling(sums[term], STEP - 1) / (STEP - 1)) for term in ["n", "y", "yy"])
    return y / n, yy / n - (y / n) ** 2, np.where(n > 1e-6, n, np.nan)


def enough(count):
    return np.where(count >= MIN_COUNT, count, np.nan)


def remembered(terms):
    growth = np.exp(np.arange(terms.shape[-1]) / WEEK)
    return np.cumsum(np.nan_to_num(terms) * growth, axis=-1) / growth


def swing(drop, stderr, count):
    rises, falls = (
        remembered(count * (2 * x**2 - stderr**2)) for x in (drop.clip(max=0), drop.clip(0))
    )
    return np.nan_to_num(np.sqrt(np.minimum(rises, falls).clip(0) / remembered(count + 0 * stderr)))


def least(metric, usual):
    share = np.minimum(usual / rules.LOW_SCORE, 1)
    return float(Options.min_drop) * metrics()[metric].sensitivity * share


def inflation(sums):
    (short, _, few), (long, _, many) = (
        describe(sums, lambda x, m=m: rolling(x, m)) for m in (5, 30)
    )
    _, variance, _ = describe(sums, baseline)
    square = (short - long) ** 2 / variance / (rules.SMOOTHING / few) / (1 - few / many)
    square = np.where(
        (few >= 2) & (few / many < 0.5), square.clip(max=rules.LARGEST_SQUARE), np.nan
    )
    slices = np.maximum(baseline(sums["n"] > 0) / SLICE_MINUTES, 1)
    assumed = rules.ASSUMPTION_MINUTES * (1 + (rules.FIRST_INFLATION - 1) / slices)
    learned = (remembered(square) + assumed) / (remembered(square >= 0) + rules.ASSUMPTION_MINUTES)
    growth = np.log(rules.INFLATION_GROWTH) * np.arange(len(learned))
    return np.exp(np.minimum.accumulate(np.log(learned.clip(1)) - growth) + growth)


def limits(metric, sums):
    """For each window and minute, the drop and the drop that would alert."""
    usual, usual_variance, usual_count = describe(sums, baseline)
    windows = [describe(sums, lambda x, m=m: rolling(x, m)) for m in WINDOWS.values()]
    mean, variance, count = map(np.array, zip(*windows, strict=True))
    drop = usual - mean
    stderr = np.sqrt(np.maximum(variance, usual_variance) / enough(count) * inflation(sums))
    noise = (rules.DETECT_Z * stderr) ** 2 * (1 + count / enough(usual_count))
    slow = SWING_Z * swing(drop[1], stderr[1], count[1])
    margin = rules.LEXICAL_MARGIN if metric == LEXICAL else 1
    return drop, margin * np.sqrt(noise + slow**2 + least(metric, usual) ** 2)


def convincing(reranker, lexical):
    """Each is a drop and its limit."""
    confirmed = (reranker[0] > CONFIRMING * reranker[1]) & (lexical[0] <= reranker[0])
    return (reranker[0] > reranker[1]) | (confirmed & (lexical[0] > lexical[1]))


def drift(sums):
    """The minutes in which a page, and a warning about answers, could begin."""
    found = {column: limits(column[0], each) for column, each in sums.items()}
    exceeded = {column: drop > limit for column, (drop, limit) in found.items()}
    page = convincing(found[RERANKER, "score"], found[LEXICAL, "score"])
    page |= exceeded[RERANKER, "relevant_share"]
    answers = exceeded[OVERLAP, "score"] | exceeded[OVERLAP, "relevant_share"]
    return page.any(axis=0), answers.any(axis=0)


def segments(sums):
    """For each value, the minutes in which it could begin to warn against its own past."""
    found = {metric: list(_against_the_past(metric, each)) for metric, each in sums.items()}
    return np.any(list(map(convincing, found[RERANKER], found[LEXICAL])), axis=0)


def _against_the_past(metric, sums):
    usual, usual_variance, usual_count = describe(sums, baseline)
    factor = inflation({term: values.sum(axis=0) for term, values in sums.items()})
    windows = []
    for minutes in SEGMENT_WINDOWS.values():
        mean, variance, count = describe(sums, lambda x, m=minutes: rolling(x, m))
        fall = usual - mean
        shared = np.nansum(fall * count, axis=0) / np.nansum(count + 0 * fall, axis=0)
        sizes = 1 / enough(count) + 1 / enough(usual_count)
        stderr = np.sqrt(np.maximum(variance, usual_variance) * sizes * factor)
        windows.append((fall - shared.clip(0), stderr, count))
    tested = np.any([stderr > 0 for _, stderr, _ in windows], axis=0).sum(axis=0)
    square = segment_rules.DETECT_Z["past"] ** 2 + 2 * np.log(tested)
    rest = (SWING_Z * swing(*windows[0])) ** 2 + least(metric, usual) ** 2
    for drop, stderr, _ in windows:
        yield drop, np.sqrt(square * stderr**2 + rest)
