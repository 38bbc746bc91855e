"""The running sums from which Prometheus rules compute means and their standard errors.

Sums add up across replicas and survive restarts through `rate`, which means and variances do not.
"""

from dataclasses import dataclass


@dataclass(slots=True)
class ScoreSums:
    """For a score y that every event gets. Each field is exported under its name as `term`.

    `times` is how many events this one counts as, which is less than 1 for a repeat.
    """

    n: float = 0
    y: float = 0.0
    yy: float = 0.0

    def add(self, y: float, times: float = 1) -> None:
        part = times * y
        self.n += times
        self.y += part
        self.yy += part * y


@dataclass(slots=True)
class JudgedSums:
    """For a sampled score y with weights w, and a guess f at that score for all events.

    A term's name spells the product that it sums. An event without a guess has f = 0 in both
    groups, which keeps the combined estimate unbiased.
    """

    # Over every event that could have been sampled.
    eligible: float = 0
    f: float = 0.0
    # Those of them that retrieved nothing. They score 0, are never sampled, and have no guess.
    empty: float = 0
    # Over the sampled events.
    n: float = 0
    w: float = 0.0
    wy: float = 0.0
    wf: float = 0.0
    wyy: float = 0.0
    wyf: float = 0.0
    wff: float = 0.0
    ww: float = 0.0

    def add_eligible(self, f: float, empty: bool = False, times: float = 1) -> None:
        self.eligible += times
        self.empty += times * empty
        self.f += times * f

    def add_judged(self, y: float, f: float, w: float, times: float = 1) -> None:
        weight = times * w
        wy, wf = weight * y, weight * f
        self.n += times
        self.w += weight
        self.wy += wy
        self.wf += wf
        self.wyy += wy * y
        self.wyf += wy * f
        self.wff += wf * f
        self.ww += weight * w
