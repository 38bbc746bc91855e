"""Coverage and width of the combined estimate's 95% interval, as Prometheus evaluates it.

The events are those of answered.jsonl, and the judge repeats their labels.
"""

from benchmarks.alerts.scenes import judged_answers
from tests.rules.coverage import intervals, unsteady, with_useless_overlap, without_overlap


def main():
    real = judged_answers()
    pools = {"real": real, "useless": with_useless_overlap(real), "no": without_overlap(real)}
    for guesses in "real", "useless":
        coverage, _ = intervals(pools[guesses], 1000, "15m", unsteady)
        print(f"{guesses} guesses: {coverage:.1%} of 1,000 windows of 15m", flush=True)
    for guesses in "real", "no":
        _, margin = intervals(pools[guesses], 100)
        print(f"{guesses} guesses, 10 verdicts a minute: ±{margin:.3f}", flush=True)


if __name__ == "__main__":
    main()
