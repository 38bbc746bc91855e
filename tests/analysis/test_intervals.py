"""Intervals and the release gate, against simulated truths."""

import random

import numpy as np
import pytest
from scipy import stats

from ragmeter import Meter
from ragmeter.analysis.sample import Reservoir, Row
from ragmeter.analysis.traffic import Traffic
from tests.ranked import by_ids

RUNS = 2000
RANKINGS = {1: "axyz", 0.5: "xayz", 0: "xyzw"}


def traffic_of(before, after):
    """Each side has a question and a conversation for each event."""
    return Traffic(*([Row(None, *each, (), {}) for each in side] for side in (before, after)))


def covered(estimates, truth):
    return np.mean([low <= truth <= high for low, high in (each.interval for each in estimates)])


@pytest.mark.parametrize("size", [8, 30, 200])
def test_paired_intervals_are_students(size):
    questions = [(n, None) for n in range(size)]
    scores = np.random.default_rng(size).uniform(size=size)
    after = scores + np.resize([-0.2, 0.1], size)
    change = traffic_of(questions, questions).change(np.concatenate([scores, after]))
    expected = tuple(stats.ttest_rel(after, scores).confidence_interval())
    assert change.overall.interval == pytest.approx(expected, abs=5e-4)
    assert change.paired.interval == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(
    ("size", "lost", "won"), [(200, 0.12, 0.02), (200, 0.05, 0.05), (50, 0.3, 0.1)]
)
def test_paired_intervals_cover_the_truth(size, lost, won):
    questions, rng = [(n, None) for n in range(size)], np.random.default_rng(1)
    traffic, estimates = traffic_of(questions, questions), []
    for _ in range(RUNS):
        moves = rng.choice([-1, 0, 1], size, p=[lost, 1 - lost - won, won])
        before = np.where(moves == 0, rng.choice([0, 0.5, 1], size), moves < 0)
        estimates.append(traffic.change(np.concatenate([before, before + moves])).overall)
    print("coverage", share := covered(estimates, won - lost))
    assert 0.93 <= share <= 0.97


def test_intervals_cover_the_truth_with_conversations_and_popular_questions():
    rng, estimates = np.random.default_rng(2), []
    for _ in range(RUNS // 4):
        conversations = np.repeat(np.arange(1, 201), 4)
        popular = rng.random(800) < 0.3
        questions = np.where(popular, rng.zipf(1.5, 800) % 50, 100 + np.arange(800))
        own = np.where(popular, np.sin(questions) / 5, rng.normal(0, 0.15, 201)[conversations])
        scores = own + rng.normal(0, 0.05, 800) - 0.05 * (conversations > 100)
        events = list(zip(questions.tolist(), conversations.tolist(), strict=True))
        estimates.append(traffic_of(events[:400], events[400:]).change(scores).overall)
    print("coverage", share := covered(estimates, -0.05))
    assert 0.93 <= share <= 0.97


def golden_run(rng, weights):
    scores = rng.choices([1, 0.5, 0], weights, k=200)
    return [
        by_ids(RANKINGS[each], "a", user_input=f"question {n}") for n, each in enumerate(scores)
    ]


@pytest.mark.parametrize(("after", "least", "most"), [((75, 14, 11), 90, 100), ((88, 8, 4), 0, 5)])
def test_the_gate_on_200_questions(after, least, most):
    """From 0.92 to 0.82, or to 0.92. The runs share no luck, which is the hardest case."""
    rng, meter = random.Random(3), Meter()
    runs = [meter.compare(golden_run(rng, (88, 8, 4)), golden_run(rng, after)) for _ in range(100)]
    print("worse", worse := sum(run.pipelines["default"].verdict == "worse" for run in runs))
    assert least <= worse <= most


def test_a_reservoir_is_fair_within_a_pipeline_and_spares_a_small_one():
    reservoir, rng = Reservoir(1000), random.Random(4)
    for number in range(20_000):
        reservoir.add("small" if number % 100 == 0 else "large", rng.random(), 1, number)
    assert len(reservoir.items("small")) == 200
    assert len(reservoir.items("large")) == 800
    assert np.mean(reservoir.items("large")) == pytest.approx(10_000, abs=600)
