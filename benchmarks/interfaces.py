"""`ragmeter score` and the Python API beside Ragas, on the same two metrics.

Usage: python -m benchmarks.interfaces [workloads | formats | one_event]
"""

import csv
import gzip
import io
import json
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

from benchmarks.peer import SHARED_METRICS, ragas, sample_of
from benchmarks.workloads import WORKLOADS
from ragmeter import Meter
from tests.corpora import make_events
from tests.servers.monitor import RAGMETER

# The others differ from these only in the stream's settings.
INPUTS = ["mtrag", "xquad-en", "rechunk", "repeats", "ids", "xquad-zh", "k=1", "k=100"]
INPUTS += ["short-chunks", "long-chunks", "hamming", "jaro", "jaro_winkler"]


def seconds(job, rounds=1):
    return statistics.median(timeit.repeat(job, "gc.enable()", number=1, repeat=rounds))


def score_file(content, distance="levenshtein", rounds=1):
    """The seconds that the command takes, with its start and its output."""
    scoring = json.dumps({"metrics": SHARED_METRICS, "similarity": {"distance": distance}})
    with tempfile.TemporaryDirectory() as folder:
        (events := Path(folder, "events")).write_bytes(content)
        command = [RAGMETER, "score", events, f"--set=scoring={scoring}", f"--output={events}.out"]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), rounds)


def through_each_interface(lines, distance):
    sample = sample_of(lines)
    peer = len(sample) / ragas(sample, option=distance)["wall"]
    events, few = (list(map(json.loads, each)) for each in (lines, sample))
    many, single = (Meter(SHARED_METRICS, similarity=distance) for _ in range(2))
    rates = [
        len(lines) / score_file(b"\n".join(lines), distance),
        len(lines) / seconds(lambda: many.score_many(events)),
        len(sample) / seconds(lambda: list(map(single.score, few))),
    ]
    return [rate / peer for rate in rates]


def workloads():
    print("| Workload | `ragmeter score` | `score_many` | `Meter.score` |\n|---|---|---|---|")
    for name in INPUTS:
        ratios = through_each_interface(WORKLOADS[name].lines(), WORKLOADS[name].distance)
        print(f"| `{name}` | {' | '.join(f'{ratio:.1f}×' for ratio in ratios)} |", flush=True)


def as_csv(events):
    """As pandas writes it, with Python's repr of each list."""
    writer = csv.DictWriter(text := io.StringIO(), events[0])
    writer.writeheader()
    writer.writerows(events)
    return text.getvalue().encode()


def formats():
    lines = make_events("mtrag", 20_000)
    events, sample = list(map(json.loads, lines)), sample_of(lines)
    peer = len(sample) / ragas(sample)["wall"]
    files = {
        "JSON Lines": b"\n".join(lines),
        "JSON Lines, gzipped": gzip.compress(b"\n".join(lines), 1),
        "an indented JSON array": json.dumps(events, indent=2).encode(),
        "CSV with Python's lists": as_csv(events),
    }
    for name, content in files.items():
        print(f"{name}: {len(lines) / score_file(content) / peer:.1f}×", flush=True)


def one_event():
    (line,) = make_events("mtrag", 1)
    ours, peer = score_file(line, rounds=5), seconds(lambda: ragas([line]), rounds=5)
    print(f"one event from a cold start: {ours:.2f} s, and Ragas {peer:.2f} s")
    usage = seconds(lambda: subprocess.check_output([RAGMETER, "--help"]), rounds=11)
    print(f"ragmeter --help: {usage:.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (workloads, formats, one_event)}
    for part in sys.argv[1:] or parts:
        parts[part]()
