"""Which falls page, which only warn, and what a pipeline's own noise does to its limit."""

import numpy as np
import pytest

from ragmeter.rules.options import HOUR
from tests.rules.promtool import episodes, query, shipped
from tests.rules.series import LEXICAL, METRIC, OVERLAP, RERANKER, scores, signal

DRIFT, ANSWERS = "RagmeterPrecisionDrift", "RagmeterAnswersChanged"
RULES = shipped("scores", "drift", "alerts", alerts=[DRIFT, ANSWERS])

# Each signal's change after an hour, and the alerts that follow within the next.
CASES = {
    "a true drop of 0.09": ({RERANKER: -0.03, OVERLAP: -0.03, LEXICAL: -0.008}, {DRIFT}),
    "a true drop of 0.03": ({RERANKER: -0.01, OVERLAP: -0.01, LEXICAL: -0.003}, set()),
    "labels show the same 0.03 in full": ({METRIC: -0.03}, set()),
    "a new generator": ({RERANKER: 0, OVERLAP: -0.4, LEXICAL: 0}, {ANSWERS}),
    "a new generator, and no reranker": ({OVERLAP: -0.4, LEXICAL: 0}, {ANSWERS}),
    "only the answer side": ({OVERLAP: -0.1}, {DRIFT}),
    "dense retrieval": ({RERANKER: 0, OVERLAP: 0, LEXICAL: -0.06}, set()),
    "only the words": ({OVERLAP: 0, LEXICAL: -0.06}, {DRIFT}),
    "the reranker confirms the words": ({RERANKER: -0.017, LEXICAL: -0.015}, {DRIFT}),
    "that much of the reranker alone": ({RERANKER: -0.017, LEXICAL: 0}, set()),
    "labels need no other side": ({METRIC: -0.1, RERANKER: 0}, {DRIFT}),
}


@pytest.fixture(scope="module")
def fired():
    """All the cases in one run, each as a pipeline."""
    series = {}
    for case, (changes, _) in CASES.items():
        for metric, change in changes.items():
            series |= signal(metric, (HOUR, 0.6), (HOUR, 0.6 + change), pipeline=case)
    return set(episodes(RULES, series, 2 * HOUR))


@pytest.mark.parametrize("case", CASES)
def test_the_sides_check_each_other(fired, case):
    assert {alert for alert, pipeline in fired if pipeline == case} == CASES[case][1]


def test_a_reranker_that_reads_few_of_the_events_does_not_silence_the_words():
    series = signal(LEXICAL, (40, 0.7), (20, 0.6)) | signal(RERANKER, (60, 0.5), rate=30)
    assert episodes(RULES, series, 60)[DRIFT, "support"]


@pytest.mark.long
def test_a_later_dip_of_the_reranker_does_not_confirm_an_old_fall_of_the_words():
    series = signal(LEXICAL, (2 * HOUR, 0.6), (3 * HOUR, 0.583))
    series |= signal(RERANKER, (4 * HOUR, 0.6), (HOUR, 0.583))
    assert not episodes(RULES, series, 5 * HOUR)


@pytest.mark.long
def test_new_answers_do_not_page_at_night_nor_hide_a_fault_in_the_morning():
    night = (7 * HOUR, None)
    series = signal(OVERLAP, (40, 0.8), (30, 0.4), night, (50, 0.4))
    series |= signal(RERANKER, (70, 0.5), night, (30, 0.5), (20, 0.4))
    spells = episodes(RULES, series, 9 * HOUR)
    [(paged, _)], [(warned, last_warned)] = spells[DRIFT, "support"], spells[ANSWERS, "support"]
    assert warned < 60
    assert 8 * HOUR + 40 < paged == last_warned + 1


def test_the_distinct_sums_are_read_in_place_of_the_plain_ones():
    series = scores((40, 0.8), (20, 0.5), family="score_sums") | signal(METRIC, (60, 0.8))
    assert not episodes(RULES, series, 60)


def test_the_limit_learns_noise_that_goes_both_ways_and_not_a_slide_or_an_improvement():
    minutes = np.arange(5 * HOUR)
    courses = {
        "steady": 0 * minutes,
        "swinging": 0.012 * np.sin(2 * np.pi * minutes / 90),
        "sliding": -0.012 * minutes / len(minutes),
        "improved": 0.05 * (minutes > 2 * HOUR),
    }
    series = {}
    for name, course in courses.items():
        series |= signal(RERANKER, *((1, 0.5 + x) for x in course), rate=6000, pipeline=name)
    question = 'ragmeter:drift:detectable_drop{window="1h"}', len(minutes)
    [found] = query(shipped("scores", "drift"), series, [question])
    limits = {labels["pipeline"]: limit for labels, limit in found}
    assert limits.pop("swinging") > 0.02
    assert limits == pytest.approx(
        dict.fromkeys(["steady", "sliding", "improved"], 0.0154), abs=5e-4
    )


@pytest.mark.long
def test_the_limit_learns_how_much_related_events_inflate_the_noise():
    """Each minute's mean varies as if its 600 events were 600, or only 100."""
    noise = np.random.default_rng(0).normal(0, 0.33, 8 * HOUR)
    series = {}
    for name, effective in {"independent": 600, "related": 100}.items():
        phases = ((1, 0.5 + x / effective**0.5) for x in noise)
        series |= signal(METRIC, *phases, pipeline=name)
    [found] = query(shipped("scores", "drift"), series, [("ragmeter:drift:inflation", len(noise))])
    inflation = {labels["pipeline"]: value for labels, value in found}
    assert 1 <= inflation["independent"] < 1.4
    assert 4 < inflation["related"] < 8
