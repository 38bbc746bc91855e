"""Events a second, from Kafka to histograms, beside Ragas scoring the same events from memory.

Usage: python -m benchmarks.throughput [WORKLOAD...]
"""

import json
import statistics
import sys
import tempfile
import uuid
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from benchmarks.backlog import work_through
from benchmarks.peer import SHARED_METRICS, ragas
from tests.corpora import make_events
from tests.servers.collector import Collector
from tests.servers.kafka import Kafka
from tests.servers.monitor import Monitor

ROUNDS = 3


class Workload(NamedTuple):
    corpus: str
    count: int
    options: tuple[str, ...] = ()
    distance: str = "levenshtein"
    pipelines: int = 1
    everything: bool = False
    """Every default metric, and spans."""


WORKLOADS = {
    "mtrag": Workload("mtrag", 50_000),
    "xquad-en": Workload("xquad-en", 100_000),
    "rechunk": Workload("mtrag", 40_000, ("--rechunk",)),
    "repeats": Workload("mtrag", 80_000, ("--repeats",)),
    "ids": Workload("mtrag", 300_000, ("--omit=texts",)),
    "everything": Workload("mtrag", 30_000, everything=True),
    "xquad-zh": Workload("xquad-zh", 100_000),
    "k=1": Workload("mtrag", 120_000, ("--k=1",)),
    "k=50": Workload("mtrag", 5_000, ("--k=50",)),
    "hamming": Workload("mtrag", 80_000, distance="hamming"),
    "jaro": Workload("mtrag", 40_000, distance="jaro"),
    "jaro_winkler": Workload("mtrag", 40_000, distance="jaro_winkler"),
    "100-pipelines": Workload("xquad-en", 200_000, pipelines=100),
}


def spread_over(pipelines, lines):
    for number, line in enumerate(lines):
        yield json.dumps(json.loads(line) | {"pipeline": f"p{number % pipelines}"}).encode()


def measure(kafka, folder, workload):
    lines = make_events(workload.corpus, workload.count, *workload.options)
    topic = kafka.topic()
    kafka.send(topic, spread_over(workload.pipelines, lines) if workload.pipelines > 1 else lines)
    sample = lines[: workload.count // 20]
    scoring = {"similarity": {"distance": workload.distance}}
    if not workload.everything:
        scoring["metrics"] = SHARED_METRICS
    with Collector(folder) if workload.everything else nullcontext() as collector:
        env = collector.variables() if collector else None
        for _ in range(ROUNDS):
            peer = ragas(sample, option=workload.distance)
            group = {"group_id": uuid.uuid4().hex}
            monitor = Monitor(folder, kafka, topic, env, kafka=group, scoring=scoring)
            ours = work_through([monitor], workload.count, 0.2 if workload.pipelines == 1 else 1)
            yield (
                len(sample) / peer["wall"],
                ours.per_second,
                ours.per_second * peer["wall"] / len(sample),
                ours.per_cpu_second * peer["cpu"] / len(sample),
                max(ours.resident_mb),
            )
    kafka.admin.delete_topics([topic])[topic].result()


def main():
    print("| Workload | Ragas, events/s | ragmeter, events/s | Wall clock | Per CPU-second | MB |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Kafka(Path(folder)) as server:
        for name in sys.argv[1:] or WORKLOADS:
            rounds = measure(server.client(), Path(folder), WORKLOADS[name])
            medians = map(statistics.median, zip(*rounds, strict=True))
            row = "| {} | {:,.0f} | {:,.0f} | {:.1f}× | {:.1f}× | {:.0f} |"
            print(row.format(name, *medians), flush=True)


if __name__ == "__main__":
    main()
