"""Guesses the judge's score from an event's other scores, to sharpen the combined estimate."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

# Verdicts that a fit needs, and about how many it remembers.
LEAST_VERDICTS, MEMORY = 20, 2000


class Line(NamedTuple):
    unexplained: float
    """The share of the judge's variance that is left."""
    metric: str
    intercept: float
    slope: float


@dataclass(slots=True)
class Fit:
    """Running means for a least-squares line from a score x to the judge's y."""

    count: int = 0
    x: float = 0.0
    y: float = 0.0
    xx: float = 0.0
    xy: float = 0.0
    yy: float = 0.0

    def add(self, x: float, y: float) -> None:
        self.count += 1
        step = 1 / min(self.count, MEMORY)
        self.x += step * (x - self.x)
        self.y += step * (y - self.y)
        self.xx += step * (x * x - self.xx)
        self.xy += step * (x * y - self.xy)
        self.yy += step * (y * y - self.yy)

    def line(self, metric: str) -> Line:
        spread, both = self.xx - self.x**2, self.xy - self.x * self.y
        if spread < 1e-6 or both < 1e-6:
            return Line(1, metric, self.y, 0)
        slope = both / spread
        return Line(
            1 - slope * both / (self.yy - self.y**2), metric, self.y - slope * self.x, slope
        )


class Predictor:
    """Uses whichever of an event's scores has followed the judge best.

    The estimate stays unbiased however poor the guess is, provided that an event is guessed before
    its own verdict is learned. So replicas may choose differently, and a restart loses only width.
    """

    def __init__(self, first_choice: str) -> None:
        self._fits = defaultdict[str, Fit](Fit)
        self._lines = [Line(1, first_choice, 0, 1)]

    def guess(self, scores: Mapping[str, float]) -> float:
        for _, metric, intercept, slope in self._lines:
            if metric in scores:
                return min(1.0, max(0.0, intercept + slope * scores[metric]))
        return 0.0

    def learn(self, scores: Mapping[str, float], verdict: float) -> None:
        for metric, score in scores.items():
            self._fits[metric].add(score, verdict)
        fits = self._fits.items()
        lines = [fit.line(metric) for metric, fit in fits if fit.count >= LEAST_VERDICTS]
        self._lines = sorted(lines) or self._lines
