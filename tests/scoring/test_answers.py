"""What counts as the answer, and whether it declines."""

import pytest

from ragmeter import Meter
from ragmeter.metrics.suite import Suite
from ragmeter.metrics.text.declining import Declining
from ragmeter.metrics.text.reasoning import without_reasoning
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError
from tests.metric_names import OVERLAP

CHUNKS = ["Towels can be hired at the desk.", "The sauna is open from noon until eight."]


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        ("<think>Hm.</think>\nNoon.", "Noon."),
        (" <THINKING>\nHm.\n</THINKING> Noon.", "Noon."),
        ("Hm, the template opened it.\n</think>\n\nNoon.", "Noon."),
        ("<think>a</think>From noon <think>b</think>until eight.", "From noon until eight."),
        ("<think>a <think> b</think>Noon.", "Noon."),
        ("<think></think>Noon.", "Noon."),
        ("<think>Hm.</think>", None),
        ("<think>It was cut off", None),
        ("<think>a</think>Noon.\n<think>Cut off", "Noon."),
    ],
)
def test_reasoning_is_removed(response, answer):
    assert without_reasoning(response) == answer


@pytest.mark.parametrize(
    "response",
    [" Noon. ", "1 < 2 <b>", "Wrap it in `<think>` and `</think>`.", "Use the <think> tag for it."],
)
def test_other_answers_are_left_exactly_as_they_are(response):
    assert without_reasoning(response) is response


def test_many_tags_take_linear_time():
    assert without_reasoning("<think>" * 200_000) is None
    assert without_reasoning("<think></think>a" * 200_000) == "a" * 200_000


def test_chunks_that_only_the_reasoning_quotes_are_not_used():
    def score(response):
        return Meter().score({"response": response, "retrieved_contexts": CHUNKS})

    thinking = f"<think>I don't know yet. {CHUNKS[0]}</think>"
    assert score(thinking + CHUNKS[1]) == score(CHUNKS[1])
    assert score(thinking).skipped[OVERLAP] == "no_response"
    assert [score(text).declined for text in (None, "Noon.", "I don't know.")] == [
        None,
        False,
        True,
    ]


@pytest.mark.parametrize(
    "response",
    [
        "I don't have that information.",
        "I DON’T KNOW",
        "**Sorry**, I'm unable to find anything on saunas.",
        "Unfortunately, I couldn't find the opening hours.",
        "I currently do not have enough details to say.",
        "The provided documents do not mention a sauna.",
        "Based on the context, there is no information about the sauna.",
        "That is not specified in the given context.",
        "Empty Response",
        "The answer is not in the context.",
        "I'm not sure.",
        "No information is available on that.",
        "Based on the context above, it is not possible to determine the price.",
        "Dazu habe ich leider keine Informationen.",
        "Je ne dispose pas de cette information.",
        "No tengo esa información.",
        "Não encontrei essa informação.",
        "Я не знаю.",
        "抱歉，根据提供的资料无法回答。",
        "その情報はありません。",
    ],
)
def test_an_answer_that_declines(response):
    assert Declining()(response)


@pytest.mark.parametrize(
    "response",
    [
        "No, the sauna is not open on Mondays.",
        "You do not have to give any information.",
        "The API cannot find a key that has expired.",
        "No information is collected from children under 13.",
        "The casino information desk is upstairs.",
        "If you are unable to find it, ask at the desk.",
        "It opens at noon. " * 10 + "I don't have information on holidays.",
    ],
)
def test_an_answer_that_does_not(response):
    assert not Declining()(response)


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [([r"^NO_ANSWER\b", "geen idee"], [True, True, False]), ([], [False, False, False])],
)
def test_users_patterns_replace_the_built_in_ones(patterns, expected):
    suite = Suite(Settings.of({"scoring": {"declining_patterns": patterns}}))
    responses = ["no_answer", "Geen idee.", "I don't know."]
    events = Meter()._checked([{"response": r, "retrieved_contexts": CHUNKS} for r in responses])
    assert [result.declined for _, result in suite.results(events)] == expected


def test_a_wrong_pattern_is_named():
    with pytest.raises(SettingsError, match=r"scoring\.declining_patterns\.1: .*regular expr"):
        Settings.of({"scoring": {"declining_patterns": ["fine", "(open"]}})
