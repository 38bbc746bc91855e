"""Topics that are absent, grow, expire or refuse."""

import asyncio
import json
import subprocess
import time
import uuid

from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from ragmeter import Meter
from ragmeter.model.event import Position, Refusal
from ragmeter.settings.kafka import KafkaSettings
from ragmeter.sources.kafka.internals import close
from ragmeter_exporters import topics
from tests.faults.traffic import copies, event
from tests.servers.kafka import LARGE_RECORDS
from tests.servers.monitor import RAGMETER, Monitor
from tests.servers.process import get, wait_for


def test_a_topic_may_be_created_and_grow_after_start_up(apache_kafka, tmp_path):
    kafka, topic = apache_kafka, uuid.uuid4().hex
    settings = {"results_topic": (results := kafka.topic()), "start_from": "latest"}
    with Monitor(tmp_path, kafka, topic, kafka=settings) as monitor:
        wait_for(lambda: "does not exist" in monitor.log)
        kafka.topic(1, topic)
        kafka.send(topic, map(event, range(10)))
        monitor.wait_for_events(10)
        kafka.admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
        wait_for(lambda: len(kafka.partitions(topic)) == 2)
        kafka.send(topic, map(event, range(10, 20)), partition=1)
        monitor.wait_for_events(20)
    assert copies(kafka, results) == dict.fromkeys(range(20), 1)


def test_expired_offsets_are_counted_and_logged(apache_kafka, tmp_path):
    kafka, topic, results = apache_kafka, apache_kafka.topic(1), apache_kafka.topic()
    monitor = Monitor(tmp_path, kafka, topic, kafka={"results_topic": results})
    kafka.send(topic, map(event, range(10)))
    with monitor:
        monitor.wait_for_events(10)
        assert monitor.stop() == 0
    kafka.send(topic, map(event, range(10, 50)))
    (deleted,) = kafka.admin.delete_records([TopicPartition(topic, 0, 35)]).values()
    deleted.result()
    with monitor:
        monitor.wait_for_events(15)
        assert monitor.total("expired_records_total") == 25
    assert [line["lost"] for line in monitor.logs() if "lost" in line] == [25]
    assert copies(kafka, results) == dict.fromkeys([*range(10), *range(35, 50)], 1)


def test_aborted_records_are_not_scored_and_tombstones_are_refused(apache_kafka, tmp_path):
    kafka, topic = apache_kafka, apache_kafka.topic(1)
    outputs = {"results_topic": kafka.topic(), "dead_letter_topic": kafka.topic()}
    kafka.send(topic, [None], key=b"deleted")
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions(60)
    for name in ("aborted", "committed", "aborted"):
        producer.begin_transaction()
        producer.produce(topic, json.dumps(event(name)))
        producer.flush()
        producer.commit_transaction() if name == "committed" else producer.abort_transaction()
    with Monitor(tmp_path, kafka, topic, kafka=outputs) as monitor:
        monitor.wait_for_events(2)
        wait_for(lambda: any("lag" in s.name and s.value == 0 for s in monitor.samples()))
        assert monitor.total("refusals_total", reason="tombstone") == 1
    assert copies(kafka, outputs["results_topic"]) == {"committed": 1}
    assert not list(kafka.records(outputs["dead_letter_topic"]))


def test_records_too_large_for_an_output_topic_are_shortened(apache_kafka, tmp_path):
    kafka, small = apache_kafka, {"max.message.bytes": 5_000}
    topic = kafka.topic(1, config=LARGE_RECORDS)
    results, letters = kafka.topic(1, config=small), kafka.topic(1, config=small)
    wide = event("wide", retrieved_context_ids=[f"chunk-{number}" for number in range(1_000)])
    bad = [b"before", b"x" * 3_000_000, b"y" * (16 * 2**20 + 1), b"after"]
    kafka.send(topic, [*bad, wide, *map(event, range(100))])
    settings = {"results_topic": results, "dead_letter_topic": letters}
    with Monitor(tmp_path, kafka, topic, kafka=settings) as monitor:
        wait_for(lambda: kafka.committed(topic, topic) == 105)
        assert monitor.total("refusals_total", reason="too_large") == 1
    assert copies(kafka, results) == dict.fromkeys(["wide", *range(100)], 1)
    dead = {letter.value(): dict(letter.headers()) for letter in kafka.records(letters)}
    assert dead.keys() == {b"before", b"x" * 1_000, b"y" * 1_000, b"after"}
    assert dead[b"x" * 1_000]["ragmeter.truncated_from"] == b"3000000"
    assert b"16 MiB" in dead[b"y" * 1_000]["ragmeter.message"]


def test_an_absent_output_topic_pauses_consumption_and_loses_nothing(apache_kafka, tmp_path):
    kafka, topic, results = apache_kafka, apache_kafka.topic(), uuid.uuid4().hex
    kafka.send(topic, map(event, range(5_000)))
    with Monitor(tmp_path, kafka, topic, kafka={"results_topic": results}) as monitor:
        wait_for(lambda: monitor.total("output_blocked"))
        time.sleep(2)
        assert kafka.committed(topic, topic) == monitor.total("events_total") == 0
        assert monitor.total("consumer_lag_records") == 5_000
        assert get(f"{monitor.url}/healthz") == "ok\n"
        kafka.topic(name=results)
        monitor.wait_for_events(5_000)
        assert monitor.total("output_blocked") == 0
    assert copies(kafka, results) == dict.fromkeys(range(5_000), 1)


async def test_an_absent_dead_letter_topic_repeats_no_result(apache_kafka, caplog):
    kafka, results, letters = apache_kafka, apache_kafka.topic(), uuid.uuid4().hex
    impatient = {"bootstrap_servers": kafka.address, "request_timeout_ms": 2_000}
    settings = KafkaSettings(results_topic=results, dead_letter_topic=letters)
    output = topics.Topics(settings, lambda: impatient, close)
    refusal = Refusal(Position("t", 0, 1), "not_json", "not JSON", b"{")
    publishing = asyncio.create_task(output.store([Meter().score(event(7))], [refusal]))
    await asyncio.to_thread(wait_for, lambda: "could not write" in caplog.text)
    kafka.topic(name=letters)
    await publishing
    await output.close()
    assert copies(kafka, results) == {7: 1}
    assert [letter.value() for letter in kafka.records(letters)] == [b"{"]


def test_a_compacted_dead_letter_topic_takes_records_without_a_key(apache_kafka, tmp_path):
    kafka, topic = apache_kafka, apache_kafka.topic(1)
    letters = kafka.topic(1, config={"cleanup.policy": "compact", "max.message.bytes": 5_000})
    kafka.send(topic, [b"keyless"])
    kafka.send(topic, [b"keyed", b"x" * 10_000], key=b"own")
    with Monitor(tmp_path, kafka, topic, kafka={"dead_letter_topic": letters}):
        wait_for(lambda: kafka.committed(topic, topic) == 3)
    keys = {letter.key().decode() for letter in kafka.records(letters)}
    assert keys == {f"{topic}:0:0", "own", f"{topic}:0:2"}


def test_several_topics_share_one_group(apache_kafka, tmp_path):
    kafka, results, later = apache_kafka, apache_kafka.topic(), uuid.uuid4().hex
    first, second = kafka.topic(1), kafka.topic(2)
    names = f"{first}, {second},{later}"
    kafka.send(first, map(event, range(10)))
    kafka.send(second, map(event, range(10, 30)))
    settings = [f"--set=kafka.bootstrap_servers={kafka.address}", f"--set=kafka.topic={names}"]

    def check():
        return subprocess.run([RAGMETER, "check", *settings], capture_output=True, text=True).stdout

    with Monitor(
        tmp_path, kafka, first, kafka={"topic": names, "results_topic": results}
    ) as monitor:
        monitor.wait_for_events(30)
        wait_for(lambda: any(line.get("topic") == later for line in monitor.logs()))
        assert f"{later} does not exist" in " ".join(check().split())
        kafka.topic(1, later)
        kafka.send(later, [event(30)])
        wait_for(lambda: [kafka.committed(first, t) for t in (first, second, later)] == [10, 20, 1])
        wait_for(lambda: sum("consumer_lag" in s.name for s in monitor.samples()) == 4)
    assert copies(kafka, results) == dict.fromkeys(range(31), 1)
    assert "31 of the newest 31 can be scored" in check()
    done = subprocess.run([RAGMETER, "inspect", *settings], capture_output=True, text=True)
    assert "of 31 events" in done.stdout + done.stderr
