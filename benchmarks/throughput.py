"""Events a second, from Kafka to histograms, beside Ragas scoring the same events from memory.

Usage: python -m benchmarks.throughput [WORKLOAD | FILE.jsonl]...
"""

import statistics
import sys
import tempfile
import uuid
from contextlib import nullcontext
from pathlib import Path

from benchmarks.backlog import work_through
from benchmarks.peer import SHARED_METRICS, ragas, sample_of
from benchmarks.traces import as_traces
from benchmarks.workloads import WORKLOADS, named
from tests.servers.collector import Collector
from tests.servers.kafka import Kafka
from tests.servers.monitor import Monitor

ROUNDS = 3


def measure(kafka, folder, workload):
    records = lines = workload.lines()
    scoring = {"similarity": {"distance": workload.distance}, "metrics": workload.metrics}
    if workload.traced_by:
        lines, records = as_traces(kafka, folder, lines, *workload.traced_by)
        (folder / "golden.jsonl").write_bytes(b"\n".join(lines))
        scoring["golden_set"] = str(folder / "golden.jsonl")
    topic, results = kafka.topic(), kafka.topic() if workload.results_topic else None
    kafka.send(topic, records)
    with Collector(folder) if workload.spans else nullcontext() as collector:
        env = collector.variables() if collector else None
        for _ in range(ROUNDS):
            sample = sample_of(lines)
            peer = ragas(sample, option=workload.distance)
            group = {"group_id": uuid.uuid4().hex, "results_topic": results}
            monitor = Monitor(folder, kafka, topic, env, kafka=group, scoring=scoring)
            ours = work_through([monitor], len(lines))
            yield (
                len(sample) / peer["wall"],
                ours.per_second,
                ours.per_second * peer["wall"] / len(sample),
                ours.per_cpu_second * peer["cpu"] / len(sample),
                1e6 / ours.per_cpu_second,
                max(ours.resident_mb),
            )
    kafka.admin.delete_topics([topic])[topic].result()


def main():
    headings = "Workload | Ragas, events/s | ragmeter | Wall clock | Per CPU-second | CPU µs | MB"
    print(f"| {headings} |\n{'|---' * 7}|")
    with tempfile.TemporaryDirectory() as folder, Kafka(Path(folder)) as server:
        for name in sys.argv[1:] or WORKLOADS:
            rounds = measure(server.client(), Path(folder), named(name))
            medians = map(statistics.median, zip(*rounds, strict=True))
            row = "| `{0}` | {1:,.0f} | {2:,.0f} | {3:.1f}× | {4:.1f}× | {5:,.0f} | {6:.0f} |"
            if named(name).metrics not in (None, SHARED_METRICS):  # Ragas has nothing like it
                row = "| `{0}` | | {2:,.0f} | | | {5:,.0f} | {6:.0f} |"
            print(row.format(name, *medians), flush=True)


if __name__ == "__main__":
    main()
