"""The reranker's verdicts and speed, beside sentence-transformers' CrossEncoder on the same pairs.

Usage: python -m benchmarks.reranker [MODEL [PAIRS]]
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ragmeter.reranker.encoder import TEMPERATURE, CrossEncoder
from ragmeter.reranker.fetch import fetch
from ragmeter.settings.reranker import RerankerSettings
from tests.corpora import shared
from tests.paths import ROOT

PYTHON = ROOT / ".venv-reranker/bin/python"
DEFAULT_BATCH = 32
# Batches are padded to their longest pair, so the peer is quicker on a CPU with small ones.
BATCH_SIZES = (DEFAULT_BATCH, 4, 1)


class Comparison(NamedTuple):
    difference: float
    """The mean absolute difference of the verdicts."""
    ours: float
    """Pairs per CPU-second, as are the following."""
    theirs: float
    theirs_at_best: float


def distinct_pairs(count):
    """Real retrievals. No question or chunk comes twice, so that nothing is remembered."""
    events = list(map(json.loads, shared("data/mtrag/answered.jsonl").read_bytes().splitlines()))
    rng = random.Random(0)
    chunks = {event["user_input"]: rng.choice(event["retrieved_contexts"]) for event in events}
    pairs = list({chunk: (question, chunk) for question, chunk in chunks.items()}.values())
    return rng.sample(pairs, min(count, len(pairs)))


def peer(model, pairs, batch_sizes):
    assert PYTHON.exists(), "run `make .venv-reranker`"
    script = Path(__file__).with_name("reranker_peer.py")
    command = [PYTHON, "-P", script, model, *map(str, batch_sizes)]
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    given = json.dumps(pairs).encode()
    return json.loads(subprocess.check_output(command, input=given, env=os.environ | quiet))


def compare(model, pairs, folder=None, batch_sizes=BATCH_SIZES):
    encoder, verdicts = CrossEncoder(fetch(model, folder)), {}
    start = time.process_time()
    for question, chunk in pairs:
        if isinstance(found := encoder.verdicts(question, [chunk]), list):
            (verdicts[question, chunk],) = found
    seconds = time.process_time() - start
    theirs = peer(model, list(verdicts), batch_sizes)
    expected = 1 / (1 + np.exp(-np.array(theirs["logits"]) / TEMPERATURE))
    difference = np.abs(expected - list(verdicts.values())).mean()
    times = seconds, theirs["cpu"][str(DEFAULT_BATCH)], min(theirs["cpu"].values())
    return Comparison(difference, *(len(verdicts) / each for each in times))


def main(model=RerankerSettings().model, count=600):  # noqa: B008
    pairs = distinct_pairs(int(count))
    result = compare(model, pairs)
    print(f"{model}, {len(pairs)} pairs: verdicts differ by {result.difference:.3f} on average")
    print(f"ragmeter: {result.ours:.1f} pairs per CPU-second")
    for name, speed in ("default", result.theirs), ("best", result.theirs_at_best):
        print(f"CrossEncoder, {name} batch size: {speed:.1f}, so {result.ours / speed:.1f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])
