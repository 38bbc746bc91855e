import doctest
import multiprocessing

import pytest

from ragmeter import InvalidEventError, Meter, SettingsError
from ragmeter.metrics.text.passages import turn
from tests.paths import ROOT
from tests.ranked import by_ids

AP, PRECISION = "id_based_average_precision", "id_based_context_precision"


def test_the_manuals_examples():
    page = ROOT / "docs/python.md"
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert outcome.attempted
    assert not outcome.failed


def test_top_k_cuts_the_ranking_but_not_the_callers_list():
    given = by_ids("xab") | {"retrieved_contexts": ["x", "a", "b"], "reference_contexts": ["b"]}
    result = Meter(top_k=2).score(given)
    assert [score.verdicts for score in result.scores.values()] == [[0, 1], [0, 1], [0, 0]]
    assert result.chunk_ids == ["x", "a"]
    assert given["retrieved_contexts"] == given["retrieved_context_ids"] == ["x", "a", "b"]


def test_an_event_passes_at_its_pass_mark():
    scores = Meter().score(by_ids("axyzb")).scores
    assert (scores[AP].value, scores[AP].passed, scores[PRECISION].passed) == (0.7, True, None)
    scores = Meter(pass_marks={AP: None, PRECISION: 0.5}).score(by_ids("axyzb")).scores
    assert (scores[AP].passed, scores[PRECISION].passed) == (None, False)


def test_each_skip_has_its_reason():
    assert Meter().score(by_ids("")).skipped == {
        PRECISION: "empty_retrieval",
        "non_llm_context_precision_with_reference": "no_reference",
        "overlap_context_utilization": "no_text",
        "lexical_context_relevance": "no_text",
    }
    mismatched = {"retrieved_contexts": ["a"], "reference_context_ids": ["a"], "response": "?!"}
    skipped = Meter().score(mismatched).skipped
    assert (skipped[AP], skipped["overlap_context_utilization"]) == ("no_ids", "nothing_to_match")


async def test_many_events_keep_their_order_sync_and_async():
    events = [by_ids("x" * (number % 7) + "a") for number in range(2_000)]
    meter = Meter()
    results = meter.score_many(iter(events))
    assert [r.scores[AP].value for r in results] == [1 / (n % 7 + 1) for n in range(2_000)]
    assert await meter.ascore_many(events) == results
    assert await meter.ascore(events[0]) == meter.score(events[0]) == results[0]


def test_a_bad_event_or_argument_is_named():
    with pytest.raises(InvalidEventError, match=r"event 2: .*retrieved_contexts"):
        Meter().score_many([by_ids("a"), {"retrieved_contexts": "text"}])
    with pytest.raises(SettingsError, match="did you mean id_based_average_precision"):
        Meter(["id_based_average"])
    with pytest.raises(SettingsError, match=r"set judge\.model"):
        Meter(["context_precision"])


def test_a_process_forked_while_another_thread_scores_can_score():
    answered = {"response": "at seven", "retrieved_contexts": ["It leaves at seven."]}
    child = multiprocessing.get_context("fork").Process(target=lambda: Meter().score(answered))
    with turn():
        child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_a_golden_set_with_its_own_names(tmp_path):
    (file := tmp_path / "golden.jsonl").write_text('{"frage": "Why?", "gold": ["a"]}')
    meter = Meter(
        golden_set=file, golden_mapping={"user_input": "frage", "reference_context_ids": "gold"}
    )
    result = meter.score({"user_input": "Why?", "retrieved_context_ids": ["x", "a"]})
    assert result.scores[AP].value == 0.5


def test_own_patterns_for_declining():
    event = {"retrieved_contexts": ["a"], "response": "Keine Ahnung."}
    assert Meter(declining_patterns=["Ahnung"]).score(event).declined is True
