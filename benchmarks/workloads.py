"""The events that are timed, and the settings that go with them."""

import json
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.peer import SHARED_METRICS
from ragmeter.reranker.fetch import fetch
from ragmeter.settings.reranker import RerankerSettings
from tests.corpora import make_events


class Workload(NamedTuple):
    lines: Callable[[], list[bytes]]
    distance: str = "levenshtein"
    metrics: list[str] | None = SHARED_METRICS
    spans: bool = False
    results_topic: bool = False
    traced_by: tuple[str, str] | None = None
    """The instrumentor and the Collector's encoding, for events that arrive as traces."""


def default_reranker(folder):
    """The `reranker` settings of an install that has fetched its model."""
    return {"model": str(fetch(RerankerSettings().model, folder / "reranker"))}


def corpus(*arguments):
    return partial(make_events, *arguments)


def cut(count, characters, retrieved=5):
    """Events with two references each, whose chunks are cut at random from mtrag's text."""
    events = map(json.loads, make_events("mtrag", 2_000, "--repeats"))
    text = " ".join({chunk: None for event in events for chunk in event["retrieved_contexts"]})
    rng, lines = random.Random(0), []
    for _ in range(count):
        starts = rng.sample(range(len(text) - characters), retrieved + 1)
        chunks = [text[start : start + characters] for start in starts]
        event = {
            "retrieved_contexts": chunks[:-1],
            "retrieved_context_ids": starts[:-1],
            "reference_contexts": chunks[-2:],
            "reference_context_ids": starts[-2:],
        }
        lines.append(json.dumps(event, ensure_ascii=False).encode())
    return lines


def in_pipelines(count, pipelines):
    return [
        line.replace(b'"pipeline": "', b'"pipeline": "%d-' % (number % pipelines), 1)
        for number, line in enumerate(make_events("xquad-en", count))
    ]


WORKLOADS = {
    "mtrag": Workload(corpus("mtrag", 50_000)),
    "xquad-en": Workload(corpus("xquad-en", 120_000)),
    "rechunk": Workload(corpus("mtrag", 40_000, "--rechunk")),
    "repeats": Workload(corpus("mtrag", 80_000, "--repeats")),
    "ids": Workload(lambda: make_events("mtrag", 100_000, "--omit=texts") * 10),
    "everything": Workload(corpus("mtrag", 30_000), metrics=None, spans=True),
    "overlap": Workload(corpus("mtrag", 40_000), metrics=["overlap_context_utilization"]),
    "results-topic": Workload(corpus("mtrag", 40_000), results_topic=True),
    "otlp-proto": Workload(corpus("mtrag", 10_000), traced_by=("openinference", "otlp_proto")),
    "otlp-json": Workload(corpus("mtrag", 10_000), traced_by=("openllmetry", "otlp_json")),
    "xquad-zh": Workload(corpus("xquad-zh", 100_000)),
    "k=1": Workload(corpus("mtrag", 100_000, "--k=1")),
    "k=100": Workload(partial(cut, 2_000, 1_500, retrieved=100)),
    "short-chunks": Workload(partial(cut, 200_000, 100)),
    "long-chunks": Workload(partial(cut, 600, 20_000)),
    "hamming": Workload(corpus("mtrag", 60_000), distance="hamming"),
    "jaro": Workload(corpus("mtrag", 30_000), distance="jaro"),
    "jaro_winkler": Workload(corpus("mtrag", 30_000), distance="jaro_winkler"),
    "100-pipelines": Workload(partial(in_pipelines, 200_000, 100)),
}


def named(name):
    """One of ours, or else the user's own JSON Lines file."""
    return WORKLOADS.get(name) or Workload(lambda: Path(name).read_bytes().splitlines())
