"""The arithmetic that turns verdicts, best-ranked chunk first, into scores.

A verdict is 0, 1, or in between: the chance that its chunk is relevant.
"""

from collections.abc import Sequence
from functools import cache

from numpy.polynomial.legendre import leggauss

# Exact for up to 24 chunks that may be relevant, and within 1e-6 for more.
_MAX_NODES = 12
# The integral leaves out the range where the integrand has decayed by exp(-_DECAY).
_DECAY = 24


def average_precision(verdicts: Sequence[float]) -> float:
    """The mean of precision@k over the relevant ranks k, and 0 if there are none.

    With soft verdicts it is the expectation of that, taking the chunks as independent.
    """
    relevant = total = 0.0
    for rank, verdict in enumerate(verdicts, 1):
        if verdict:
            if verdict != 1:
                return _expected_average_precision(verdicts)
            relevant += 1
            total += relevant / rank
    return total / relevant if relevant else 0.0


def relevant_share(verdicts: Sequence[float]) -> float:
    """The share of the chunks that are relevant, and 0 for an empty retrieval."""
    return sum(verdicts) / len(verdicts) if verdicts else 0.0


def _expected_average_precision(verdicts: Sequence[float]) -> float:
    """E[S / R], where R chunks are relevant and their precisions add up to S.

    1 / R is the integral of t^(R-1) over 0..1, and E[S t^(R-1)] takes one pass over the ranking.
    So a few such passes replace a quadratic table of the chances of each R.
    """
    chances = [(rank, chance) for rank, chance in enumerate(verdicts, 1) if chance]
    span = min(1.0, _DECAY / sum(verdicts))
    integral = 0.0
    for node, weight in _quadrature(min(_MAX_NODES, (len(chances) + 1) // 2)):
        t = 1 - span * node
        # Over the chunks so far: E[t^R], E[R t^R] and E[S t^(R-1)].
        power, count, precisions = 1.0, 0.0, 0.0
        for rank, chance in chances:
            factor = 1 - chance + chance * t
            precisions = precisions * factor + chance * (count + power) / rank
            count = count * factor + chance * t * power
            power *= factor
        integral += weight * precisions
    # Rounding keeps a ranking that is perfect in every outcome at exactly 1.
    return min(1.0, round(span * integral, 6))


@cache
def _quadrature(nodes: int) -> list[tuple[float, float]]:
    """Gauss-Legendre nodes and weights for the range 0..1."""
    points, weights = leggauss(nodes)
    return list(zip(((points + 1) / 2).tolist(), (weights / 2).tolist(), strict=True))
