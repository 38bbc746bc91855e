"""Learns how much a mean moves while nothing is wrong, beyond what independent events explain.

Swing is movement that more events would not average away, such as a daily rhythm. Inflation is
the factor by which related events multiply a mean's variance.
"""

from ragmeter.rules.history import MEMORY
from ragmeter.rules.options import WEEK, Options, Rule, labelled, record

# Standard deviations of the swing that a drop must exceed. It changes slowly, so it gets fewer
# chances to look like a drop than sampling noise does.
SWING_Z = 3.5


def remembered(o: Options, name: str, terms: dict[str, str], calm: str, watched: str) -> Rule:
    """Running totals of the terms, which forget over about a week.

    A minute counts only where `calm` has a series, and a total lasts while `watched` has one.
    """
    previous = f"last_over_time({o.series(name)}[{o.time(MEMORY)}])"
    parts = {
        "past": f"\n(1 - 1 / {WEEK}) * {previous} and ignoring (term, window) {watched}\n",
        "new": f"\n(\n{labelled('term', terms)}\n)\nand ignoring (term, window) ({calm})\n",
    }
    return record(name, f"sum without (part, window) (\n{labelled('part', parts)}\n)")


def swing_terms(drop: str, stderr: str, count: str) -> dict[str, str]:
    """The squares of one window's rises and of its falls, less what sampling explains."""
    return {
        "rises": f"{count} * (2 * clamp_max({drop}, 0) ^ 2 - {stderr} ^ 2)",
        "falls": f"{count} * (2 * clamp_min({drop}, 0) ^ 2 - {stderr} ^ 2)",
        "weight": f"{count} + 0 * {stderr}",
    }


def larger(first: str, second: str, matching: str = "") -> str:
    """The larger of two variances, since a quiet night's own can be near zero."""
    return f"(\n({first} > {matching} {second})\nor 0 * {first} + {matching} {second}\n)"


def swing(o: Options, name: str) -> str:
    """The standard deviation of the swing, from the totals of `swing_terms`.

    Noise goes both ways, while a slide or an improvement goes one way. Taking the smaller side
    keeps those from raising the limit.
    """
    sides, weight = o.series(name, 'term=~"rises|falls"'), o.series(name, term="weight")
    return f"sqrt(clamp_min(min without (term) ({sides}), 0) / ignoring (term) {weight})"
