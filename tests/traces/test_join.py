"""Waiting for answers: deadlines, memory, commits and replays."""

import json
import random
import tracemalloc

import pytest

from ragmeter import Meter
from ragmeter.decode.partition import PartitionReader
from ragmeter.settings.events import EventSettings
from tests.servers.monitor import Monitor
from tests.servers.process import wait_for
from tests.traces.spans import (
    KIND,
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
    return span(number, 1, (1, 2), retriever([text]), trace)


def ending(trace=1):
    return [span(3, 1, (3, 4), llm(f"answer {trace}"), trace), span(1, 0, (0, 5), trace=trace)]


def read(reader, spans, offset, second=0):
    events, refusals = reader.read([record(as_json(spans), offset, second)])
    assert not refusals
    return [event.response for event in events]


def test_the_commit_waits_with_the_oldest_open_trace():
    reader = PartitionReader(SETTINGS)
    assert read(reader, [retrieval(1)], 5) == read(reader, [retrieval(2)], 6) == []
    assert read(reader, ending(2), 7) == ["answer 2"]
    assert reader.take_progress() == (5, "ragmeter read_to=8 expired_to=0")
    assert reader.take_progress() is None
    assert read(reader, ending(1), 8) == ["answer 1"]
    assert reader.take_progress() == (9, "")


def test_a_request_from_an_untraced_gateway_completes_with_its_server_span():
    reader, server = PartitionReader(SETTINGS), span(1, 77, (0, 5), kind=2)
    assert read(reader, [retrieval(), ending()[0], server], 0) == ["answer 1"]


def test_a_retrieval_whose_reranker_is_still_waiting_counts_once():
    reader = PartitionReader(SETTINGS)
    assert read(reader, [retrieval()], 0) == []
    assert read(reader, [span(4, 1, (2, 3), reranker("a", "a"))], 1, second=8) == []
    assert read(reader, ending(), 2, second=12) == ["answer 1"]
    assert reader.finish() == ([], [])


def test_deadlines_follow_the_records_time():
    reader = PartitionReader(SETTINGS)
    assert read(reader, [retrieval(1), retrieval(2)], 0, second=0) == []
    assert read(reader, ending(1), 1, second=9) == ["answer 1"]
    assert read(reader, ending(2), 2, second=10) == [None]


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


def test_finished_traces_and_echoes_make_room_before_a_waiting_retrieval_does():
    reader, text = PartitionReader(EventSettings(trace_memory_mb=0.5)), "chunk " * 400
    answers = []
    for n in range(1, 200):
        echoes = [span(5 + k, 1, (1, 3), chain(text * 3), n) for k in range(3)]
        answers += read(reader, [retrieval(n, text), *echoes], 2 * n)
        if n > 40:
            long_chain = span(9, 1, (3, 4), chain("words " * 5_000), n - 40)
            answers += read(reader, [long_chain, *ending(n - 40)], 2 * n + 1)
    assert answers == [f"answer {n}" for n in range(1, 160)]


def traffic(rng):
    """Interleaved traces: some slow, some unanswered, some with spans out of order."""
    timed = []
    for trace in range(1, 40):
        spans = [span(10 + n, 1, (n, n + 0.5), retriever([f"c{n}"]), trace) for n in range(3)]
        spans = spans[: rng.randint(0, 3)]
        spans += [span(3, 1, (3, 4), llm("A"), trace)] * (rng.random() < 0.8)
        spans += [span(1, 0, (0, 5), rng.choice([{}, chain("A")]), trace)] * (rng.random() < 0.8)
        if rng.random() < 0.2:
            rng.shuffle(spans)
        second = rng.uniform(0, 60)
        for each in spans:
            second += rng.choice([0, 1, 4, 12])
            timed.append((second, as_json([each])))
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


def test_the_monitor_scores_an_unanswered_retrieval_once_the_topic_is_quiet(kafka, tmp_path):
    topic = kafka.topic()
    with Monitor(tmp_path, kafka, topic, events={"trace_wait": 2}) as monitor:
        kafka.send(topic, [as_protobuf([retrieval()])])
        monitor.wait_for_events(1)
        assert monitor.total("skips_total", pipeline="helpdesk", reason="no_response") == 1
        wait_for(lambda: kafka.committed(topic, topic) == 1)


def test_a_refused_retrieval_has_its_event_for_a_dead_letter():
    numbers = {KIND: "RETRIEVER", "input.value": "q", "retrieval.documents.0.document.content": [1]}
    spans = [span(2, 1, (1, 2), numbers), *ending()]
    events, (refusal,) = PartitionReader(SETTINGS).read([record(as_json(spans))])
    assert (events, refusal.reason) == ([], "wrong_type")
    assert json.loads(refusal.original)["response"] == "answer 1"


def test_every_metric_names_the_same_cause_for_hidden_text():
    spans = [retrieval(text="__REDACTED__"), *ending()]
    (result,) = Meter(client=lambda _: "yes").score_many(export(spans))
    assert result.skipped["overlap_context_utilization"] == "redacted"
    assert result.skipped["context_utilization"] == "redacted"
