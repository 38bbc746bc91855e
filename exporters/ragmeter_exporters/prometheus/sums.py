"""The running sums from which Prometheus rules compute means and their standard errors.

Sums add up across replicas and survive restarts through `rate`, which means and variances do not.
"""

from dataclasses import dataclass


@dataclass(slots=True)
class ScoreSums:
    """For a score y that every event gets. Each field is exported under its name as `term`."""

    n: int = 0
    y: float = 0.0
    yy: float = 0.0

    def add(self, y: float) -> None:
        self.n += 1
        self.y += y
        self.yy += y * y


@dataclass(slots=True)
class JudgedSums:
    """For the judge's score y on a sample with weights w, and the overlap score f on all events.

    A term's name spells the product that it sums. An event without an overlap score has f = 0 in
    both groups, which keeps the combined estimate unbiased.
    """

    # Over every event that could have been sampled.
    eligible: int = 0
    f: float = 0.0
    # Those of them that retrieved nothing. They score 0, and are never sampled.
    empty: int = 0
    # Over the judged events.
    n: int = 0
    w: float = 0.0
    wy: float = 0.0
    wf: float = 0.0
    wyy: float = 0.0
    wyf: float = 0.0
    wff: float = 0.0
    ww: float = 0.0

    def add_eligible(self, f: float, empty: bool = False) -> None:
        self.eligible += 1
        self.empty += empty
        self.f += f

    def add_judged(self, y: float, f: float, w: float) -> None:
        wy, wf = w * y, w * f
        self.n += 1
        self.w += w
        self.wy += wy
        self.wf += wf
        self.wyy += wy * y
        self.wyf += wy * f
        self.wff += wf * f
        self.ww += w * w
