"""The shortcuts in string matching never change a verdict."""

import math
import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragmeter import Meter
from ragmeter.metrics import similarity as strings
from ragmeter.settings.scoring import SimilaritySettings

METRIC = "non_llm_context_precision_with_reference"
# Few letters make near misses likely. Past 64 characters rapidfuzz changes algorithm.
texts = st.text("abc渡😀", max_size=12) | st.text("ab ", min_size=60, max_size=200)
seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def verdicts(distance, threshold, chunks, references):
    matcher = strings.StringMatcher(SimilaritySettings(distance=distance, threshold=threshold))
    return matcher.verdicts([(chunks, references)])[0]


def similarity(distance, chunk, reference):
    return 1 - strings.DISTANCES[distance].normalized_distance(chunk, reference)


@pytest.mark.parametrize("distance", strings.DISTANCES)
@seeded
@given(texts, texts, st.integers(0, 30), st.booleans())
def test_the_cut_off_is_exact_at_its_boundary(distance, chunk, other, cut, contained):
    reference = chunk[cut:] if contained else other
    boundary = similarity(distance, chunk, reference)
    assert verdicts(distance, boundary, [chunk], [reference]) == [1]
    if boundary < 1:
        assert verdicts(distance, math.nextafter(boundary, 1), [chunk], [reference]) == [0]


@pytest.mark.parametrize("distance", strings.DISTANCES)
@seeded
@given(st.lists(texts, max_size=5), st.lists(texts, min_size=1, max_size=4), st.floats(0, 1))
def test_verdicts_equal_the_plain_definition(distance, chunks, references, threshold):
    assert verdicts(distance, threshold, chunks, references) == [
        max(similarity(distance, chunk, reference) for reference in references) >= threshold
        for chunk in chunks
    ]


@pytest.mark.parametrize("distance", strings.DISTANCES)
@seeded
@given(st.integers(), st.floats(0.3, 1))
def test_references_cut_from_the_same_page_get_the_plain_verdicts(distance, seed, threshold):
    rng = random.Random(seed)
    page = "".join(rng.choices("abcdefgh é渡", k=1_500))
    pieces = [page[rng.randrange(600) :][: rng.randrange(100, 900)] for _ in range(7)]
    chunks, references = pieces[:4], pieces[4:]
    best = [max(similarity(distance, chunk, each) for each in references) for chunk in chunks]
    for limit in (threshold, best[0]):
        assert verdicts(distance, limit, chunks, references) == [each >= limit for each in best]


def test_the_users_function_decides_even_for_equal_texts():
    meter = Meter([METRIC], similarity=lambda a, b: len(a) - len(b), similarity_threshold=1)
    result = meter.score({"retrieved_contexts": ["a", "bb"], "reference_contexts": ["a"]})
    assert result.scores[METRIC].verdicts == [0, 1]


def test_real_use_fits_the_work_budget_and_more_skips_this_metric_alone():
    assert strings.affordable(["x" * 20_000] * 200, ["y" * 20_000] * 5)
    assert not strings.affordable(["x"] * 2_000, ["y"] * 2_000)
    texts = {"retrieved_contexts": ["x" * 900_000], "reference_contexts": ["y" * 900_000]}
    result = Meter().score(texts | {"retrieved_context_ids": [1], "reference_context_ids": [1]})
    assert result.skipped[METRIC] == "too_much_text"
    assert result.scores["id_based_average_precision"].value == 1


def test_many_short_texts_take_little_memory():
    chunks, references = [f"c{n}" for n in range(600)], [f"rrr{n}" for n in range(600)]
    events = [{"retrieved_contexts": chunks, "reference_contexts": references}] * 4
    meter = Meter([METRIC])
    tracemalloc.start()
    results = meter.score_many(events)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert results[3].scores[METRIC].verdicts == [0] * 100 + [1] * 500
    assert peak < 5_000_000
