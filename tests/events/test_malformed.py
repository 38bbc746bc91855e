"""Malformed input never crashes or hangs a decoder, and is counted."""

import json
import os
import random
import subprocess
import sys
import time

import psutil
import pytest

from ragmeter.decode.partition import PartitionReader
from ragmeter.settings.events import EventSettings
from tests.events.malformed import SECRET, damaged_record
from tests.paths import ROOT
from tests.servers.monitor import Monitor
from tests.servers.process import wait_for
from tests.traces.spans import record


@pytest.mark.parametrize("count", [3_000, pytest.param(125_000, marks=pytest.mark.long)])
def test_the_decoders_under_caps(count):
    command = [sys.executable, "-m", "tests.events.malformed", str(count), "1"]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # its threads' buffers count as memory
    run = subprocess.run(command, cwd=ROOT, env=env, capture_output=True)
    assert (run.returncode, run.stderr.decode()) == (0, "")
    print(report := json.loads(run.stdout))
    reached = {"event", "not_json", "wrong_type", "bad_trace", "bad_cell", "bad_row", "bad_file"}
    assert reached <= report["outcomes"].keys()


@pytest.mark.long
def test_the_monitor_counts_each_of_100_000_damaged_records(apache_kafka, collector, tmp_path):
    kafka, rng, count = apache_kafka, random.Random(2), 100_000
    topic, results, letters = (kafka.topic(partitions=1) for _ in range(3))
    producer, holds_spans = kafka.producer(), set()
    for offset in range(count):
        value, headers = damaged_record(rng)
        producer.produce(topic, value, headers=headers)
        if value.startswith(b"\n") or b"resourceSpans" in value:
            holds_spans.add(offset)
        if offset % 5_000 == 0:
            producer.flush()
    assert producer.flush(120) == 0
    outputs = {"results_topic": results, "dead_letter_topic": letters}
    settings = {"kafka": outputs, "events": {"trace_wait": 1}}
    with Monitor(tmp_path, kafka, topic, env=collector.variables(), **settings) as monitor:
        started = time.monotonic()
        wait_for(lambda: kafka.committed(topic, topic) == count, timeout=900, interval=1)
        seconds, memory = (
            time.monotonic() - started,
            psutil.Process(monitor.process.pid).memory_info(),
        )
        counted, invalid = monitor.total("events_total"), monitor.total("refusals_total")
        assert monitor.total("spans_total", outcome="exported")
        assert monitor.stop() == 0
    assert SECRET not in monitor.log
    assert "Traceback" not in monitor.log
    scored = [result["source"]["offset"] for result in kafka.results(results)]
    dead = [int(dict(letter.headers())["ragmeter.offset"]) for letter in kafka.records(letters)]
    assert counted - invalid == len(scored)
    assert len(dead) <= invalid
    others = sorted(offset for offset in scored + dead if offset not in holds_spans)
    assert others == sorted(set(range(count)) - holds_spans)
    # A record of spans that gave nothing must be readable, and not a fault that went uncounted.
    silent = holds_spans.difference(scored, dead)
    for each in kafka.records(topic):
        if each.offset() in silent:
            refusals = PartitionReader(EventSettings()).read([record(each.value())])[1]
            assert not any(refusal.original for refusal in refusals)
    print(f"{len(scored)} results, {invalid:.0f} refusals, {len(dead)} dead letters,", end=" ")
    print(f"{len(silent)} records of other spans; {seconds:.0f} s, {memory.rss >> 20} MB")
