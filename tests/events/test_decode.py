"""Plain events: the cases, timestamps, trace context, limits and lenient JSON."""

import json

import pytest

from ragmeter import InvalidEventError, Meter
from ragmeter.decode.events import to_event
from ragmeter.decode.json_text import parse_json
from ragmeter.model.event import Position, Trace
from ragmeter.model.fields import MAX_CHUNKS, MAX_NAME, MAX_RECORD_BYTES, MAX_TEXT
from tests.paths import CASES

CASE_FILE = CASES / "events.jsonl"
SOURCE = Position("topic", 1, 2)
TRACE_ID, SPAN_ID = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
NOON = 1_767_268_800


def event(envelope=(), **fields):
    return to_event({"retrieved_context_ids": ["a"], **fields}, SOURCE, *envelope)


def reason(function, *arguments, **fields):
    with pytest.raises(InvalidEventError) as raised:
        function(*arguments, **fields)
    assert "private" not in str(raised.value)
    return raised.value.reason


@pytest.mark.parametrize(
    "case", [*map(json.loads, CASE_FILE.read_bytes().splitlines())], ids=lambda case: case["case"]
)
def test_the_cases(case):
    if case["scores"] == "invalid":
        assert reason(Meter().score, case["event"]) in ("wrong_type", "no_retrieval")
        return
    result = Meter().score(case["event"])
    for metric, value in case["scores"].items():
        if value is None:
            assert metric in result.skipped.keys() - result.scores.keys()
        else:
            assert result.scores[metric].value == pytest.approx(value, abs=1e-15)


def test_what_is_absent_null_or_blank_gets_its_default():
    blank = {"user_input": " ", "reference_contexts": ["", " "], "pipeline": " ", "event_id": ""}
    assert event(**blank) == event(**dict.fromkeys(blank)) == event(unknown=[1]) == event()
    assert (event().event_id, event().pipeline) == ("topic:1:2", "default")
    assert (event(event_id=0).event_id, event(pipeline=0).pipeline) == (0, "0")


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        (([], None), ([], None)),
        ((None, []), (None, [])),
        (([], []), ([], [])),
        (([], ["a"]), (None, ["a"])),
        ((["a"], []), (["a"], None)),
    ],
)
def test_a_retrieved_list_that_was_not_sent_stays_absent(sent, kept):
    found = event(retrieved_contexts=sent[0], retrieved_context_ids=sent[1])
    assert (found.retrieved_contexts, found.retrieved_context_ids) == kept
    assert found.retrieved_nothing == (not any(sent))


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        *((NOON * unit, NOON) for unit in (1, 10**3, 10**6, 10**9)),
        (str(NOON), NOON),
        (NOON + 0.5, NOON + 0.5),
        ("2026-01-01T12:00:00Z", NOON),
        ("2026-01-01 14:00:00.000000000+02:00", NOON),
        # Uncertain, so the record's own time stands.
        *((given, 7) for given in ("2026-01-01T12:00:00", "01/02/2026", "nan", "inf", 0, -1, 1e30)),
        # What Go, .NET and databases write for no time, an uptime, and a date as a number.
        *((f"{year}-01-01T00:00:00Z", 7) for year in ("0001", 1753, 1900, 1970)),
        *((given, 7) for given in ("1970-01-01T00:00:00-05:00", -62135596800, 5321.7, 20260101)),
    ],
)
def test_timestamps(given, seconds):
    assert event((7,), timestamp=given).timestamp == seconds


@pytest.mark.parametrize(
    ("given", "flags"),
    [
        (f"00-{TRACE_ID}-{SPAN_ID}-03", 3),
        (f" 00-{TRACE_ID}-{SPAN_ID}-00 ".upper(), 0),
        (f"01-{TRACE_ID}-{SPAN_ID}-01-more", 1),
        (f"ff-{TRACE_ID}-{SPAN_ID}-01", None),
        (f"00-{'0' * 32}-{SPAN_ID}-01", None),
        (f"00-{TRACE_ID}-{'0' * 16}-01", None),
        (TRACE_ID, None),
    ],
)
def test_traceparent(given, flags):
    trace = None if flags is None else Trace(TRACE_ID, SPAN_ID, flags)
    assert event(traceparent=given).trace == event((None, given)).trace == trace
    header = f"00-{'1' * 32}-{'2' * 16}-01"
    assert event((None, header), traceparent=given).trace == (trace or Trace("1" * 32, "2" * 16))


@pytest.mark.parametrize(
    ("field", "make", "limit"),
    [
        ("retrieved_contexts", lambda n: ["private"] * n, MAX_CHUNKS),
        ("contexts", lambda n: [{"text": "private"}] * n, MAX_CHUNKS),
        ("reference_context_ids", lambda n: list(range(n)), MAX_CHUNKS),
        ("retrieved_contexts", lambda n: ["é" * n], MAX_TEXT),
        ("response", lambda n: "é" * n, MAX_TEXT),
        ("pipeline", lambda n: "p" * n, MAX_NAME),
    ],
)
def test_limits_are_exact_and_named(field, make, limit):
    assert event(**{field: make(limit)}) != event()
    with pytest.raises(InvalidEventError, match=f"{limit}|{limit:,}") as raised:
        event(**{field: make(limit + 1)})
    assert raised.value.reason == "too_large"


def test_size_and_nesting():
    assert reason(parse_json, b" " * (MAX_RECORD_BYTES + 1)) == "too_large"
    assert reason(parse_json, b"[" + b"{}," * 600_000 + b"0]") == "too_large"
    assert len(parse_json(b'["' + b'{}, \\" ' * 600_000 + b'"]')) == 1
    for inner in (b"1", b"NaN"):
        assert parse_json(b"[" * 500 + inner + b"]" * 500)
        assert reason(parse_json, b"[" * 200_000 + inner + b"]" * 200_000) == "too_deep"


@pytest.mark.parametrize(
    ("data", "value"),
    [
        (b'\xef\xbb\xbf{"a": 1}', 1),
        ('{"a": "é"}'.encode("utf-16"), "é"),
        (b'{"a": NaN}', None),
        (b'{"a": [-Infinity]}', [None]),
        (rb'{"a": "\ud83d\ude00 cut \ud83d"}', "😀 cut ?"),
        (b'{"a": "raw\ttab"}', "raw\ttab"),
    ],
)
def test_json_as_producers_write_it(data, value):
    assert parse_json(data) == {"a": value}


def test_half_an_emoji_from_python_is_scored():
    cut = "ferry \ud83d"
    texts = dict.fromkeys(("retrieved_contexts", "reference_contexts"), (cut,))
    ids = dict.fromkeys(("retrieved_context_ids", "reference_context_ids"), (cut,))
    result = Meter().score(texts | ids | {"response": cut, "event_id": cut, "pipeline": cut})
    assert result.scores["non_llm_context_precision_with_reference"].value == 1


@pytest.mark.parametrize("data", [b"", b"private", b'{"private": ', b'"\xff"', b"1" * 5_000 + b","])
def test_what_is_not_json(data):
    assert reason(parse_json, data) == "not_json"


@pytest.mark.parametrize(
    "fields",
    [
        {"user_input": ["private"]},
        {"retrieved_contexts": [1]},
        {"retrieved_context_ids": [True]},
        {"retrieved_context_ids": [1.5]},
        {"retrieved_context_ids": [2.0**60]},
        {"retrieved_context_ids": ["a", None]},
        {"retrieved_context_ids": "private"},
        {"labels": ["private"]},
    ],
)
def test_wrong_types(fields):
    assert reason(event, **fields) == "wrong_type"


def test_a_record_decodes_the_same_whatever_came_before():
    record = {"event_id": "half \ud83d", "a key that is seen here first": 1}
    assert event(**record) == event(**record)


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ((7, [3]), ("7", [3.0])),
        ((" s1 ", (-0.5,)), ("s1", [-0.5])),
        (({"id": 1}, "high"), (None, None)),
        ((True, [1, 2]), (None, None)),
        (("", [float("nan")]), (None, None)),
        ((None, [1e300]), (None, None)),
    ],
)
def test_a_session_or_scores_that_cannot_be_used_do_not_cost_the_event(sent, kept):
    found = event(session_id=sent[0], retrieved_scores=sent[1])
    assert (found.session_id, found.retrieved_scores) == kept
