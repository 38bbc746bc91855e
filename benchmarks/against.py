"""This checkout's results and speed beside those of another install, such as the last release.

Usage: python -m benchmarks.against OTHER_RAGMETER_COMMAND [results | WORKLOAD]...
"""

import json
import statistics
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from benchmarks.backlog import work_through
from benchmarks.workloads import named
from tests.corpora import SHARED, make_events
from tests.servers.kafka import Kafka
from tests.servers.monitor import RAGMETER, Monitor

ROUNDS = 3
PARTS = ("scores", "skipped")


def inputs(folder):
    for corpus in ("mtrag", "xquad-en", "xquad-de", "xquad-zh"):
        (file := folder / corpus).write_bytes(b"\n".join(make_events(corpus, 2_000, "--rechunk")))
        yield file
    cases = (SHARED / "cases/events.jsonl").read_text("utf-8").splitlines()
    (file := folder / "cases").write_text(
        "\n".join(json.dumps(json.loads(c)["event"]) for c in cases)
    )
    yield file
    yield SHARED / "data/mtrag/answered.jsonl"
    for pattern in ("cases/*/*", "data/traces/*", "data/samples/*.json"):
        yield from sorted(SHARED.glob(pattern))


def results(other, folder):
    """Names each file on which the two differ, for the fields and metrics that both have."""

    def output(command, file):
        done = subprocess.run([command, "score", file, "--output=-"], capture_output=True)
        return list(map(json.loads, done.stdout.splitlines()))

    def narrowed(ours, theirs):
        known = theirs["scores"].keys() | theirs["skipped"].keys()
        parts = {p: {m: v for m, v in ours[p].items() if m in known} for p in PARTS}
        return {field: ours.get(field) for field in theirs} | parts

    files = events = 0
    for file in inputs(folder):
        ours, theirs = output(RAGMETER, file), output(other, file)
        if len(ours) != len(theirs) or list(map(narrowed, ours, theirs)) != theirs:
            print(f"differs: {file.name}")
        files, events = files + 1, events + len(theirs)
    print(f"compared {events:,} results of {files} files")


def speed(other, folder, name):
    workload = named(name)
    lines, scoring = workload.lines(), {"metrics": workload.metrics}
    with Kafka(Path(tempfile.mkdtemp(dir=folder))) as server:
        kafka = server.client()
        kafka.send(topic := kafka.topic(), lines)

        def timed(command):
            options = {"kafka": {"group_id": uuid.uuid4().hex}, "scoring": scoring}
            monitor = Monitor(folder, kafka, topic, command=[command], **options)
            return work_through([monitor], len(lines))

        pairs = [(timed(RAGMETER), timed(other)) for _ in range(ROUNDS)]
    wall, cpu = (statistics.median(ours[n] / theirs[n] for ours, theirs in pairs) for n in (0, 1))
    print(f"{name}: {wall:.2f} times its events a second, and {cpu:.2f} times per CPU-second")


def main():
    other, *parts = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        for part in parts or ["results", "mtrag"]:
            if part == "results":
                results(other, Path(folder))
            else:
                speed(other, Path(folder), part)


if __name__ == "__main__":
    main()
