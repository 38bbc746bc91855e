"""No input takes a replica past the chart's limit, and none stops it."""

import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from ragmeter.model.fields import BYTES_PER_JSON_VALUE, MAX_RECORD_BYTES
from tests.faults.traffic import copies, event
from tests.servers.kafka import LARGE_RECORDS, Kafka
from tests.servers.monitor import RAGMETER, Monitor
from tests.servers.process import wait_for

MIB = 2**20
CHART_LIMIT = 1024 * MIB
# Over a replica at rest, for inputs that are refused or hold little text.
HEADROOM = 300 * MIB
PACKED = {"compression.type": "zstd"}


def peak(monitor):
    status = Path(f"/proc/{monitor.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


def with_unknown_field(name, item, count):
    return json.dumps(event(name))[:-1].encode() + b', "more": [' + item * count + b"0]}"


def with_text(name, size, **fields):
    """One emoji makes each character of a text take four bytes."""
    rng = random.Random(0)
    words = " ".join("".join(rng.choices("etaoinshrdlu", k=6)) for _ in range(100_000))
    chunks = [f"😀 {n} {words}" for n in range(size // len(words))]
    texts = {"retrieved_contexts": chunks, "user_input": words[:60], "response": words[:600]}
    return json.dumps(event(name, **texts, **fields), ensure_ascii=False).encode()


def test_records_past_a_limit_are_refused_in_little_memory(apache_kafka, tmp_path):
    kafka, topic = apache_kafka, apache_kafka.topic(1, config=LARGE_RECORDS)
    outputs = {"results_topic": kafka.topic(), "dead_letter_topic": kafka.topic(1)}
    most_values = MAX_RECORD_BYTES // BYTES_PER_JSON_VALUE
    with Monitor(tmp_path, kafka, topic, kafka=outputs) as monitor:
        idle = peak(monitor)
        kafka.send(topic, [event("first"), with_unknown_field("40 MB", b"{},", 13_000_000)])
        kafka.send(topic, [with_unknown_field("15 MB", b"{},", 5_000_000)], PACKED)
        kafka.send(topic, [with_unknown_field("within", b"{},", most_values // 2 - 20)], PACKED)
        for codec in ("gzip", "snappy", "lz4", "zstd"):
            kafka.send(topic, [bytes(40 * MIB)], {"compression.type": codec})
        kafka.send(topic, [bytes(400 * MIB), event("last")], PACKED)
        wait_for(lambda: kafka.committed(topic, topic) == 10)
        assert peak(monitor) - idle < HEADROOM
        assert monitor.total("refusals_total", reason="too_large") == 7
    assert copies(kafka, outputs["results_topic"]) == {"first": 1, "within": 1, "last": 1}
    letters = [dict(letter.headers()) for letter in kafka.records(outputs["dead_letter_topic"])]
    assert [int(letter["ragmeter.offset"]) for letter in letters] == [1, 2, 4, 5, 6, 7, 8]
    assert b"keys and values" in letters[1]["ragmeter.message"]


def test_a_poll_is_not_sized_by_the_records_before_it(apache_kafka, tmp_path):
    kafka, topic = apache_kafka, apache_kafka.topic(1, config=LARGE_RECORDS)
    large = json.dumps(event("large", more="x" * 5_000_000)).encode()
    with Monitor(tmp_path, kafka, topic) as monitor:
        idle = peak(monitor)
        kafka.send(topic, map(event, range(10)))
        monitor.wait_for_events(10)
        assert monitor.stop() == 0
    kafka.send(topic, [*map(event, range(10)), *[large] * 150], PACKED)
    with monitor:
        monitor.wait_for_events(160)
        assert peak(monitor) - idle < HEADROOM


@pytest.mark.parametrize("codec", ["none", "lz4"])
def test_a_header_name_that_is_not_text_costs_nothing(apache_kafka, tmp_path, codec):
    kafka, topic, results = apache_kafka, apache_kafka.topic(1), apache_kafka.topic()
    parent = f"00-{'1' * 32}-{'2' * 16}-01"
    producer = kafka.producer({"compression.type": codec, "linger.ms": 500})
    for number in range(4):
        headers = [(b"\xff\xfe" if number % 2 else "fine", b"x"), ("traceparent", parent)]
        producer.produce(topic, json.dumps(event(number)), headers=headers)
    assert producer.flush(60) == 0
    kafka.send(topic, [event(4)], headers={"traceparent": parent})
    with Monitor(tmp_path, kafka, topic, kafka={"results_topic": results}) as monitor:
        monitor.wait_for_events(5)
    found = sorted((result["event_id"], result["trace_id"]) for result in kafka.results(results))
    assert found == [(number, "1" * 32) for number in range(5)]
    settings = [f"--set=kafka.bootstrap_servers={kafka.address}", f"--set=kafka.topic={topic}"]
    for command in ("check", "inspect") if codec == "none" else ():
        done = subprocess.run([RAGMETER, command, *settings], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.long
def test_the_worst_inputs_with_everything_switched_on(tmp_path, judge_server, reranker_model):
    def write_golden(version):
        with (draft := tmp_path / "draft").open("w") as file:
            for n in range(100_000):
                contexts = [f"{version} {n} {k} “quoted” " + "words " * 250 for k in range(3)]
                print(
                    json.dumps({"user_input": f"q{n}", "reference_contexts": contexts}), file=file
                )
        draft.rename(golden)

    golden = tmp_path / "golden.jsonl"
    write_golden(1)
    with Kafka(tmp_path, {"socket.request.max.bytes": 300 * MIB}, heap="3g") as broker:
        kafka = broker.client()
        topic = kafka.topic(4, config=LARGE_RECORDS)
        settings = {
            "kafka": {"results_topic": kafka.topic(), "dead_letter_topic": kafka.topic()},
            "judge": judge_server.settings(price={"input": 1, "output": 0}),
            "reranker": {"model": str(reranker_model)},
            "scoring": {"golden_set": str(golden)},
        }
        small = {"user_input": "When?", "response": "Soon.", "retrieved_contexts": ["a " * 600] * 2}
        largest = MAX_RECORD_BYTES - MIB // 2
        objects = MAX_RECORD_BYTES // BYTES_PER_JSON_VALUE // 3 - 20
        loads = {
            "small events": [event(n, **small) for n in range(10)],
            "150 of 5 MB": [with_text("5 MB", 5_000_000)] * 150,
            "the largest": [with_text("largest", largest)] * 12,
            "the largest, with NaN": [with_text("lenient", largest, more=float("nan"))] * 12,
            "the most values": [with_unknown_field("values", b'{"a":1},', objects)] * 12,
            "200 MiB": [bytes(200 * MIB)],
            "600 MiB, compressed": [bytes(600 * MIB)],
        }
        with Monitor(tmp_path, kafka, topic, **settings) as monitor:
            print(f"\nat rest: {peak(monitor) // MIB} MiB")
            sent = 0
            for name, records in loads.items():
                kafka.send(topic, records, PACKED if "compressed" in name else None)
                monitor.wait_for_events(sent := sent + len(records), timeout=900)
                print(f"after {name}: {peak(monitor) // MIB} MiB")
            write_golden(2)
            wait_for(lambda: "golden set reloaded" in monitor.log, 300)
            print(f"after reloading the golden set: {peak(monitor) // MIB} MiB")
            assert monitor.total("refusals_total") == 2
            for metric in ("reranker_context_relevance", "context_utilization"):
                assert monitor.total("score_count", metric=metric)
            assert peak(monitor) < CHART_LIMIT - 128 * MIB  # open traces may take the rest
