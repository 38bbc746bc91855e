"""Apache Kafka as one KRaft node, and a client for the tests' side of it."""

import base64
import json
import subprocess
import uuid

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from tests.servers.process import CACHE, Server, free_port, listening, missing, program, wait_for

# For a test that is about size. Other topics keep the broker's limit of 1 MB.
LARGE_RECORDS = {"max.message.bytes": 900_000_000}


def installed():
    return (CACHE / "kafka").is_dir()


class Client:
    def __init__(self, address):
        self.address = address
        self.config = {"bootstrap.servers": address, "log_level": 0}
        self.admin = AdminClient(self.config)

    def topic(self, partitions=4, name=None, config=None):
        name = name or f"t-{uuid.uuid4().hex[:12]}"
        new = NewTopic(name, partitions, 1, config=config or {})
        self.admin.create_topics([new])[name].result(60)
        wait_for(lambda: len(self.partitions(name)) == partitions)
        return name

    def partitions(self, topic):
        return list(self.admin.list_topics(topic, timeout=30).topics[topic].partitions)

    def producer(self, config=None):
        defaults = {
            "enable.idempotence": True,
            "message.max.bytes": 900_000_000,
            "sticky.partitioning.linger.ms": 0,
        }
        return Producer(self.config | defaults | (config or {}))

    def send(self, topic, values, config=None, **options):
        """Dictionaries go as JSON. `options` are `headers`, `timestamp`, `partition` or `key`."""
        producer, errors = self.producer(config), []
        for value in values:
            while len(producer) > 5_000:
                producer.poll(0.01)
            data = json.dumps(value).encode() if isinstance(value, dict) else value
            producer.produce(topic, data, on_delivery=lambda e, _: errors.append(e), **options)
        assert producer.flush(120) == 0
        assert not any(errors), set(map(str, errors))

    def records(self, topic):
        """Every record that the topic holds now."""
        settings = {"group.id": "tests", "enable.partition.eof": True, "enable.auto.commit": False}
        consumer = Consumer(self.config | settings | {"fetch.wait.max.ms": 10})
        unfinished = set(self.partitions(topic))
        consumer.assign([TopicPartition(topic, partition, -2) for partition in unfinished])
        try:
            while unfinished:
                for record in consumer.consume(1_000, 0.05):
                    if not record.error():
                        yield record
                    elif record.error().name() == "_PARTITION_EOF":
                        unfinished.discard(record.partition())
        finally:
            consumer.close()

    def results(self, topic, at_least=0):
        def enough():
            results = [json.loads(record.value()) for record in self.records(topic)]
            return [results] if len(results) >= at_least else None

        return wait_for(enough, interval=0.3)[0]

    def committed(self, group, topic):
        """The sum of the group's committed offsets."""
        consumer = Consumer(self.config | {"group.id": group})
        try:
            partitions = [TopicPartition(topic, number) for number in self.partitions(topic)]
            return sum(max(0, p.offset) for p in consumer.committed(partitions, timeout=60))
        finally:
            consumer.close()


class EmbeddedClient(Client):
    """The embedded broker makes topics on first use, always with four partitions."""

    def topic(self, partitions=4, name=None, config=None):
        name = name or f"t-{uuid.uuid4().hex[:12]}"
        Producer(self.config).list_topics(name, timeout=30)
        return name


class Kafka(Server):
    """`properties` are added to the broker's own, and `format_flags` go to its storage tool."""

    def __init__(self, folder, properties=None, format_flags=(), port=None, heap="1g"):
        if not installed():
            missing("kafka")
        port, controller = port or free_port(), f"127.0.0.1:{free_port()}"
        self.address = f"127.0.0.1:{port}"
        defaults = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "log.dirs": folder / "kafka",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "log.cleaner.dedupe.buffer.size": 4_000_000,
        }
        for name, value in (properties or {}).items():
            defaults[name] = value(defaults[name]) if callable(value) else value
        file = folder / "kafka.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in defaults.items()))
        java = [
            program("java", "kafka"),
            f"-Xmx{heap}",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
        ]
        java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", CACHE / "kafka/*"]
        cluster = base64.urlsafe_b64encode(b"ragmeter-tests-1").decode().rstrip("=")
        storage = ["kafka.tools.StorageTool", "format", "-t", cluster, "-c", file, *format_flags]
        subprocess.run([*java, *storage], check=True, capture_output=True)
        super().__init__([*java, "kafka.Kafka", file], folder, lambda: listening(port))

    def client(self):
        return Client(self.address)
