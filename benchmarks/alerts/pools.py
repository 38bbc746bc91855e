"""Whole events through the product's decoder, scorers and Prometheus sink.

Two things are left out, to save CPU time. The reranker reads each question with one fixed number in
place of the many that make it unique, so that it can remember pairs. And it takes every event
without asking a sampler, as it does by default up to about 30 events a second.
"""

import pickle
from collections import defaultdict
from functools import cache, partial

from more_itertools import chunked
from msgspec.structs import replace

from benchmarks.alerts.incidents import CACHE, answered, incident, stored, with_fixed_number
from ragmeter.decode.events import to_event
from ragmeter.metrics import registry
from ragmeter.metrics.suite import MONITORING, Suite
from ragmeter.model.event import Position
from ragmeter.model.observation import Observation, Sample
from ragmeter.reranker.encoder import CrossEncoder
from ragmeter.reranker.folder import locate
from ragmeter_exporters.prometheus import events
from ragmeter_exporters.prometheus.events import EventSeries
from ragmeter_exporters.prometheus.families import Scrape
from tests.rules.promtool import selector
from tests.rules.series import RERANKER

SETTINGS = registry.settings_of({"prometheus": {"labels": ["tenant", "index_version"]}})
READ_BY_RULES = ("distinct_sums_total", "shape_sums_total", "segment_sums_total", "threshold")
PAIRS = CACHE / "verdicts"
# An hour passes here in seconds. At its true pace, every event's shape is measured.
events.SHAPES_PER_SECOND = 10**9


@cache
def encoder():
    folder = locate(SETTINGS.reranker.model)
    if not folder:
        raise SystemExit("Run `ragmeter fetch-model` first.")
    return CrossEncoder(folder)


def score(records):
    """(event, cheap result, reranker's result) for each record."""
    known = pickle.loads(PAIRS.read_bytes()) if PAIRS.exists() else {}
    cheap, pool = Suite(SETTINGS, uses=MONITORING, sampled=False).cheap, []
    decoded = (to_event(record, Position(row=row)) for row, record in enumerate(records))
    for batch in chunked(decoded, 100):
        for event, result in cheap.score(batch):
            pairs = [(with_fixed_number(event.user_input), c) for c in event.retrieved_contexts]
            verdicts = [known.get(pair) for pair in pairs]
            if None in verdicts:
                verdicts = encoder().verdicts(pairs[0][0], event.retrieved_contexts)
                if not isinstance(verdicts, str):  # which is the reason for a skip
                    known.update(zip(pairs, verdicts, strict=True))
            reranked = replace(result, scores={}, skipped={})
            registry.metrics()[RERANKER].record(reranked, event, verdicts, None)
            pool.append((event, result, reranked))
    PAIRS.write_bytes(pickle.dumps(known))
    return pool


@stored
def scored_incident(corpus, change, world, seed):
    return score(incident(corpus, change, world, seed, 12_000))


@stored
def scored_answers():
    fields = ["user_input", "response", "retrieved_contexts"]
    return score([{field: row[field] for field in fields} for row in answered()])


def exported(minutes, pipeline):
    """What Prometheus scrapes after each minute's scored events, by series."""
    metrics = registry.metrics()
    sink = EventSeries(SETTINGS, metrics, partial(registry.method_of, SETTINGS), ["reranker"])
    eligible, rows = (metrics[RERANKER],), defaultdict(dict)
    for minute, scored in enumerate(minutes):
        for event, result, reranked in scored:
            observation = Observation(event, result, pipeline, eligible=eligible, pending=1)
            sink.add([observation], [])
            observation.result, observation.pending = result.including(reranked), 0
            sink.add_sample(
                Sample(observation, "reranker", [*eligible], reranked, outcome="judged")
            )
            sink.add_finished(observation)
        scrape = Scrape()
        sink.report(scrape)
        for family in scrape.collect():
            for sample in family.samples:
                if sample.name.endswith(READ_BY_RULES):
                    name = selector(sample.name, job="ragmeter", **sample.labels)
                    rows[name][minute] = repr(round(sample.value, 5))
    return rows


def notation(rows, minutes):
    """For promtool, at an interval of 30s. Minute k of the traffic is scraped at k + 1.5."""
    return {
        name: "_ _ _ " + " _ ".join(row.get(minute, "_") for minute in range(minutes))
        for name, row in rows.items()
    }
