"""Finds when a pipeline's traffic changed.

The events are put in order and added up in small batches. For every possible split, each of many
signals gives a squared normal score for the step at that split. Whether the largest total is a real
change is learned from the same batches in shuffled order.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ragmeter.analysis.estimate import Mask, Values
from ragmeter.analysis.sample import Row, lead_of_first

BATCH = 8
MIN_BATCHES = 3  # on either side of a split
END_BATCHES = 12
# Neighbouring batches share conversations and bursts, so they are shuffled together.
RUN, SHUFFLES = 4, 20
# A change is real if its total is this many times the largest of the shuffles.
CLEAR_FACTOR = 1.5
# Where few signals are expected to move, each counts only beyond this squared normal score.
QUIET = 4
# Splits whose total is within this amount or part of the best one are also plausible.
NEAR, NEAR_PART = 10, 0.15
MAX_LABELS, MAX_CHUNKS = 40, 300


class Onset(NamedTuple):
    row: Row
    """The first event of the sample after the change."""
    earliest: float
    latest: float
    strength: float


def onset_of(rows: Iterable[Row]) -> Onset | None:
    """Every row has a time. Scores and shape decide, and other changes narrow the time down."""
    ordered = sorted(rows, key=lambda row: row.time or 0)
    ordered = ordered[len(ordered) % BATCH :]
    if len(ordered) < 2 * (MIN_BATCHES + 1) * BATCH:
        return None
    labels = _commonest((row.excerpt.labels.items() for row in ordered), MAX_LABELS)
    chunks = _commonest((row.chunks for row in ordered), MAX_CHUNKS)
    scans = [
        _scan(_batched(_quality(ordered, labels)), QUIET),
        _scan(_batched([_replaced(ordered)]), QUIET),
        _scan(np.minimum(_batched(labels), 1), QUIET),
        _scan(np.minimum(_batched(chunks), 1), 0),
    ]
    if not (clear := [totals for totals in scans if totals is not None]):
        return None
    totals = np.where(clear[0] >= clear[0].max() / 2, sum(clear), 0)
    (splits,) = np.nonzero(_plausible(totals))
    first, best, last = (
        BATCH * (MIN_BATCHES + n) for n in (splits[0], totals.argmax(), splits[-1])
    )
    earliest, latest = ordered[first - BATCH].time, ordered[last + BATCH].time
    return Onset(ordered[best], earliest or 0, latest or 0, float(clear[0].max()))


def _quality(rows: Sequence[Row], labels: Sequence[Values]) -> Iterator[Values]:
    # The scores of a label that comes or goes would seem to vary more at one end.
    lasting = [label for label in labels if all(map(np.any, np.array_split(label, 4)))]
    for measure in {name for row in rows for name in row.shape}:
        yield _centred(row.shape.get(measure) for row in rows)
    for metric in {name for row in rows for name in row.excerpt.scores}:
        yield (scores := _centred(row.score(metric) for row in rows))
        yield _centred(row.measured(metric, lead_of_first) for row in rows)
        yield from (_centred(np.where(label, scores, np.nan)) for label in lasting)


def _replaced(rows: Sequence[Row]) -> Values:
    """Whether a repeated question gets other chunks than it got the first time."""
    firsts = {row.question: row for row in reversed(rows)}
    pairs = ((firsts[row.question], row) for row in rows)
    return _centred(None if first is row else first.chunks != row.chunks for first, row in pairs)


def _centred(values: Iterable[float | None]) -> Values:
    column = np.array(list(values), float)
    return column if np.isnan(column).all() else column - np.nanmean(column)


def _commonest(keys_of_rows: Iterable[Iterable[Hashable]], limit: int) -> list[Values]:
    """For each of the commonest keys, which rows have it."""
    rows = [dict.fromkeys(keys) for keys in keys_of_rows]
    counts = Counter(key for keys in rows for key in keys)
    common = [key for key, count in counts.most_common(limit) if count >= BATCH]
    return [np.fromiter((key in keys for keys in rows), float, len(rows)) for key in common]


def _batched(signals: Iterable[Values]) -> Values:
    """A row for each signal and a column for each batch."""
    return np.array([np.nan_to_num(signal).reshape(-1, BATCH).sum(axis=1) for signal in signals])


def _scan(signals: Values, quiet: float) -> Values | None:
    """The total for each split, or None if shuffled batches give as much."""
    if not len(signals) or not len(signals := signals[signals.std(axis=1) > 1e-9]):
        return None
    signals = (signals - signals.mean(axis=1, keepdims=True)) / signals.std(axis=1, keepdims=True)
    count = signals.shape[1]
    earlier = np.arange(MIN_BATCHES, count - MIN_BATCHES + 1)
    # Near either end a single odd conversation looks like a step, so steps count for less there.
    scale = 1 / (earlier * (count - earlier) / count + END_BATCHES)

    def totals(order: Sequence[int] | slice) -> Values:
        sums = signals[:, order].cumsum(axis=1)[:, earlier - 1]
        return np.array(np.maximum(sums**2 * scale - quiet, 0).sum(axis=0))

    runs = np.array_split(np.arange(count), max(count // RUN, min(count, 2 * RUN)))
    random = np.random.default_rng(0)
    orders = (
        np.concatenate([runs[n] for n in random.permutation(len(runs))]) for _ in range(SHUFFLES)
    )
    by_luck, found = max(totals(order.tolist()).max() for order in orders), totals(slice(None))
    return found if found.max() > max(NEAR, CLEAR_FACTOR * by_luck) else None


def _plausible(totals: Values) -> Mask:
    return np.array(totals >= totals.max() - max(NEAR, NEAR_PART * totals.max()))
