"""What users really run: default settings on unlabelled events, in each form that a topic can hold.

Usage: python -m benchmarks.defaults [OTHER_RAGMETER_COMMAND]

Every row is timed in each round, and given as a ratio to plain JSON with the reranker off. The
other command, such as the last release's, reads the plain JSON.
"""

import json
import statistics
import sys
import tempfile
import uuid
from pathlib import Path

from confluent_kafka.schema_registry import SchemaRegistryClient, topic_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

from benchmarks.backlog import work_through
from benchmarks.workloads import default_reranker
from tests.corpora import make_events
from tests.servers.kafka import Kafka
from tests.servers.monitor import Monitor
from tests.servers.registry import Registry

EVENTS = 24_000
ROUNDS = 3
PLAIN = "JSON, reranker off"
BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}


def as_avro(client, events):
    strings = {"type": "array", "items": "string"}
    fields = [
        {"name": name, "type": strings if isinstance(value, list) else "string"}
        for name, value in events[0].items()
    ]
    schema = json.dumps({"type": "record", "name": "Event", "fields": fields})
    serialize = AvroSerializer(client, schema, conf=BY_TOPIC)
    return (serialize(event, SerializationContext("avro", "value")) for event in events)


def as_protobuf(client, events):
    file = FileDescriptorProto(name="event.proto", syntax="proto3")
    message, kinds = file.message_type.add(name="Event"), FieldDescriptorProto
    for number, (name, value) in enumerate(events[0].items(), 1):
        label = kinds.LABEL_REPEATED if isinstance(value, list) else kinds.LABEL_OPTIONAL
        message.field.add(name=name, number=number, label=label, type=kinds.TYPE_STRING)
    (pool := descriptor_pool.DescriptorPool()).Add(file)
    kind = message_factory.GetMessageClass(pool.FindMessageTypeByName("Event"))
    serialize = ProtobufSerializer(kind, client, conf=BY_TOPIC)
    return (serialize(kind(**event), SerializationContext("proto", "value")) for event in events)


def as_split(events, behind=100):
    """Each answer follows its retrieval after that many others."""
    retrievals = [{k: v for k, v in event.items() if k != "response"} for event in events]
    answers = [{k: event[k] for k in ("event_id", "response")} for event in events]
    for number, retrieval in enumerate(retrievals):
        yield retrieval
        if number >= behind:
            yield answers[number - behind]
    yield from answers[-behind:]


def rows(kafka, registry, folder, other):
    """For each row, the topic and the monitor's options."""

    def topic_of(values):
        kafka.send(topic := kafka.topic(1), values)
        return topic

    lines = make_events("mtrag", EVENTS, "--omit=references", "--seed=20")
    events, client = list(map(json.loads, lines)), SchemaRegistryClient({"url": registry.url})
    plain, schemas = topic_of(lines), {"events": {"schema_registry": {"url": registry.url}}}
    return {
        PLAIN: (plain, {}),
        "JSON, reranker on": (plain, {"reranker": default_reranker(folder)}),
        "Avro": (topic_of(as_avro(client, events)), schemas),
        "Protobuf": (topic_of(as_protobuf(client, events)), schemas),
        "Split records": (topic_of(as_split(events)), {"events": {"split_records": True}}),
        **({"The other command": (plain, {"command": other})} if other else {}),
    }


def main():
    with (
        tempfile.TemporaryDirectory() as name,
        Kafka(folder := Path(name)) as broker,
        Registry(folder) as registry,
    ):
        kafka = broker.client()

        def timed(topic, options):
            group = {"group_id": uuid.uuid4().hex}
            return work_through([Monitor(folder, kafka, topic, kafka=group, **options)], EVENTS)

        chosen = rows(kafka, registry, folder, sys.argv[1:])
        rounds = [{row: timed(*each) for row, each in chosen.items()} for _ in range(ROUNDS)]
    print("| Records | Events/s | Ratio | Per CPU-second |\n|---|---|---|---|")
    for row in chosen:
        rate = statistics.median(each[row].per_second for each in rounds)
        wall, cpu = (statistics.median(r[row][n] / r[PLAIN][n] for r in rounds) for n in (0, 1))
        print(f"| {row} | {rate:,.0f} | {wall:.2f} | {cpu:.2f} |")


if __name__ == "__main__":
    main()
