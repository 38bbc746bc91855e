"""The golden set: which questions match, and the files that it is kept in."""

import json
import tracemalloc
from itertools import chain

import pytest

from ragmeter import Meter, SettingsError
from ragmeter.decode.events import to_event
from ragmeter.metrics.golden.questions import GoldenSet
from ragmeter.metrics.suite import Suite
from ragmeter.model.event import Position
from ragmeter.settings import Settings
from ragmeter.sources.files import read_rows
from tests.corpora import shared


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "golden").write_text(text, encoding="utf-8")
        with (tmp_path / "golden").open("rb") as file:
            return GoldenSet(read_rows(file, "golden"))

    return load


def references(golden_set, question, **fields):
    event = to_event({"user_input": question, "contexts": [], **fields}, Position(row=1))
    golden_set.complete(event)
    return event.reference, event.reference_contexts, event.reference_context_ids


@pytest.mark.parametrize(
    ("known", "asked", "matches"),
    [
        ("When is the ferry?", " when IS the\u00a0ferry ", True),
        ("Où est le café ?", "Ou\u0300 est le cafe\u0301?", True),
        ("渡轮几点出发？", "渡轮几点出发", True),
        ("Straße?", "STRASSE", True),
        ("What's the check-in time?", "What’s the check‑in time?", True),
        ("What is C#?", "What is C?", False),
        ("Is it 1.5?", "Is it 15?", False),
        ("When is the ferry?", "When is the last ferry?", False),
    ],
)
def test_matching(load, known, asked, matches):
    golden_set = load(json.dumps({"user_input": known, "reference": "A"}))
    assert references(golden_set, asked)[0] == ("A" if matches else None)


def test_an_events_own_references_win(load):
    golden_set = load('{"user_input": "q", "reference": "A", "reference_context_ids": [1]}')
    assert references(golden_set, "q", reference="mine") == ("mine", None, ["1"])


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Question,Reference context IDs\nq,doc 7\n", (None, None, ["doc 7"])),
        ("question,reference_context_ids\nq,7.0\n", (None, None, ["7", "7.0"])),
        (
            'question,reference_contexts\nq,"[1] One, two | three"',
            (None, ["[1] One, two | three"], None),
        ),
        ("question,answer,context\nq,A,One.\n", ("A", ["One."], None)),
        ("question,contexts,ground_truth,evolution_type\nq,['c'],A,simple\n", ("A", ["c"], None)),
        ("question,contexts,ground_truth,answer\nq,['c'],A,generated\n", ("A", None, None)),
        ("input,expected_output,retrieval_context,context\nq,A,,c|d\n", ("A", ["c", "d"], None)),
        ('[{"input": "q", "context": ["c"], "actual_output": "x"}]', (None, ["c"], None)),
        ('{"question": ["q"], "ground_truth": ["A"]}', ("A", None, None)),
        ('{"question": "q", "answer": "A", "context": []}', ("A", None, None)),
        ('{"user_input": "q", "reference_context_ids": 7}', (None, None, ["7"])),
        ('{"user_input": "q", "reference_contexts": "c", "labels": [1]}', (None, ["c"], None)),
        ("question,ground_truth,contexts\nq,A,joined text\n", ("A", None, None)),
    ],
)
def test_golden_files(load, text, wanted):
    golden_set = load(text)
    assert (golden_set.refusals, references(golden_set, "q")) == ([], wanted)


def test_bad_rows_are_named_and_the_others_kept(load):
    golden_set = load("user_input,reference\nq,A\nQ?,A\nq,B\n,A\nother,\n")
    faults = [(refusal.source.row, refusal.reason) for refusal in golden_set.refusals]
    assert faults == [(4, "conflict"), (5, "no_question"), (6, "no_reference")]
    assert references(golden_set, "q")[0] == "A"


def test_the_order_of_references_is_no_conflict(load):
    assert load('user_input,reference_context_ids\nq,"[1, 2]"\nq,"[2, 1]"\n').refusals == []


def test_bad_rows_are_logged_in_one_line_with_their_number(tmp_path, caplog):
    (tmp_path / "golden.csv").write_text("user_input,reference\nq,A\n" + "other,\n" * 40)
    Meter(golden_set=tmp_path / "golden.csv")
    (message,) = caplog.messages
    assert "left out: 40" in message
    assert "golden.csv:3" in message


def test_a_set_without_questions_is_a_wrong_setting(tmp_path):
    with pytest.raises(SettingsError, match="No such file"):
        Meter(golden_set=tmp_path / "absent.csv")


def test_a_test_set_that_ragas_saved(load):
    golden_set = load(shared("data/samples/ragas_new_testset.csv").read_text(encoding="utf-8"))
    assert (len(golden_set), golden_set.refusals) == (10, [])
    answer, (context,), _ = references(golden_set, "Wht is an API?")
    assert answer.startswith("An API can be used")
    assert context.startswith("Agents\nThis combination")


def test_a_large_set_is_not_held_in_memory():
    def row(number, text):
        fields = {"user_input": f"q{number}", "reference_contexts": [f"{number} {text}"]}
        return Position(row=number), fields

    text = "x" * 20_000
    rows = chain((row(n, text) for n in range(4_000)), [row(3_999, "other"), row(4_000, text * 6)])
    tracemalloc.start()
    golden_set = GoldenSet(rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(golden_set), peak < 20_000_000) == (4_000, True)
    assert [refusal.reason for refusal in golden_set.refusals] == ["conflict", "too_large"]
    for number in (0, 3_999):
        assert references(golden_set, f"Q{number}?")[1] == [f"{number} {text}"]
    assert references(golden_set, "unknown") == (None, None, None)


def test_a_set_with_its_own_column_names(tmp_path):
    (path := tmp_path / "golden.csv").write_text("Frage,Quellen\nq,\"['a', 'b']\"\n")
    with pytest.raises(SettingsError, match=r"Frage, Quellen.*scoring\.golden_mapping"):
        Meter(golden_set=path)
    mapping = {"user_input": "Frage", "reference_context_ids": "Quellen"}
    suite = Suite(Settings.of({"scoring": {"golden_set": path, "golden_mapping": mapping}}))
    assert references(suite.cheap.golden_set, "q") == (None, None, ["a", "b"])


def test_a_row_without_references_is_told_the_mapping(load):
    (refusal,) = load('{"question": "q", "sources": ["a.md"]}').refusals
    assert "scoring.golden_mapping.reference_context_ids=sources" in refusal.message
