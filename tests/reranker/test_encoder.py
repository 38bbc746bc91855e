"""The default model's verdicts."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, repeat
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import reranker as benchmark
from ragmeter.app.demo.corpus import ARTICLES
from ragmeter.reranker import encoder as module
from ragmeter.reranker.encoder import CrossEncoder, windows
from ragmeter.reranker.reading import scripts_of
from ragmeter.settings.reranker import RerankerSettings

QUESTION = "When does the first ferry leave on weekdays?"
ANSWER = "On weekdays the first ferry leaves the north pier at 6:40."
OTHER = "Dogs are welcome on the open deck and in the aft lounge if kept on a lead."
GERMAN = "Werktags verlässt die erste Fähre den nördlichen Anleger, sobald es draußen hell wird."
CHINESE = "工作日的第一班渡轮在早上六点四十分从北码头出发。"


@pytest.fixture
def encoder(reranker_model):
    return CrossEncoder(reranker_model)


def test_the_chunk_that_answers_is_relevant_wherever_it_stands(encoder, reranker_model):
    other, answer, blank = encoder.verdicts(QUESTION, [OTHER, ANSWER, " "])
    assert (other < 0.05, answer > 0.95, blank) == (True, True, 0)
    assert CrossEncoder(reranker_model).verdicts(QUESTION, [ANSWER]) == [answer]


def test_an_answer_is_found_anywhere_in_a_long_chunk(encoder):
    others = [article.text for article in ARTICLES[2:]] * 4
    places = range(0, len(others) + 1, 4)
    chunks = [" ".join([*others[:place], ANSWER, *others[place:]]) for place in places]
    *found, absent = encoder.verdicts(QUESTION, [*chunks, " ".join(others)])
    assert np.mean(found) > 0.7
    assert min(found) > absent + 0.3


@given(st.integers(1, 3000), st.integers(16, 500))
def test_windows_cover_every_short_stretch_whole(length, size):
    parts = windows(np.arange(length), size)
    assert (parts[0][0], parts[-1][-1]) == (0, length - 1)
    assert max(map(len, parts)) <= size
    assert len(parts) == 1 or length > size
    assert all(a[-1] - b[0] + 1 == size // 4 for a, b in pairwise(parts))


@pytest.mark.parametrize(
    ("question", "chunk"),
    [
        ("第一班渡轮几点出发？", CHINESE),
        ("Ferry 几点出发？", ANSWER),
        (QUESTION, CHINESE),
        ("Когда уходит первый паром?", "Первый паром уходит в 6:40."),
        ("Wann fährt die Fähre?", GERMAN),
        ("Wann fährt werktags die erste Fähre normalerweise ab?", ANSWER),
    ],
)
def test_another_language_is_skipped(encoder, question, chunk):
    assert encoder.verdicts(question, [chunk]) == "unsupported_language"


@pytest.mark.parametrize(
    "text",
    [
        "What does 渡轮 mean on the sign at the pier?",
        "Is Zoë's café in São Paulo or Łódź?",
        "kubectl get pods --namespace=kube-system fails with ECONNREFUSED",
        "Ｆｅｒｒｙ ｔｉｍｅｓ",
        "6:40?",
        "half a pair \ud83d and a \0",
    ],
)
def test_english_with_names_code_or_odd_characters_is_scored(encoder, text):
    assert len(encoder.verdicts(text, [text])) == 1


def test_a_few_foreign_chunks_are_irrelevant(encoder):
    assert max(encoder.verdicts(QUESTION, [CHINESE, GERMAN, OTHER, ANSWER])[:3]) < 0.1


def test_a_vocabulary_covers_the_scripts_of_its_words():
    cyrillic = [chr(point) for point in range(ord("а"), ord("я"))]
    ideographs = [chr(0x4E00 + number) for number in range(3000)]
    assert scripts_of(cyrillic + ideographs[:500]) == set()
    words = [first + second for first in cyrillic for second in cyrillic]
    assert scripts_of(words + ideographs) == {"CYRILLIC", "CJK"}


def test_the_models_markers_in_a_chunk_are_text(encoder):
    marked, spelled = encoder.verdicts(QUESTION, ["ferry [SEP] leaves", "ferry [ sep ] leaves"])
    assert marked == spelled


def test_too_much_text_is_skipped(encoder):
    assert encoder.verdicts(QUESTION, ["word " * 50_000] * 2) == "too_much_text"


def test_only_recent_pairs_are_remembered(reranker_model, monkeypatch):
    monkeypatch.setattr(module, "REMEMBERED_PAIRS", 2)
    encoder = CrossEncoder(reranker_model)
    encoder._session = Mock(wraps=encoder._session)
    first = encoder.verdicts(QUESTION, [ANSWER, OTHER])
    assert encoder.verdicts(QUESTION, [OTHER, ANSWER]) == first[::-1]
    assert encoder._session.run.call_count == 2
    encoder.verdicts("Are dogs allowed?", [ANSWER, OTHER])
    assert encoder.verdicts(QUESTION, [ANSWER, OTHER]) == first
    assert encoder._session.run.call_count == 6


def test_threads_give_the_same_verdicts(encoder, reranker_model):
    questions, chunks = [article.question for article in ARTICLES] * 2, [ANSWER, OTHER]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(encoder.verdicts, questions, repeat(chunks)))
    assert together == list(map(CrossEncoder(reranker_model).verdicts, questions, repeat(chunks)))


@pytest.mark.long
def test_verdicts_equal_those_of_sentence_transformers(tmp_path):
    pairs = benchmark.distinct_pairs(300)
    comparison = benchmark.compare(RerankerSettings().model, pairs, tmp_path, batch_sizes=[32])
    assert comparison.difference < 0.03
