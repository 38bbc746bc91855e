"""`ragmeter calibrate` on the signals that need no references."""

import numpy as np

from ragmeter import Meter
from tests.commands.test_score import judge_flags, ragmeter
from tests.metric_names import ID_AP, LEXICAL, RERANKED

QUESTION = "When does the first ferry leave on weekdays?"
ANSWER = "On weekdays the first ferry leaves at 6:40, a useful hour."
OTHER, NEAR = "Dogs travel free.", "The ferry has a cafe."
RANKINGS = [[ANSWER, OTHER], [ANSWER, NEAR], [NEAR, ANSWER], [OTHER, ANSWER], [NEAR, OTHER]]
EVENTS = [
    {
        "user_input": QUESTION,
        "response": "At noon." if ANSWER in chunks else "I don't know.",
        "retrieved_contexts": chunks,
        "retrieved_context_ids": chunks,
        "reference_context_ids": [ANSWER],
    }
    for chunks in RANKINGS
]


def lexical_gain():
    scores = [[r.scores[m].value for m in (LEXICAL, ID_AP)] for r in Meter().score_many(EVENTS)]
    return f"{1 / (1 - np.corrcoef(scores, rowvar=False)[0, 1] ** 2):.2f}"


def rows_of(done):
    assert done.returncode == 0, done.stderr
    return {name: figures for name, *figures in map(str.split, done.stdout.splitlines())}


def test_the_question_side_is_compared_with_the_labels(reranker_model):
    chinese = EVENTS[0] | {"user_input": "渡轮几点出发？"}
    done = ragmeter(
        "calibrate", "-", f"--set=reranker.model={reranker_model}", lines=[*EVENTS, chinese]
    )
    events, kappa, _, *counts, gain = rows_of(done)[RERANKED]
    assert (events, kappa, counts) == ("5", "1.00", ["4", "0", "0", "6"])
    assert float(gain) > 10
    assert f"{RERANKED} skipped 1 as unsupported_language" in done.stderr
    assert "where a reference was retrieved, 0% of 5 responses decline" in done.stderr
    assert "where no reference was retrieved, 100% of 1 responses decline" in done.stderr


def test_the_gain_is_given_against_the_labels_and_the_judge(judge_server):
    """The scripted judge agrees with these labels."""
    done = ragmeter("calibrate", "-", *judge_flags(judge_server), lines=EVENTS)
    assert rows_of(done)[LEXICAL][-1] == lexical_gain()
    assert f"against the judge, the gain of {LEXICAL} is {lexical_gain()}" in done.stderr
    assert "run `ragmeter fetch-model`" in done.stderr
