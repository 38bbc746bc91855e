"""The combined estimate and its interval."""

import numpy as np
import pytest

from tests.rules.coverage import intervals, unsteady, with_useless_overlap, without_overlap
from tests.rules.promtool import query, shipped
from tests.rules.series import judged, scores
from tests.rules.simulation import mtrag

NAMES = ["estimate", "lower95", "upper95", "count", "variance"]


def last_window(series, minute=30):
    questions = [(f'ragmeter:score:{name}{{window="15m"}}', minute) for name in NAMES]
    answers = query(shipped("scores"), series, questions)
    return {name: found[0][1] for name, found in zip(NAMES, answers, strict=True) if found}


def test_the_rules_compute_the_documented_formulas():
    rng = np.random.default_rng(0)
    everyone = rng.random(200)
    f, w = everyone[:20], rng.choice([5, 15], 20)
    y = np.clip(0.7 * f + 0.3 * rng.random(20), 0, 1)
    found = last_window(judged((30, (everyone, [*zip(y, f, w, strict=True)]))))

    (yy, yf), (_, ff) = np.cov(y, f, aweights=w, ddof=0)
    slope = yf / ff
    estimate = np.average(y, weights=w) + slope * (everyone.mean() - np.average(f, weights=w))
    count = 15 * w.sum() ** 2 / (w**2).sum()
    variance = yy - slope * (2 * yf - slope * ff) * (1 - count / (15 * 200))
    margin = (1.96 + 2.4 / count) * np.sqrt((variance + 0.25 / count) / count)
    expected = [estimate, estimate - margin, estimate + margin, count, variance]
    assert [*found.values()] == pytest.approx(expected, rel=1e-4)


def test_a_cheap_metric_gets_its_plain_mean():
    found = last_window(scores((30, 0.8), rate=100))
    assert found["estimate"] == pytest.approx(0.8)
    assert found["upper95"] == pytest.approx(0.8 + 1.96 * np.sqrt(0.16 / 1500), abs=1e-4)


def test_without_overlap_it_is_the_sample_mean():
    found = last_window(judged((30, ([0] * 100, [(1, 0, 25)] * 3 + [(0, 0, 25)]))))
    assert found["estimate"] == pytest.approx(0.75)
    assert found["variance"] == pytest.approx(0.75 * 0.25)


def test_overlap_is_trusted_only_after_enough_verdicts():
    series = judged((30, ([1] * 90 + [0] * 10, [(1, 1, 50), (0, 0, 50)])))
    early, later = last_window(series, 12), last_window(series, 30)
    assert early["estimate"] == pytest.approx(0.5)
    assert later["estimate"] == pytest.approx(0.9)
    assert early["upper95"] - early["lower95"] > 0.4


def test_a_few_equal_verdicts_do_not_look_certain():
    found = last_window(judged((8, ([1] * 100, [(1, 1, 100)]))), 8)
    assert found["estimate"] == 1
    assert found["lower95"] < 0.85


def test_no_verdicts_give_no_estimate():
    assert not last_window(judged((30, ([1] * 100, []))))


def test_empty_retrievals_count_exactly_and_never_make_an_estimate_alone():
    """Both pipelines are at 0.9, but the judge's provider refuses one's content."""
    everyone = [1] * 90 + [None] * 10
    series = judged((40, (everyone, [(1, 1, 9)] * 10)), pipeline="served")
    series |= judged((40, (everyone, [])), pipeline="refused")
    questions = [('ragmeter:score:estimate{window="15m"}', 40), ('ALERTS{pipeline!=""}', 40)]
    [(labels, estimate)], alerts = query(shipped(), series, questions)
    assert (labels["pipeline"], estimate, alerts) == ("served", pytest.approx(0.9), [])


def test_the_share_of_empty_retrievals_adds_its_own_noise():
    found = last_window(judged((30, ([1] * 50 + [None] * 50, [(1, 1, 1)] * 50))))
    assert found["estimate"] == pytest.approx(0.5)
    assert found["variance"] / found["count"] == pytest.approx(0.5 * 0.5 / 1500)


@pytest.fixture(scope="module")
def pool():
    return mtrag(0.1, 3000)


@pytest.mark.parametrize(
    "change", [lambda pool: pool, with_useless_overlap], ids=["real", "useless"]
)
def test_the_interval_covers_the_true_mean(pool, change):
    coverage, _ = intervals(change(pool), 800, scene=unsteady)
    assert 0.93 <= coverage <= 0.97


def test_it_is_as_narrow_as_the_sample_mean_with_twice_the_verdicts(pool):
    _, combined = intervals(pool, 40, scene=lambda _: {"verdicts": 10})
    _, plain = intervals(without_overlap(pool), 40, scene=lambda _: {"verdicts": 20})
    assert combined <= plain
