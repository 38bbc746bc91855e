"""The service's other speeds: a second replica, delay at half load, a scrape at the caps.

Usage: python -m benchmarks.service [replicas | delay | scrape]
"""

import statistics
import sys
import tempfile
import time
import timeit
from pathlib import Path

from benchmarks.backlog import on_cores
from ragmeter.settings import Settings
from tests.corpora import make_events
from tests.faults.traffic import Feeder
from tests.servers.kafka import Kafka
from tests.servers.monitor import Monitor
from tests.servers.process import get

BACKLOG = 60_000
ROUNDS = 3


def replicas(folder, kafka):
    topic = kafka.topic()
    kafka.send(topic, make_events("mtrag", BACKLOG))
    rounds = [
        [on_cores(folder, kafka, topic, BACKLOG, cores) for cores in (["0"], ["0", "1"])]
        for _ in range(ROUNDS)
    ]
    one, two = map(statistics.median, zip(*rounds, strict=True))
    print(f"a core each: one replica {one:,.0f} events/s, two {two:,.0f}, {two / one:.2f} times")


def delay(folder, kafka):
    lines, topic = make_events("mtrag", BACKLOG), kafka.topic()
    kafka.send(topic, lines)
    half = on_cores(folder, kafka, topic, BACKLOG, ["0,1"]) / 2
    with Monitor(folder, kafka, topic := kafka.topic()) as monitor:
        with Feeder(kafka, topic, half, lambda number: [lines[number % BACKLOG]]) as feeder:
            time.sleep(20)
        count = feeder.settle()
        for edge in ("0.05", "0.1", "0.25"):
            share = monitor.total("event_age_seconds_bucket", le=edge) / count
            print(f"at {count / 20:,.0f} events/s, {share:.2%} reach /metrics within {edge} s")


def scrape(folder, kafka):
    caps, topic = Settings().prometheus, kafka.topic()
    lines = make_events("xquad-en", 100_000, "--k=10")
    names = (f'{{"pipeline": "p{n}", "labels": {{"tenant": {n}}}, '.encode() for n in range(10**5))
    kafka.send(
        topic,
        (
            name + line[1:].replace(b'"pipeline"', b'"corpus"')
            for name, line in zip(names, lines, strict=True)
        ),
    )
    with Monitor(folder, kafka, topic, prometheus={"labels": ["tenant"]}) as monitor:
        while kafka.committed(topic, topic) < len(lines):
            time.sleep(1)
        accept = {"Accept": "application/openmetrics-text; version=1.0.0"}
        seconds = timeit.repeat(lambda: get(f"{monitor.url}/metrics", **accept), number=1)
        series = len(monitor.samples())
    print(f"{caps.max_pipelines} pipelines: {series:,} series, slowest scrape {max(seconds):.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (replicas, delay, scrape)}
    with tempfile.TemporaryDirectory() as name, Kafka(Path(name)) as broker:
        for part in sys.argv[1:] or parts:
            parts[part](Path(name), broker.client())
