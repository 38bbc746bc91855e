"""Recall, hit rate, and precision against references that were cut differently."""

import pytest

from ragmeter import Meter
from tests.ranked import by_ids

CONTAINMENT = "overlap_context_precision_with_reference"
GOLD = "A refund reaches your account within five working days of the parcel's return to us."
PAGE = (
    f"Orders ship on weekdays, and tracking follows by mail. {GOLD} Gift cards never expire. " * 2
)


@pytest.mark.parametrize(
    ("retrieved", "references", "recall", "hit"),
    [
        ("axb", "ab", 1, 1),
        ("xa", "abcd", 0.25, 1),
        ("aa", "abb", 0.5, 1),
        ("x", "a", 0, 0),
        ("", "a", 0, 0),
    ],
)
def test_recall_and_hit_rate(retrieved, references, recall, hit):
    meter = Meter(["id_based_context_recall", "id_based_hit_rate"])
    scores = meter.score(by_ids(retrieved, references)).scores
    assert [score.value for score in scores.values()] == [recall, hit]


@pytest.mark.parametrize(
    ("chunk", "reference", "verdict"),
    [
        (PAGE, GOLD, 1),
        (GOLD, PAGE, 1),
        (PAGE.upper().replace(" ", "\n"), GOLD, 1),
        (f"Something else comes first, at some length. {GOLD[:65]}", GOLD, 1),
        (f"Something else comes first, and it goes on at some length. {GOLD[:35]}", GOLD, 0),
        (
            "A refund is not possible for gift cards, or for a parcel that never came to us.",
            GOLD,
            0,
        ),
        ("It was built in Paris.", "Paris", 1),
        ("A comparison.", "Paris", 0),
        ("refund", GOLD, 0),
        ("", GOLD, 0),
        (
            "前言。退款会在包裹退回后的五个工作日内到达您的账户。礼品卡永不过期。",
            "退款会在包裹退回后的五个工作日内到达您的账户",
            1,
        ),
        (
            "礼品卡永不过期，订单在工作日发货，物流信息通过邮件发送。",
            "退款会在包裹退回后的五个工作日内到达您的账户",
            0,
        ),
    ],
)
def test_a_chunk_is_relevant_if_it_shares_most_of_the_shorter_text(chunk, reference, verdict):
    event = {
        "retrieved_contexts": ["Unrelated.", chunk],
        "reference_contexts": ["Other.", reference],
    }
    assert Meter([CONTAINMENT]).score(event).scores[CONTAINMENT].verdicts == [0, verdict]


def test_they_run_only_on_request():
    result = Meter().score(by_ids(retrieved_contexts=list("abc"), reference_contexts=["a"]))
    assert not {CONTAINMENT, "id_based_context_recall", "id_based_hit_rate"} & {
        *result.scores,
        *result.skipped,
    }


def test_too_much_text_is_a_skip():
    event = {"retrieved_contexts": ["a"] * 2000, "reference_contexts": ["b"] * 2000}
    assert Meter([CONTAINMENT]).score(event).skipped == {CONTAINMENT: "too_much_text"}
