import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragmeter.model.ranking import average_precision, relevant_share

seeded = settings(derandomize=True, database=None, deadline=None)
hard = st.sampled_from([0, 1])
soft = st.floats(0, 1) | hard


def by_definition(verdicts):
    ranks = [rank for rank, verdict in enumerate(verdicts, 1) if verdict]
    return sum(Fraction(sum(verdicts[:rank]), rank * len(ranks)) for rank in ranks)


def over_every_outcome(chances):
    return sum(
        by_definition(outcome)
        * math.prod(p if hit else 1 - p for hit, p in zip(outcome, chances, strict=True))
        for outcome in product([0, 1], repeat=len(chances))
    )


def by_number_relevant(chances):
    """The exact expectation in quadratic time, for rankings too long to enumerate."""
    counts = np.arange(len(chances) + 1)
    mass, precisions = (counts == 0) * 1.0, counts * 0.0
    for rank, p in enumerate(chances, 1):
        gained = precisions + mass * (counts + 1) / rank
        precisions = (1 - p) * precisions + p * np.roll(gained, 1)
        mass = (1 - p) * mass + p * np.roll(mass, 1)
    return (precisions[1:] / counts[1:]).sum()


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ([], 0),
        ([0, 0], 0),
        ([0, 1], 0.5),
        ([1, 0, 1], 0.8333333333333333),
        ([1.0, 0.0, 1.0], 0.8333333333333333),
        ([0.25], 0.25),
        ([0.5, 1], 0.75),
        ([0.5, 0.5], 0.625),
    ],
)
def test_known_values(verdicts, expected):
    assert average_precision(verdicts) == expected


@seeded
@given(st.integers(1, 2000), soft, st.integers(0, 50))
def test_a_ranking_that_is_perfect_in_every_outcome_is_exactly_one(relevant, last, irrelevant):
    assert average_precision([1] * relevant + [last] + [0] * irrelevant) == 1


@seeded
@given(st.lists(hard, max_size=60))
def test_hard_verdicts_follow_the_definition(verdicts):
    assert average_precision(verdicts) == pytest.approx(by_definition(verdicts), abs=1e-14)


@seeded
@given(st.lists(soft, max_size=7))
def test_soft_verdicts_give_the_mean_over_every_outcome(chances):
    assert average_precision(chances) == pytest.approx(over_every_outcome(chances), abs=1e-6)


@pytest.mark.parametrize("length", [24, 25, 60, 300, 2000])
@pytest.mark.parametrize("skew", [0.02, 1, 10, 100, 1000])
def test_long_rankings_stay_at_the_exact_expectation(length, skew):
    rng = random.Random(length)
    chances = [rng.random() ** skew for _ in range(length)]
    for ranking in chances, sorted(chances), sorted(chances, reverse=True):
        assert average_precision(ranking) == pytest.approx(by_number_relevant(ranking), abs=1e-6)


@seeded
@given(st.lists(soft, max_size=100))
def test_scores_lie_between_zero_and_one(verdicts):
    assert 0 <= average_precision(verdicts) <= 1
    assert 0 <= relevant_share(verdicts) <= 1


@seeded
@given(st.lists(soft, max_size=40))
def test_no_order_beats_the_likeliest_first(verdicts):
    best = average_precision(sorted(verdicts, reverse=True))
    assert average_precision(verdicts) <= best + 2e-6


@seeded
@given(st.lists(soft, max_size=40))
def test_irrelevant_chunks_at_the_end_change_nothing(verdicts):
    assert average_precision([*verdicts, 0, 0]) == average_precision(verdicts)


@pytest.mark.parametrize(("verdicts", "share"), [([], 0), ([1, 0, 0, 0], 0.25), ([1, 0.5], 0.75)])
def test_relevant_share(verdicts, share):
    assert relevant_share(verdicts) == share
