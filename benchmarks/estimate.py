"""Coverage and width of the combined estimate's 95% interval, as Prometheus evaluates it.

The judge's verdicts are mtrag's labels. Takes about ten minutes.
"""

from tests.rules.coverage import intervals, unsteady, with_useless_overlap, without_overlap
from tests.rules.simulation import mtrag


def at(verdicts):
    return lambda minutes: {"verdicts": verdicts}


def main():
    pool = mtrag(0.1)
    cases = {
        "unsteady": (pool, 2000, "15m", unsteady),
        "unsteady, hourly": (pool, 600, "1h", unsteady),
        "unsteady, useless overlap": (with_useless_overlap(pool), 2000, "15m", unsteady),
        "10 verdicts a minute": (pool, 100, "15m", at(10)),
        "10 verdicts a minute, no overlap": (without_overlap(pool), 100, "15m", at(10)),
        "20 verdicts a minute, no overlap": (without_overlap(pool), 100, "15m", at(20)),
    }
    for name, case in cases.items():
        coverage, margin = intervals(*case)
        print(
            f"{name}: {coverage:.1%} of {case[1]} windows of {case[2]}, ±{margin:.3f}", flush=True
        )


if __name__ == "__main__":
    main()
