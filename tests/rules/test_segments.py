"""When one value of a label is behind, and when the shape of retrievals has changed."""

import pytest

from ragmeter.rules.options import HOUR
from tests.rules.promtool import episodes, query, shipped
from tests.rules.series import LEXICAL, segment, shape

SEGMENTS = shipped("segment_means", "segments", "alerts", alerts=["RagmeterSegmentDrift"])
SHAPE = shipped("shape", "alerts", alerts=["RagmeterRetrievalShapeChanged"])
END = 2 * HOUR


def tenants(*means, minutes=END, **labels):
    series = {}
    for number, mean in enumerate(means):
        series |= segment(f"t{number}", (minutes, mean), **labels)
    return series


def case(name):
    def canary(reranker, lexical):
        return (
            tenants(0.5, rate=540, pipeline=name)
            | tenants(0.7, rate=540, metric=LEXICAL, pipeline=name)
            | segment("x", (HOUR, reranker), start=HOUR, rate=20, pipeline=name)
            | segment("x", (HOUR, lexical), start=HOUR, rate=20, metric=LEXICAL, pipeline=name)
        )

    alike, varied = (tenants(*means, pipeline=name) for means in ([0.88] * 4, [0.5, 0.6, 0.7, 0.8]))
    falling = {}
    for value in "abc":
        falling |= segment(value, (HOUR, 0.8), (HOUR, 0.5), pipeline=name)
    return {
        "low from the start": alike | segment("x", (END, 0.6), pipeline=name),
        "low among values that differ anyway": varied | segment("x", (END, 0.45), pipeline=name),
        "falls from its own past": varied | segment("x", (HOUR, 0.8), (HOUR, 0.6), pipeline=name),
        "all fall together": falling,
        "the only value falls": segment("x", (HOUR, 0.8), (HOUR, 0.5), pipeline=name),
        "the values beyond the cap": alike | segment("_other", (END, 0.5), pipeline=name),
        "a worse canary": canary(0.46, 0.665),
        "a dense canary": canary(0.5, 0.64),
    }[name]


WARNED = {
    "low from the start": {"x"},
    "low among values that differ anyway": set(),
    "falls from its own past": {"x"},
    "all fall together": set(),
    "the only value falls": set(),
    "the values beyond the cap": set(),
    "a worse canary": {"x"},
    "a dense canary": set(),
}


@pytest.fixture(scope="module")
def warned():
    series = {name: values for each in WARNED for name, values in case(each).items()}
    return set(episodes(SEGMENTS, series, END, by=("pipeline", "value")))


@pytest.mark.parametrize("name", WARNED)
def test_names_the_value_that_is_behind(warned, name):
    assert {value for pipeline, value in warned if pipeline == name} == WARNED[name]


@pytest.mark.long
def test_a_warning_lasts_until_the_fix_or_until_the_value_is_gone():
    end = 7 * HOUR
    series = tenants(0.8, rate=6000, minutes=end) | segment("unfixed", (end, 0.5))
    series |= segment("fixed", (HOUR, 0.8), (HOUR, 0.5), (5 * HOUR, 0.8))
    series |= segment("withdrawn", (HOUR, 0.5), start=HOUR)
    spells = episodes(SEGMENTS, series, end, by=("value",))
    [(_, unfixed)], [(_, fixed)], [(_, withdrawn)] = (
        spells[value,] for value in ["unfixed", "fixed", "withdrawn"]
    )
    assert unfixed == end
    assert 2 * HOUR < fixed <= 2 * HOUR + 25
    assert 2 * HOUR < withdrawn <= 3 * HOUR + 10


def test_more_values_need_more_evidence():
    series = tenants(*[0.5] * 2, minutes=35, pipeline="few")
    series |= tenants(*[0.5] * 50, minutes=35, pipeline="many")
    question = 'ragmeter:segment:detectable_drop{value="t0", window="15m", against="past"}', 35
    limits = {at["pipeline"]: limit for at, limit in query(SEGMENTS, series, [question])[0]}
    assert limits["many"] > 1.1 * limits["few"]


def test_each_measure_of_the_shape_can_change_and_come_back():
    changes = {
        "duplicate_share": (0.01, 0.4, 0.1),
        "dominant_chunk_share": (0.03, 0.4, 0.3),
        "chunk_count": (5, 8, 0),
        "chunk_length": (1200, 600, 400),
        "top_score": (0.58, 0.48, 0.15),
        "declined_share": (0.2, 0.6, 0.4),
    }
    series = {}
    for measure, (usual, changed, deviation) in changes.items():
        series |= shape(measure, (40, usual), (20, changed), (30, usual), deviation=deviation)
    spells = episodes(SHAPE, series, 90, by=("measure",))
    assert {measure for (measure,) in spells} == set(changes) - {"declined_share"}
    for [(first, last)] in spells.values():
        assert 40 < first <= 48
        assert 60 < last <= 80


def test_accepting_a_new_shape_ends_the_warning():
    old = shape("chunk_count", (40, 5), (20, 8))
    new = shape("chunk_count", (30, 8), start=60, instance="b", method="second")
    [(_, last)] = episodes(SHAPE, old | new, 90, by=("measure",))["chunk_count",]
    assert 60 <= last <= 67
