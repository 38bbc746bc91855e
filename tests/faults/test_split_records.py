"""A retrieval and its answer in two records, and feedback that comes later."""

import json
import random
import tracemalloc

import pytest

from ragmeter import InvalidEventError, Meter
from ragmeter.decode.partition import PartitionReader
from ragmeter.model.event import Position
from ragmeter.model.record import Checkpoint, Record
from ragmeter.settings.events import EventSettings
from tests.events.test_files import read
from tests.faults.traffic import event
from tests.servers.monitor import Monitor
from tests.servers.process import wait_for

START = 1_700_000_000
OVERLAP = "overlap_context_utilization"


def retrieval(number, size=0):
    chunks = ["Bread needs a cold rise." + " " * size, f"Ferry {number} leaves at seven."]
    return {"event_id": number, "user_input": "When is the ferry?", "retrieved_contexts": chunks}


def answer(number):
    return {"event_id": str(number), "response": f"Ferry {number} leaves at seven."}


def records(values, seconds_apart=0):
    for n, value in enumerate(values):
        yield Record(Position("t", 0, n), json.dumps(value).encode(), START + n * seconds_apart)


def reader(note="", **settings):
    return PartitionReader(EventSettings(split_records=True, **settings), note)


@pytest.mark.parametrize("order", [1, -1])
def test_halves_in_either_order_are_one_event(order):
    rest = {"pipeline": "p", "labels": {"model": "m"}, "feedback": "thumbs_up"}
    halves = [retrieval(1) | {"labels": {"index": "i"}}, answer(1) | rest][::order]
    lines = "\n".join(map(json.dumps, halves))
    for (found,) in (reader().read(list(records(halves)))[0], read(lines, split_records=True)):
        assert (found.event_id, found.response) == (1, answer(1)["response"])
        assert (found.pipeline, found.labels) == ("p", {"index": "i", "model": "m"})
        assert found.feedback == 1


def test_only_a_retrieval_with_an_id_and_no_answer_waits_and_only_when_asked_to():
    sent = list(
        records([retrieval(1) | answer(1), retrieval(2) | {"event_id": None}, retrieval(3)])
    )
    assert len(PartitionReader(EventSettings()).read(sent)[0]) == 3
    waiting = reader()
    assert len(waiting.read(sent)[0]) == 2
    (late,), _ = waiting.finish()
    assert (late.event_id, late.why_absent("response")) == (3, "answer_not_joined")


@pytest.mark.parametrize("megabytes", [128, 0.03])
@pytest.mark.parametrize("seed", range(40))
def test_none_is_missing_wherever_a_reader_is_killed(seed, megabytes):
    """Halves come in any order, late, twice or never, and each reader dies after a commit."""
    rng, timed = random.Random(seed), []
    for n in range(60):
        timed += [(n + rng.random() * 30, retrieval(n))] * rng.choice([1, 1, 1, 2])
        timed += [(n + rng.random() * 30, answer(n))] * rng.choice([0, 1, 1, 1, 2])
    sent = list(records([value for _, value in sorted(timed, key=lambda pair: pair[0])], 1))

    def run(chance_of_dying):
        found, checkpoint, offset, furthest = {}, Checkpoint(0), 0, 0
        current = reader(trace_wait=25, trace_memory_mb=megabytes)
        while offset < len(sent):
            for each in current.read([sent[offset]])[0]:
                found.setdefault(each.source.offset, each)
            checkpoint, offset = current.take_progress() or checkpoint, offset + 1
            if offset > furthest and rng.random() < chance_of_dying:
                furthest, offset = offset, checkpoint.offset
                current = reader(checkpoint.note, trace_wait=25, trace_memory_mb=megabytes)
        return {each.source.offset: each for each in current.finish()[0]} | found

    calm, killed = run(0), run(0.2)
    assert calm.keys() == killed.keys() == {n for n, r in enumerate(sent) if b"contexts" in r.value}
    assert all(e.response in (None, answer(e.event_id)["response"]) for e in killed.values())
    assert sum(e.response is not None for e in killed.values()) > (30 if megabytes > 1 else 0)


def test_waiting_halves_take_bounded_memory_and_are_still_scored():
    waiting, given = reader(trace_memory_mb=2), 0
    tracemalloc.start()
    halves = (half for n in range(2_000) for half in (retrieval(n, 10_000), answer(-1 - n)))
    for each in records(halves):
        given += len(waiting.read([each])[0])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (given + len(waiting.finish()[0]), peak < 3 * 2**20) == (2_000, True)


def test_waiting_halves_survive_kills(apache_kafka, tmp_path):
    kafka, topic, results = apache_kafka, apache_kafka.topic(2), apache_kafka.topic()
    settings = {
        "kafka": {"results_topic": results},
        "events": {"split_records": True, "trace_wait": "1h"},
    }
    monitor, producer = Monitor(tmp_path, kafka, topic, **settings), kafka.producer()
    orders = [(retrieval, answer), (answer, retrieval)]
    for step in range(3):  # each sends the second halves of a hundred, and the first of the next
        for n in range(max(0, step - 1) * 100, min(2, step + 1) * 100):
            producer.produce(topic, json.dumps(orders[n % 2][step - n // 100](n)), str(n))
        assert producer.flush(60) == 0
        with monitor:
            wait_for(lambda sent=step * 100: len(answered(kafka, results)) == sent, interval=1)
            wait_for(lambda: monitor.total("records_total") >= 100)
    assert answered(kafka, results) == set(range(200))
    assert all(result["scores"][OVERLAP]["value"] == 0.5 for result in kafka.results(results))


def answered(kafka, results):
    return {result["event_id"] for result in kafka.results(results) if OVERLAP in result["scores"]}


@pytest.mark.parametrize(
    ("given", "value"),
    [
        *((each, 1) for each in (True, 1, "Thumbs Up", "1", "👍", "FEEDBACK_LIKE", {"score": 1})),
        *((each, 0) for each in (False, 0, -1, "thumbs_down", "FALSE", "not helpful")),
        ({"rating": "dislike"}, 0),
        *((each, 0.25) for each in (0.25, "0,25", "25 %")),
        *((each, "bad_feedback") for each in (4, "too slow", [1], {"rating": 1})),
        *((each, None) for each in (None, "", " ", float("nan"))),
    ],
)
def test_feedback_on_an_event(given, value):
    result = Meter().score(event(1, feedback=given))
    score = result.scores.get("user_feedback")
    assert (score.value if score else result.skipped.get("user_feedback")) == value
    assert "id_based_average_precision" in result.scores


def test_later_feedback_needs_an_id_and_a_meaning():
    for record, said in [
        ({"feedback": 0}, "needs a list"),
        ({"event_id": 1, "feedback": 4}, "0 to 1"),
    ]:
        with pytest.raises(InvalidEventError, match=said):
            Meter().score(record)


def test_later_feedback_is_a_score_and_no_event(kafka, tmp_path):
    topic, results = kafka.topic(), kafka.topic()
    later = {"event_id": 1, "pipeline": "p", "feedback": "thumbs_down"}
    kafka.send(topic, [event(1, pipeline="p"), event(2, pipeline="p", feedback=True), later])
    with Monitor(tmp_path, kafka, topic, kafka={"results_topic": results}) as monitor:
        wait_for(lambda: monitor.total("score_count", metric="user_feedback", pipeline="p") == 2)
        monitor.wait_for_events(2)
        assert monitor.total("score_sum", metric="user_feedback") == 1
        assert monitor.total("events_total") == 2
    (result,) = [each for each in kafka.results(results) if each["kind"] == "feedback"]
    assert (result["event_id"], list(result["scores"]), result["skipped"]) == (
        1,
        ["user_feedback"],
        {},
    )
