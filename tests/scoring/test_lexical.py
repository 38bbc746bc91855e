import json
import unicodedata

import pytest
from hypothesis import given, settings

from ragmeter import Meter
from ragmeter.metrics.text.terms import terms_of
from tests.metric_names import LEXICAL, OVERLAP
from tests.scoring.test_overlap import LANGUAGES, RETYPINGS, any_text
from tests.traces import spans

# Each is answered by the first chunk of its language, in other forms of the words.
QUESTIONS = {
    "English": "Which mason built the bridge after the flooding?",
    "Russian": "Кто построил мост после наводнений?",
    "Greek": "Ποιος τεχνίτης έχτισε τη γέφυρα μετά την πλημμύρα;",
    "Turkish": "Büyük selden sonra köprüyü hangi ustalar yaptı?",
    "Vietnamese": "Ai đã xây cây cầu sau trận lũ?",
    "Arabic": "من بنى الجسر بعد الفيضان؟",
    "Hindi": "बाढ़ के बाद पुल किस कारीगर ने बनाया?",
    "Thai": "ใครสร้างสะพานหลังน้ำท่วม",
    "Chinese": "大洪水之后是谁修建了桥？",
    "Japanese": "大洪水の後、誰がみかげ石で橋を造ったのですか？",
    "Korean": "홍수 뒤에 어느 석공이 다리를 지었습니까?",
}
meter = Meter()


def verdicts(question, chunks, **fields):
    result = meter.score({"user_input": question, "retrieved_contexts": chunks, **fields})
    return result.scores[LEXICAL].verdicts if LEXICAL in result.scores else result.skipped[LEXICAL]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_chunk_with_the_questions_words_stands_out(language):
    *_, answering, on_topic = LANGUAGES[language]
    high, low, foreign = verdicts(QUESTIONS[language], [answering, on_topic, "ᚠᚢᚦ 123"])
    assert high > low + 0.2
    assert foreign == 0


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("retype", RETYPINGS.values(), ids=RETYPINGS)
def test_how_text_is_typed_changes_nothing(language, retype):
    question, chunks = QUESTIONS[language], list(LANGUAGES[language][2:])
    expected = verdicts(question, chunks)
    assert verdicts(retype(question), chunks) == expected
    assert verdicts(question, list(map(retype, chunks))) == expected


def test_a_word_weighs_the_square_of_its_length_up_to_six():
    chunks = ["The pier", "Departures", "Abfahrtspier", "The departure is at the pier"]
    # 4, 9, 36 and 16 of 65.
    assert verdicts("Is the departure a pier?", chunks) == [0.384, 0.553, 0.246, 1]


def test_a_latin_name_within_chinese_is_a_word_of_its_own():
    assert verdicts("请问Kafka是什么", ["Kafka"])[0] == pytest.approx(25 / (25 + 3 * 36), abs=0.001)


@pytest.mark.parametrize("response", [None, "Noon", "It leaves at noon. " * 20, "<think>Hm"])
def test_the_response_plays_no_part(response):
    chunks = ["The ferry leaves at noon.", "Dogs travel free."]
    assert verdicts("When does the ferry leave?", chunks, response=response) == [0.648, 0]


def test_what_cannot_be_scored_has_a_reason():
    assert verdicts(None, ["text"]) == "no_question"
    assert verdicts("? 👍", ["text"]) == "nothing_to_match"
    assert verdicts("Why not?", None, retrieved_context_ids=["a"]) == "no_text"
    assert verdicts("?", []) == []


def test_both_ends_of_a_long_question_count_and_its_terms_are_bounded():
    pasted = " ".join(f"{number:05}" for number in range(100_000))
    terms = terms_of(f"Explain: {pasted} Why timeout?")
    assert len(terms) <= 64
    assert {*terms_of("explain timeout")} <= {*terms}


@settings(derandomize=True, database=None, deadline=None)
@given(any_text)
def test_a_chunk_that_repeats_the_question_has_all_of_it(text):
    question = unicodedata.normalize("NFKC", text.encode(errors="ignore").decode())
    assert verdicts(question, [question, "."]) in ([1, 0], "no_question", "nothing_to_match")


def test_a_traced_search_without_an_answer_is_scored():
    attributes = spans.retriever(["The ferry leaves at noon."]) | {"input.value": "Ferry?"}
    [result] = meter.score_many(json.loads(spans.as_json([spans.span(1, 0, (0, 1), attributes)])))
    assert result.scores[LEXICAL].value == 1
    assert result.skipped[OVERLAP] == "no_response"
