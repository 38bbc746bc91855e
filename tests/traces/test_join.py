"""Waiting for answers: deadlines, memory, commits and replays."""

import json
import random
import tracemalloc
from collections import Counter

import pytest

from ragmeter import Meter
from ragmeter.decode.partition import PartitionReader
from ragmeter.settings.events import EventSettings
from tests.servers.monitor import Monitor
from tests.servers.process import wait_for
from tests.traces.spans import (
    as_json,
    as_protobuf,
    chain,
    export,
    llm,
    record,
    reranker,
    retriever,
    span,
)

SETTINGS = EventSettings(trace_wait=10)


def retrieval(trace=1, text="a", number=2):
    return span(number, 1, (1, 2), retriever([text], f"question {number}"), trace)


def ending(trace=1):
    return [span(3, 1, (3, 4), llm(f"answer {trace}"), trace), span(1, 0, (0, 5), trace=trace)]


def proven(trace=1, chunks=("the first chunk", "the second chunk")):
    """A whole trace, whose prompt shows the chunks and whose output shows the answer."""
    return [
        span(2, 1, (1, 2), retriever(chunks), trace),
        span(3, 1, (3, 4), llm(f"answer {trace}", "\n".join(["q", *chunks])), trace),
        span(1, 0, (0, 5), chain(f"answer {trace}"), trace),
    ]


def read(reader, spans, offset, second=0):
    events, refusals = reader.read([record(as_json(spans), offset, second)])
    assert not refusals
    return [event.response for event in events]


def test_the_commit_waits_with_the_oldest_open_trace():
    reader = PartitionReader(SETTINGS)
    assert read(reader, [retrieval(1)], 5) == read(reader, [retrieval(2)], 6) == []
    assert read(reader, ending(2), 7) == []
    assert read(reader, ending(1), 8, second=6) == ["answer 2"]
    assert reader.take_progress() == (5, "ragmeter read_to=9 expired_to=5 settled_to=8 v1_to=0")
    assert reader.take_progress() is None
    assert read(reader, [], 9, second=12) == ["answer 1"]
    assert reader.take_progress() == (10, "")


def test_a_record_that_leaves_no_doubt_is_scored_at_once_and_never_again():
    reader = PartitionReader(SETTINGS)
    assert read(reader, [retrieval(1), *ending(1)], 0) == []
    assert read(reader, proven(2), 1) == ["answer 2"]
    assert read(reader, proven(2), 2) == []
    reader = PartitionReader(SETTINGS, reader.take_progress().note)
    assert read(reader, [retrieval(1), *ending(1)], 0) == read(reader, proven(2), 1) == []
    assert [event.response for event in reader.finish()[0]] == ["answer 1"]


@pytest.mark.parametrize("parent", [0, 77])  # the second is a gateway that is not traced
def test_a_request_waits_for_its_answer_even_after_its_own_span(parent):
    reader = PartitionReader(EventSettings())
    assert (
        read(reader, [span(2, 9, (1, 2), retriever("a")), span(4, 9, (1, 2), chain("q"))], 0) == []
    )
    assert read(reader, [span(1, parent, (0, 5), kind=2)], 1, second=5) == []
    assert read(reader, [span(3, 9, (3, 4), llm("A")), span(9, 1, (0, 5), chain("A"))], 2, 60) == []
    assert read(reader, [], 3, second=66) == ["A"]


def test_a_request_whose_own_span_comes_first_does_not_wait_for_the_deadline():
    reader, (call, request) = PartitionReader(EventSettings()), ending()
    assert read(reader, ending(2), 0) == []  # unrelated
    assert read(reader, [request], 1) == read(reader, [retrieval(), call], 2) == []
    assert read(reader, [], 3, second=6) == ["answer 1"]
    assert reader.take_progress() == (4, "")


def test_a_retrieval_whose_reranker_is_still_waiting_counts_once():
    reader = PartitionReader(SETTINGS)
    assert read(reader, [retrieval()], 0) == []
    assert read(reader, [span(4, 1, (2, 3), reranker("a", "a"))], 1, second=8) == []
    assert read(reader, ending(), 2, second=12) == []
    assert [event.response for event in reader.finish()[0]] == ["answer 1"]


def test_deadlines_follow_the_records_time():
    reader = PartitionReader(SETTINGS)
    assert read(reader, [retrieval(1), retrieval(2)], 0, second=0) == []
    assert read(reader, ending(1), 1, second=9) == []
    assert read(reader, ending(2), 2, second=10) == ["answer 1", None]


def test_a_retrieval_that_comes_after_its_request_was_scored_is_a_skip():
    reader = PartitionReader(SETTINGS)
    assert read(reader, proven(), 0) == ["answer 1"]
    assert read(reader, [retrieval(number=7)], 1) == []
    ((event,), _) = reader.finish()
    assert (event.retrieved_contexts, event.text_gap) == (None, "late_span")


def test_the_clock_counts_only_while_the_broker_confirms_that_nothing_is_left():
    reader = PartitionReader(SETTINGS)
    read(reader, [retrieval()], 0)
    for confirmed in (1000, 1001, 1001, 5000, 5002, 5004, 5006):  # with an outage
        assert reader.idle(confirmed) == ([], [])
    (event,), _ = reader.idle(5007)
    assert (event.retrieved_contexts, event.response) == (["a"], None)
    assert reader.take_progress() == (1, "")


def test_an_answer_may_come_before_its_retrieval_even_across_a_restart():
    reader = PartitionReader(SETTINGS)
    read(reader, ending(), 0)
    offset, metadata = reader.take_progress()
    assert offset == 0
    reader = PartitionReader(SETTINGS, metadata)
    assert read(reader, ending(), 0) == read(reader, [retrieval()], 1, second=8) == []
    assert read(reader, [], 2, second=18) == ["answer 1"]


@pytest.mark.parametrize(("text", "shared"), [("a", False), ("é" * 5_000, False), ("a", True)])
def test_memory_stays_at_its_limit_and_no_retrieval_is_lost(text, shared):
    reader = PartitionReader(EventSettings(trace_memory_mb=1), share=0.5)
    spans = [retrieval(1 if shared else n, text, n + 1) for n in range(1, 301)]
    records = [record(as_json([each]), n) for n, each in enumerate(spans)]
    tracemalloc.start()
    emitted = sum(len(reader.read([each])[0]) for each in records)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 2**17 < held < 1.1 * 2**19
    assert emitted + len(reader.finish()[0]) == 300


def outcomes_of(timed, settings):
    """`timed` has the second and the spans of each record."""
    reader = PartitionReader(settings)
    ordered = enumerate(sorted(timed, key=lambda pair: pair[0]))
    records = (record(as_json(spans), offset, second) for offset, (second, spans) in ordered)
    events = [event for each in records for event in reader.read([each])[0]] + reader.finish()[0]
    return Counter(e.response if e.retrieved_contexts else e.text_gap for e in events)


def requests(count, per_second, chunks):
    """Answers take ten seconds."""
    for number in range(1, count + 1):
        retrieved, *rest = proven(number, chunks)
        yield number / per_second, [retrieved, span(5, 1, (2, 3), chain("".join(chunks)), number)]
        yield number / per_second + 10, rest


def test_unrelated_traces_never_push_out_a_retrieval():
    def unrelated(trace):
        return span(1, 0, (0, 1), llm("hello") if trace % 10 == 0 else {}, trace)

    noise = [(n / 3, [unrelated(10_000 + 99 * n + k) for k in range(99)]) for n in range(90)]
    timed = [*requests(60, 3, ["one chunk " * 100, "another " * 100]), *noise]
    found = outcomes_of(timed, EventSettings(trace_memory_mb=0.6))
    assert found == {f"answer {n}": 1 for n in range(1, 61)}


def test_lack_of_memory_is_a_counted_skip():
    timed = requests(200, 10, ["one chunk " * 100, "another " * 100])
    found = outcomes_of(timed, EventSettings(trace_memory_mb=0.3))
    assert found.total() == 200
    assert found["trace_memory"] > 50
    assert all(each == "trace_memory" or each.startswith("answer") for each in found)


def test_one_trace_that_a_load_test_reuses_is_scored_request_by_request():
    def request(n):
        return [
            span(n + 1, n, (n, n + 1), retriever(["chunk"], f"question {n}")),
            span(n + 2, n, (n + 1, n + 2), llm(f"answer {n}")),
            span(n, 1, (n, n + 2), kind=2),
        ]

    numbers = range(10, 3010, 3)
    found = outcomes_of([(n / 100, request(n)) for n in numbers], EventSettings())
    assert found == {f"answer {n}": 1 for n in numbers}


def traffic(rng):
    """Interleaved traces: some slow, some unanswered, some with spans out of order."""
    timed = []
    for trace in range(1, 40):
        spans = [
            span(10 + n, 1, (n, n + 0.5), retriever([f"c{n}"], f"q{n}"), trace) for n in range(3)
        ]
        spans = spans[: rng.randint(0, 3)]
        spans += [span(3, 1, (3, 4), llm("A"), trace)] * (rng.random() < 0.8)
        spans += [span(1, 0, (0, 5), rng.choice([{}, chain("A")]), trace)] * (rng.random() < 0.8)
        if rng.random() < 0.2:
            rng.shuffle(spans)
        second = rng.uniform(0, 60)
        for each in spans:
            second += rng.choice([0, 1, 4, 12])
            timed.append((second, as_json([each])))
        timed.append((second, as_json(proven(100 + trace))))
        timed.append((second, json.dumps({"event_id": trace, "contexts": []}).encode()))
        timed.append((second, b"refuse me"))
    timed.sort(key=lambda pair: pair[0])
    return [record(value, offset, second) for offset, (second, value) in enumerate(timed)]


@pytest.mark.parametrize("megabytes", [32, 0.02])
def test_restarts_lose_nothing_and_repeat_nothing(megabytes):
    settings = EventSettings(trace_wait=10, trace_memory_mb=megabytes)

    def outcomes(records, rng, restart_chance):
        reader, position, committed, found = PartitionReader(settings), 0, (0, ""), []
        furthest = 0
        while position < len(records):
            batch = records[position : position + rng.randint(1, 9)]
            found.append(reader.read(batch))
            position += len(batch)
            if position >= furthest:  # a reader is idle only at the end of its partition
                furthest = position
                found += [reader.idle(second) for second in range(rng.choice([0, 0, 0, 2, 7]))]
            committed = reader.take_progress() or committed
            if rng.random() < restart_chance:
                reader, position = PartitionReader(settings, committed[1]), committed[0]
        found.append(reader.finish())
        return sorted(item.source.offset for pair in found for items in pair for item in items)

    for seed in range(25):
        records = traffic(rng := random.Random(seed))
        wanted = [
            r.position.offset for r in records if b"Spans" not in r.value or b"RETRIEVER" in r.value
        ]
        assert outcomes(records, rng, 0) == outcomes(records, rng, 0.15) == wanted, seed


def test_what_the_first_version_scored_before_a_restart_is_not_scored_again():
    """It scored a retrieval on the request's span if any chain inside had an output."""
    passthrough = span(4, 1, (1, 3), chain("q"), trace=2)
    old = [[retrieval(1)], [retrieval(2), passthrough], ending(2)[1:], [retrieval(3), *ending(3)]]
    note = "ragmeter read_to=4 expired_to=0"
    for _ in range(2):  # the second reader starts from the first one's note
        reader = PartitionReader(SETTINGS, note)
        assert [read(reader, spans, offset) for offset, spans in enumerate(old)] == [[]] * 4
        start, note = reader.take_progress()
        assert start == 0
    assert read(reader, ending(2)[:1] + ending(1), 4) == []
    assert [event.response for event in reader.finish()[0]] == ["answer 1"]


def test_the_monitor_scores_an_unanswered_retrieval_once_the_topic_is_quiet(kafka, tmp_path):
    topic = kafka.topic()
    with Monitor(tmp_path, kafka, topic, events={"trace_wait": 2}) as monitor:
        kafka.send(topic, [as_protobuf([retrieval()])])
        monitor.wait_for_events(1)
        assert monitor.total("skips_total", pipeline="helpdesk", reason="no_response") == 1
        assert monitor.total("received_spans_total", kind="retrieval") == 1
        wait_for(lambda: kafka.committed(topic, topic) == 1)


def test_a_refused_retrieval_has_its_event_for_a_dead_letter():
    numbers = retriever("a") | {"ragmeter.pipeline": [1]}
    spans = [span(2, 1, (1, 2), numbers), *ending()]
    reader = PartitionReader(SETTINGS)
    reader.read([record(as_json(spans))])
    events, (refusal,) = reader.finish()
    assert (events, refusal.reason) == ([], "wrong_type")
    assert json.loads(refusal.original)["response"] == "answer 1"


def test_every_metric_names_the_same_cause_for_hidden_text():
    spans = [retrieval(text="__REDACTED__"), *ending()]
    (result,) = Meter(client=lambda _: "yes").score_many(export(spans))
    assert result.skipped["overlap_context_utilization"] == "redacted"
    assert result.skipped["context_utilization"] == "redacted"
