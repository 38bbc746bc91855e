"""What one core scores with the default settings, and from that the replicas for a day's traffic.

Usage: python -m benchmarks.sizing
"""

import math
import statistics
import tempfile
from pathlib import Path

from benchmarks.backlog import on_cores
from benchmarks.traces import SHIPPED, as_traces
from benchmarks.workloads import default_reranker
from tests.corpora import make_events
from tests.servers.kafka import Kafka
from tests.servers.monitor import Monitor

PER_DAY = [10**6, 10**7, 10**8, 10**9]
# Room for a peak of twice the day's mean, and for catching up after an outage.
MEAN_LOAD = 1 / 3
ROUNDS = 3


def kinds(kafka, folder):
    yield "no references", make_events("mtrag", 25_000, "--omit=references")
    yield "references", make_events("mtrag", 12_000, "--rechunk")
    lines = make_events("mtrag", 8_000)
    yield "traces", list(as_traces(kafka, folder, lines, "openinference", "otlp_proto", SHIPPED)[1])


def series_of_a_pipeline(kafka, folder, topic, reranker):
    with Monitor(folder, kafka, topic, reranker=reranker) as monitor:
        monitor.wait_for_events(1_000)
        return sum("pipeline" in sample.labels for sample in monitor.samples())


def main():
    print("| Events | kB each | Events/s on a core | Series | Replicas for 1M, 10M, 100M, 1B |")
    with tempfile.TemporaryDirectory() as name, Kafka(folder := Path(name)) as broker:
        kafka, reranker = broker.client(), default_reranker(folder)
        for kind, records in kinds(kafka, folder):
            kafka.send(topic := kafka.topic(), records)
            rounds = [
                on_cores(folder, kafka, topic, len(records), ["0"], reranker=reranker)
                for _ in range(ROUNDS)
            ]
            rate, size = statistics.median(rounds), statistics.mean(map(len, records)) / 1000
            replicas = [math.ceil(events / 86_400 / (rate * MEAN_LOAD)) for events in PER_DAY]
            series = series_of_a_pipeline(kafka, folder, topic, reranker)
            print(f"| {kind} | {size:.0f} | {rate:,.0f} | {series} | {replicas} |", flush=True)


if __name__ == "__main__":
    main()
