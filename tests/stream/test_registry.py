"""Records written by Confluent's serializers, read through a real Schema Registry."""

import json
import subprocess
import sys
import uuid

import pytest
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    topic_subject_name_strategy,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pool, message_factory, text_format, timestamp_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from ragmeter import Meter, SettingsError
from ragmeter.decode.partition import PartitionReader
from ragmeter.decode.schemas.registry import RegistryError, registry_of
from ragmeter.settings.events import EventSettings, RegistrySettings
from tests.servers.monitor import RAGMETER, Monitor
from tests.servers.process import get, wait_for
from tests.servers.registry import PASSWORD, TOKEN, USER, Gate, Registry
from tests.traces.spans import record

BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}
HITS = [{"id": 1, "text": "Bread needs a cold rise."}, {"id": 2, "text": "The ferry is at seven."}]
EVENT = {"q": "When is the ferry?", "hits": HITS, "reference_context_ids": [2]}
LATER = EVENT | {"answer": "The ferry is at seven."}
MAPPING = {"user_input": "q", "retrieved_contexts": "hits"}
HIT_PROTO = """name: "hit.proto" package: "rag" syntax: "proto3"
message_type { name: "Hit"
  field { name: "id" number: 1 type: TYPE_INT64 }
  field { name: "text" number: 2 type: TYPE_STRING } }
"""
EVENT_PROTO = """name: "event.proto" package: "rag" syntax: "proto3"
dependency: ["hit.proto", "google/protobuf/timestamp.proto"]
message_type { name: "Other" }
message_type { name: "Log" nested_type { name: "Event"
  field { name: "q" number: 1 type: TYPE_STRING }
  field { name: "hits" number: 2 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".rag.Hit" }
  field { name: "reference_context_ids" number: 3 label: LABEL_REPEATED type: TYPE_INT64 }
  field { name: "timestamp" number: 4 type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp" }
  field { name: "feedback" number: 5 type: TYPE_BOOL oneof_index: 0 proto3_optional: true }
  oneof_decl { name: "_feedback" }
  field { name: "user_feedback" number: 8 type: TYPE_BOOL }
  field { name: "event_id" number: 6 type: TYPE_STRING }
  %s } }
"""


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")) as server:
        yield server


@pytest.fixture
def gate(registry):
    with Gate(registry) as server:
        yield server


def settings_of(gate, **login):
    login = login or {"username": USER, "password": PASSWORD}
    return {"mapping": MAPPING, "schema_registry": {"url": gate.url, **login}}


def avro(registry, event, subject="events"):
    def record_of(name, **types):
        fields = [{"name": name, "type": kind} for name, kind in types.items()]
        return json.dumps({"type": "record", "name": name, "fields": fields})

    client = SchemaRegistryClient({"url": registry.url})
    client.register_schema("hit", Schema(record_of("Hit", id="long", text="string")))
    lists = {"hits": "Hit", "reference_context_ids": "long"}
    types = {name: {"type": "array", "items": item} for name, item in lists.items()}
    types |= {name: ["null", "string"] for name in event if name not in lists}
    schema = Schema(record_of("Event", **types), references=[SchemaReference("Hit", "hit", 1)])
    context = SerializationContext(f"avro-{subject}", "value")
    return AvroSerializer(client, schema, conf=BY_TOPIC)(event, context)


def protobuf(registry, event, subject="events"):
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    answer = 'field { name: "answer" number: 7 type: TYPE_STRING }' if "answer" in event else ""
    for text in (HIT_PROTO, EVENT_PROTO % answer):
        pool.Add(text_format.Parse(text, FileDescriptorProto()))
    kind = message_factory.GetMessageClass(pool.FindMessageTypeByName("rag.Log.Event"))
    serializer = ProtobufSerializer(kind, SchemaRegistryClient({"url": registry.url}), BY_TOPIC)
    return serializer(kind(**event), SerializationContext(f"protobuf-{subject}", "value"))


def read(value, settings, headers=None):
    sent = record(value)
    sent.headers = list((headers or {}).items())
    events, refusals = PartitionReader(EventSettings(**settings)).read([sent])
    (outcome,) = events + refusals
    return outcome


@pytest.mark.parametrize("write", [avro, protobuf])
def test_a_record_is_the_event_that_its_json_is(registry, gate, write):
    settings = settings_of(gate, token=TOKEN)
    for event in (EVENT, LATER, EVENT | {"hits": []}):
        wanted, value = read(json.dumps(event).encode(), settings), write(registry, event)
        assert read(value, settings) == wanted
        assert read(value[5:], settings, {"__value_schema_id": value[:5]}) == wanted
    assert read(write(registry, EVENT)[:-12], settings).reason == "bad_payload"


def test_protobufs_times_and_later_feedback(registry, gate):
    timed = protobuf(registry, EVENT | {"timestamp": {"seconds": 1_600_000_000}})
    assert read(timed, settings_of(gate)).timestamp == 1_600_000_000
    later = protobuf(registry, {"event_id": "e", "feedback": False})
    assert read(later, settings_of(gate)).feedback_only
    assert read(later, settings_of(gate)).feedback == 0
    only_likes = read(protobuf(registry, EVENT | {"user_feedback": True}), settings_of(gate))
    assert (only_likes.feedback, only_likes.bad_feedback) == (None, True)


def test_framed_json_and_too_many_values(registry, gate):
    schema = Schema(
        '{"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}', "JSON"
    )
    number = SchemaRegistryClient({"url": registry.url}).register_schema("json", schema)
    value, settings = json.dumps(EVENT).encode(), settings_of(gate)
    assert read(b"\0" + number.to_bytes(4) + value, settings) == read(value, settings)
    for write in (avro, protobuf):
        value = write(registry, EVENT | {"reference_context_ids": [1] * 600_000})
        assert read(value, settings).message == "over the limit of 500,000 values"


@pytest.mark.parametrize(
    "frame",
    [b"\0\0\1\0\0", b"\0\xff\xff\xff\xff", b"\1" + uuid.uuid4().bytes],
    ids=["id", "negative", "guid"],
)
def test_an_unknown_schema_is_a_refusal_and_is_asked_for_once(gate, frame):
    assert read(frame + b"\2", settings_of(gate)).reason == "unknown_schema"
    asked = gate.requests
    assert read(frame + b"\4", settings_of(gate)).reason == "unknown_schema"
    assert gate.requests == asked


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (401, "refused the login"),
        (404, "no Schema Registry answers there"),
        (200, "does not answer"),
        (503, r"does not answer \(503\)"),
        ("drop", "does not answer"),
    ],
)
def test_a_fault_of_the_registry_is_never_the_records(gate, fault, said):
    gate.fault = fault
    with pytest.raises(RegistryError, match=said) as raised:
        read(b"\0\0\0\0\1\2", settings_of(gate, token=TOKEN))
    assert TOKEN not in str(raised.value)


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with pytest.raises(SettingsError, match=r"pip install '.\[registry\]'"):
        registry_of(RegistrySettings(url="http://127.0.0.1:1/unused"))


def test_the_monitor_waits_out_an_outage_during_a_schema_change(kafka, registry, gate, tmp_path):
    topic, results, letters = kafka.topic(1), kafka.topic(), kafka.topic()
    outputs = {"results_topic": results, "dead_letter_topic": letters}

    def send(event):
        kafka.send(topic, [write(registry, event, topic) for write in (avro, protobuf)] * 50)

    def check():
        done = subprocess.run([RAGMETER, "check", *monitor.command[2:]], capture_output=True)
        return done.returncode, " ".join(done.stdout.decode().split())

    with Monitor(tmp_path, kafka, topic, kafka=outputs, events=settings_of(gate)) as monitor:
        send(EVENT)
        wait_for(lambda: kafka.committed(topic, topic) == 100)
        gate.fault, asked = "drop", gate.requests
        send(LATER)
        wait_for(lambda: gate.requests > asked + 1)
        wait_for(lambda: monitor.total("consumer_lag_records") == 100)
        assert monitor.total("schema_registry_up") == 0
        assert kafka.committed(topic, topic) == monitor.total("events_total") == 100
        assert get(f"{monitor.url}/healthz") == "ok\n"
        status, report = check()
        assert (status, "schema registry the Schema Registry does not answer" in report) == (
            1,
            True,
        )
        gate.fault = None
        monitor.wait_for_events(200)
        assert monitor.total("schema_registry_up") == 1
    assert not list(kafka.records(letters))
    found = sorted(kafka.results(results), key=lambda result: result["source"]["offset"])
    for result, event in zip(found, [EVENT] * 100 + [LATER] * 100, strict=True):
        wanted = Meter(mapping=MAPPING).score(event).to_dict()["scores"]
        assert {metric: result["scores"][metric] for metric in wanted} == wanted
    assert "200 of the newest 200 can be scored" in check()[1]
    assert PASSWORD not in monitor.log + report
