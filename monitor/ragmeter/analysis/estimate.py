"""Means and their differences, with the uncertainty of events that come in clusters."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
"""One for each event, and NaN where it has none."""
Mask = NDArray[np.bool_]
Numbers = NDArray[np.intp]

Z_95 = NormalDist().inv_cdf(0.975)
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    """A value, and each cluster's part in its error.

    The clusters are independent, so the squares of the parts add up to the variance. Subtracting
    two estimates cancels what a cluster adds to both, which is how questions are paired.
    """

    value: float
    parts: Values
    clusters: int
    """How many it rests on. A difference has the smaller number."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        clusters = min(self.clusters, other.clusters)
        return Estimate(self.value - other.value, self.parts - other.parts, clusters)

    @cached_property
    def error(self) -> float:
        return math.sqrt(self.parts @ self.parts) + _ROUNDING if self.clusters > 1 else math.inf

    @cached_property
    def z(self) -> float:
        """The normal score of its distance from 0, by Wallace's approximation of Student's t."""
        if self.clusters < 2:
            return 0
        freedom, t = self._freedom, self.value / self.error
        size = math.sqrt(freedom * math.log1p(t * t / freedom)) / _wallace(freedom)
        return math.copysign(size, t)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """At 95%, for a difference between scores from 0 to 1."""
        if self.clusters < 2:
            return -1, 1
        freedom = self._freedom
        t = math.sqrt(freedom * math.expm1((Z_95 * _wallace(freedom)) ** 2 / freedom))
        return max(-1, self.value - t * self.error), min(1, self.value + t * self.error)

    @property
    def _freedom(self) -> float:
        """Satterthwaite's: fewer degrees where a few clusters make up most of the variance."""
        shares = (self.parts / self.error) ** 2
        unevenness = float(shares @ shares) - 1 / len(shares)
        return min(self.clusters - 1, 2 / unevenness if unevenness > 0 else math.inf)


def _wallace(freedom: float) -> float:
    return (8 * freedom + 3) / (8 * freedom + 1)


def mean(values: Values, weights: Values | Mask, clusters: Numbers, size: int) -> Estimate:
    """`clusters` numbers each event's cluster, below `size`. Without any event the value is NaN."""
    (used,) = np.nonzero((weights > 0) & ~np.isnan(values))
    if not len(used):
        return Estimate(math.nan, np.zeros(size), 0)
    values, clusters, shares = values[used], clusters[used], weights[used] / weights[used].sum()
    value = float(values @ shares)
    count = int(np.count_nonzero(np.bincount(clusters)))
    parts = np.bincount(clusters, (values - value) * shares, size).astype(float)
    return Estimate(value, parts * math.sqrt(count / max(1, count - 1)), count)


def z_among(tests: int, chance: float) -> float:
    """The normal score that any of so many tests passes with at most this chance by luck."""
    return -NormalDist().inv_cdf(chance / max(1, tests))
