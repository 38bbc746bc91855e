"""The arithmetic that turns verdicts, best-ranked chunk first, into scores."""

from collections.abc import Sequence


def average_precision(verdicts: Sequence[float]) -> float:
    """The mean of precision@k over the relevant ranks k, and 0 if there are none."""
    relevant = total = 0.0
    for rank, verdict in enumerate(verdicts, 1):
        if verdict:
            relevant += 1
            total += relevant / rank
    return total / relevant if relevant else 0.0


def relevant_share(verdicts: Sequence[float]) -> float:
    """The share of the chunks that are relevant, and 0 for an empty retrieval."""
    return sum(verdicts) / len(verdicts) if verdicts else 0.0
