"""The events of `make_incident`, made in this process and quickly enough for many runs."""

import argparse
import io
import json
from contextlib import redirect_stderr
from functools import cache, lru_cache
from types import SimpleNamespace

from benchmarks.events import make_incident
from benchmarks.events.data import DATA


@cache
def generator():
    """`make_incident`, remembering what it would work out again for every run and event."""
    module, rankings = make_incident, {}
    rank, words = module.rank, module.TOKEN.findall
    module.load = cache(module.load)
    module.TOKEN = SimpleNamespace(findall=lru_cache(50_000)(lambda text: frozenset(words(text))))
    module.SENTENCE = SimpleNamespace(split=cache(module.SENTENCE.split))
    module.rank = lambda passages, tasks: (
        rankings.get(id(tasks)) or rankings.setdefault(id(tasks), rank(passages, tasks))
    )
    return module


def incident(corpus, change, world, seed, count):
    """The events, and the labels of the segment that was broken."""
    given = {"corpus": corpus, "change": change, "world": world, "seed": seed, "count": count}
    arguments = argparse.Namespace(**given, k=5, pipeline="p", references=False, data=DATA)
    with redirect_stderr(io.StringIO()) as planted:
        events = list(generator().events(arguments))
    return events, {k: v for k, v in json.loads(planted.getvalue()).items() if k != "change"}
