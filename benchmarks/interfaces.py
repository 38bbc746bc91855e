"""`ragmeter score` and the Python API beside Ragas, on the same two metrics.

Usage: python -m benchmarks.interfaces
"""

import json
import random
import subprocess
import tempfile
import time

from benchmarks.peer import SHARED_METRICS, ragas
from ragmeter import Meter
from tests.corpora import make_events
from tests.servers.monitor import RAGMETER


def resized(characters, count):
    """Events whose chunks are this long, cut from mtrag's text."""
    events = map(json.loads, make_events("mtrag", 200))
    text = " ".join({chunk: None for event in events for chunk in event["retrieved_contexts"]})
    rng = random.Random(0)
    for _ in range(count):
        starts = rng.sample(range(len(text) - characters), 6)
        chunks = [text[start : start + characters] for start in starts]
        event = {
            "retrieved_contexts": chunks[:5],
            "retrieved_context_ids": starts[:5],
            "reference_contexts": chunks[4:],
            "reference_context_ids": starts[4:],
        }
        yield json.dumps(event).encode()


INPUTS = {
    "mtrag": lambda: make_events("mtrag", 20_000),
    "mtrag, k = 100": lambda: make_events("mtrag", 1_000, "--k=100"),
    "xquad-zh": lambda: make_events("xquad-zh", 50_000),
    "chunks of 100 characters": lambda: list(resized(100, 100_000)),
    "chunks of 20,000": lambda: list(resized(20_000, 200)),
    "a million, ids only": lambda: make_events("mtrag", 100_000, "--omit=texts") * 10,
}


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def score_file(path):
    command = [RAGMETER, "score", path, f"--set=scoring.metrics={','.join(SHARED_METRICS)}"]
    subprocess.run([*command, "--output=/dev/null"], check=True, capture_output=True)


def one_by_one(events):
    meter = Meter(SHARED_METRICS)
    for event in events:
        meter.score(event)


def main():
    print("| Input | Ragas, events/s | `score`, with start-up | `score_many` | `Meter.score` |")
    print("|---|---|---|---|---|")
    for name, make in INPUTS.items():
        lines = make()
        sample = lines[: min(5_000, len(lines) // 10)]
        peer = len(sample) / ragas(sample)["wall"]
        events = list(map(json.loads, lines))
        with tempfile.NamedTemporaryFile() as file:
            file.write(b"\n".join(lines))
            file.flush()
            rates = [
                len(lines) / seconds(score_file, file.name),
                len(lines) / seconds(Meter(SHARED_METRICS).score_many, events),
                len(sample) / seconds(one_by_one, events[: len(sample)]),
            ]
        ratios = " | ".join(f"{rate / peer:.1f}×" for rate in rates)
        print(f"| {name} | {peer:,.0f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
