"""Other names, documents as objects, the mapping and envelopes all give the same event."""

import base64
import json
from types import SimpleNamespace

import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.load import dumpd
from msgspec.structs import replace

from ragmeter import InvalidEventError, Meter
from ragmeter.decode.events import to_event
from ragmeter.decode.partition import PartitionReader
from ragmeter.model.event import Position
from ragmeter.settings.events import EventSettings
from tests.traces.spans import START, record

NAN = float("nan")
PARENT = f"00-{'1' * 32}-{'2' * 16}-01"
VALUES = ("q", "answer", "gold", ["a", "b"], ["b"])
OURS = ("user_input", "response", "reference", "retrieved_contexts", "reference_contexts")
PLAIN = dict(zip(OURS, VALUES, strict=True))
JSON = json.dumps(PLAIN).encode()


def event(fields):
    return to_event(fields, Position(row=1))


def read(value, headers=None, **settings):
    events, refusals = PartitionReader(EventSettings(**settings)).read(
        [record(value, 0, 0, headers)]
    )
    (outcome,) = events + refusals
    return outcome


@pytest.mark.parametrize(
    "names",
    [
        ("question", "answer", "ground_truth", "contexts", "reference_contexts"),
        ("input", "actual_output", "expected_output", "retrieval_context", "context"),
        ("query", "actualOutput", "Expected Output", "RETRIEVED-CONTEXTS", " Reference Contexts "),
        ("user_input", "actual_output", "reference", "retrieved_contexts", "context"),
    ],
)
def test_other_names(names):
    fields = dict(zip(names, VALUES, strict=True))
    assert event(fields) == event(SimpleNamespace(**fields)) == event(PLAIN)
    assert event(dict.fromkeys(OURS) | fields) == event(PLAIN)


def test_our_names_win_and_a_common_word_of_another_shape_is_unknown():
    assert event({"query": "rewritten", "contexts": ["x"]} | PLAIN) == event(PLAIN)
    bare = {"retrieved_contexts": ["a"]}
    assert event(bare | {"answer": "gold", "predicted_answer": "A"}).response == "A"
    for context in (
        "joined for the prompt",
        {"user": 1},
        [{"role": "user", "content": "hi"}],
        ["mobile", "beta"],
    ):
        assert event(bare | {"context": context, "input": {"a": 1}, "answer": [1]}) == event(bare)
    assert event(bare | {"ground_truths": ["x", "y"]}).reference == "x\ny"


@pytest.mark.parametrize(
    "make",
    [
        lambda i, text: Document(text, id=i),
        lambda i, text: (Document(text, metadata={"id": i}), 0.5),
        lambda i, text: Document(text, id=i).model_dump(),
        lambda i, text: dumpd(Document(text, id=i)),
        lambda i, text: {"node": {"id_": i, "text": text, "metadata": {}}, "score": 0.5},
        lambda i, text: {"id_": i, "text_resource": {"text": text}},
        lambda i, text: SimpleNamespace(id=i, content=text, meta={}, score=None),
        lambda i, text: {"id": float(i), "pageContent": text},
    ],
)
def test_documents_as_objects(make):
    documents = [make("1", "a"), make("2", "b")]
    wanted = event({"retrieved_contexts": ["a", "b"], "retrieved_context_ids": [1, 2]})
    for name in ("retrieved_contexts", "context"):
        assert replace(event({name: documents}), retrieved_scores=None) == wanted


def test_the_class_path_in_a_dump_is_no_id():
    found = event({"contexts": [dumpd(Document("a"))]})
    assert (found.retrieved_contexts, found.retrieved_context_ids) == (["a"], None)


def test_documents_keep_their_ranks():
    found = event({"contexts": [{"id": "1", "content": None}, {"id": None, "content": "b"}]})
    assert (found.retrieved_contexts, found.retrieved_context_ids) == (["", "b"], None)
    with pytest.raises(InvalidEventError, match="a text or an id"):
        event({"contexts": [{"words": "a"}]})


def test_what_pandas_and_numpy_hold():
    given = {
        "event_id": np.float64(7),
        "response": NAN,
        "reference_contexts": NAN,
        "retrieved_contexts": np.array(["a", "b"]),
        "retrieved_context_ids": [None, None],
        "reference_context_ids": [np.int64(1), 2.0, NAN],
    }
    plain = {"event_id": 7, "retrieved_contexts": ["a", "b"], "reference_context_ids": [1, 2]}
    assert event(given) == event(plain)
    columns = {key: [value, value] for key, value in PLAIN.items()}
    assert Meter().score_many(columns) == Meter().score_many([PLAIN, PLAIN])


MAPPING = {
    "user_input": "request.q",
    "retrieved_contexts": "response.hits[].{id: _id, text: source.body}",
    "pipeline": "'search'",
    "labels": "{tenant: request.tenant}",
    "reference": None,
}


def test_the_mapping():
    hits = [{"_id": 1, "source": {"body": "a"}}, {"_id": 2, "source": {"body": "b"}}]
    own = {"request": {"q": "q", "tenant": "t"}, "response": {"hits": hits}, "answer": "A"}
    own |= {"reference": "order 17", "reference_context_ids": [2]}
    plain = {"user_input": "q", "retrieved_contexts": ["a", "b"], "retrieved_context_ids": [1, 2]}
    plain |= {"response": "A", "reference_context_ids": [2]}
    plain |= {"pipeline": "search", "labels": {"tenant": "t"}}
    assert read(json.dumps(own).encode(), mapping=MAPPING) == read(json.dumps(plain).encode())
    assert Meter(mapping=MAPPING).score(own) == Meter().score(plain)
    assert read(JSON, mapping=MAPPING).reason == "no_retrieval"


def test_a_pipeline_taken_from_a_label_leaves_the_labels():
    labels = {"app": "faq", "tenant": "t"}
    sent = json.dumps(PLAIN | {"labels": labels}).encode()
    found = read(sent, mapping={"pipeline": "labels.app"})
    assert (found.pipeline, found.labels) == ("faq", labels)
    assert read(sent, mapping={"pipeline": "labels.app", "labels": None}).labels is None
    assert read(sent, mapping={"reference": "labels.app"}).labels is None


def test_a_path_that_fails_is_named_without_the_value():
    refusal = read(b'{"a": "private"}', mapping={"response": "join('', a)"})
    assert refusal.message == "events.mapping.response met a value of the wrong type"


@pytest.mark.parametrize("frame", [b"\0\0\0\0\x7b", b"\0\0\1\x86\xa1", b"\1" + bytes(range(16))])
def test_schema_registry_framing(frame):
    assert read(frame + JSON) == read(JSON, {"__value_schema_id": "\1guid"}) == read(JSON)


@pytest.mark.parametrize(
    ("value", "headers", "named"),
    [
        (b"\0\0\0\0\7\x0eprivate", {}, "Avro or Protobuf"),
        (b"\0\0\0\0\7\0\n\7private", {}, "Avro or Protobuf"),
        (b"\x0eprivate", {"__value_schema_id": "\1guid"}, "Avro or Protobuf"),
        (b"Obj\1\4private", {}, "Avro"),
        (b"\n\7private", {"content-type": "application/x-protobuf"}, "Protobuf"),
    ],
)
def test_avro_and_protobuf_are_named(value, headers, named):
    refusal = read(value, headers)
    assert (refusal.reason, refusal.original) == ("avro_or_protobuf", value)
    assert named in refusal.message


def test_cloud_events_lend_their_id_time_and_trace():
    context = {"specversion": "1.0", "id": "c1", "time": "2026-01-01T12:00:00Z"}
    context |= {"traceparent": PARENT, "source": "/rag", "type": "retrieval"}
    lent = {"event_id": "c1", "timestamp": context["time"], "traceparent": PARENT}
    wanted = read(json.dumps(PLAIN | lent).encode())
    encoded = base64.b64encode(JSON).decode()
    for data in ({"data": PLAIN}, {"data": JSON.decode()}, {"data_base64": encoded}):
        assert read(json.dumps(context | data).encode()) == wanted
    assert read(JSON, {f"ce_{name}": value for name, value in context.items()}) == wanted
    own = read(json.dumps(context | {"data": PLAIN | {"event_id": 1, "timestamp": START}}).encode())
    assert (own.event_id, own.timestamp) == (1, START)


@pytest.mark.parametrize("form", ["own", "cloud"])
def test_an_event_is_no_newer_than_its_record(form):
    future = "2099-01-01T00:00:00Z"
    cloud = {"specversion": "1.0", "time": future, "data": PLAIN}
    sent = cloud if form == "cloud" else PLAIN | {"timestamp": future}
    assert read(json.dumps(sent).encode()).timestamp == read(JSON).timestamp == START
