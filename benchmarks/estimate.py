"""Coverage and width of the combined estimate's 95% interval, as Prometheus evaluates it.

The judge's verdicts are mtrag's labels. Takes about eight minutes.
"""

from tests.rules.coverage import intervals, unsteady, with_useless_overlap, without_overlap
from tests.rules.simulation import mtrag


def main():
    real = mtrag(0.1)
    pools = {"real": real, "useless": with_useless_overlap(real), "no": without_overlap(real)}
    for overlap, count, window in [
        ("real", 2000, "15m"),
        ("real", 600, "1h"),
        ("useless", 2000, "15m"),
    ]:
        coverage, _ = intervals(pools[overlap], count, window, unsteady)
        print(f"{overlap} overlap: {coverage:.1%} of {count} windows of {window}", flush=True)
    for overlap, verdicts in [("real", 10), ("no", 10), ("no", 20)]:
        _, margin = intervals(pools[overlap], 100, scene=lambda _, n=verdicts: {"verdicts": n})
        print(f"{overlap} overlap, {verdicts} verdicts a minute: ±{margin:.3f}", flush=True)


if __name__ == "__main__":
    main()
