"""The events of make_incident.py and answered.jsonl, kept on disk once made."""

import json
import pickle
import re
import tempfile
import zlib
from functools import cache, wraps
from pathlib import Path

from benchmarks import incidents
from tests.corpora import shared

CACHE = Path(tempfile.gettempdir(), "ragmeter-alert-benchmark")
FAULTS = [
    *("wrong_embedding", "half_index", "topic_missing", "no_reranker", "boilerplate"),
    *("duplicates", "short_chunks", "tenant", "canary"),
]
HARMLESS = ["none", "generator", "bot", "better"]
NUMBER = re.compile(r" #\d+$")


def stored(make):
    """Keeps each result in CACHE. Delete that folder after changing how events are scored."""

    @wraps(make)
    def load(*arguments):
        file = CACHE / "-".join(map(str, [make.__name__, *arguments]))
        if not file.exists():
            CACHE.mkdir(exist_ok=True)
            file.write_bytes(pickle.dumps(make(*arguments)))
        return pickle.loads(file.read_bytes())

    return load


@stored
def incident(corpus, change, world, seed, count):
    events, _ = incidents.incident(corpus, change, world, seed, count)
    return events


@cache
def answered():
    with shared("data/mtrag/answered.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def with_fixed_number(question):
    """The same question, with one number in place of the many that make it unique."""
    plain = NUMBER.sub("", question)
    return plain if plain == question else f"{plain} #{zlib.crc32(plain.encode()) % 10**9}"
