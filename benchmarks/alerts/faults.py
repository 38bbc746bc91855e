"""What fires, and how soon, for each change of make_incident.py and for a repeated question."""

import os
from functools import partial
from itertools import count

import numpy as np
from more_itertools import chunked, interleave_evenly
from msgspec.structs import replace

from benchmarks.alerts.incidents import FAULTS, HARMLESS, incident
from benchmarks.alerts.pools import exported, notation, score, scored_incident
from ragmeter.rules.options import HOUR, WEEK
from tests.rules.promtool import episodes, shipped
from tests.rules.simulation import SCRAPES

WORLD = int(os.getenv("WORLD", "2"))
CORPORA = ["xquad-en", "mtrag"]
RATE = 200
QUALITY = [
    "RagmeterPrecisionDrift",
    "RagmeterAnswersChanged",
    "RagmeterRetrievalShapeChanged",
    "RagmeterSegmentDrift",
    "RagmeterPrecisionBelowThreshold",
]
GROUPS = ["scores", "drift", "floor", "shape", "segment_means", "segments", "alerts"]
SLICES = {
    "ragmeter_distinct_sums_total": "ragmeter:sums:healthy",
    "ragmeter_shape_sums_total": "ragmeter:shape_sums:healthy",
    "ragmeter_segment_sums_total": "ragmeter:segment_sums:healthy",
}
LABELS = ("pipeline", "alertname", "measure", "value")


def pool(corpus, change=None):
    """An hour of the change, or with none given the healthy hour before it. Each has its seed."""
    seed = 100 * WORLD + [None, *HARMLESS, *FAULTS].index(change)
    return scored_incident(corpus, change or "none", WORLD, seed)


def firings(series, minutes, groups=GROUPS):
    """(first minute, pipeline, short name with its measure or value) for each spell of an alert."""
    spells = episodes(shipped(*groups, alerts=QUALITY), series, minutes, LABELS, **SCRAPES)
    return sorted(
        (first, pipeline, " ".join(filter(None, [alert.removeprefix("Ragmeter"), *details])))
        for (pipeline, alert, *details), found in spells.items()
        for first, _ in found
    )


def table(title, delays):
    """`delays` has each change's (minutes, alert), earliest first."""
    lines = [
        f"  {change}: " + (", ".join(f"{name} {delay:g}" for delay, name in found) or "silent")
        for change, found in delays.items()
    ]
    if firsts := [min(delays[f], default=[np.inf])[0] for f in FAULTS if f in delays]:
        caught = sum(first <= HOUR for first in firsts)
        title += f": {caught} of {len(firsts)} within an hour, median {np.median(firsts):g} minutes"
    return "\n".join([title, *lines])


def run(title, courses, onset, past=lambda pipeline: {}):
    """Each course is a pipeline, given as its minutes of scored events."""
    delays = {}
    # promtool allows a query 10,000 samples, which is enough for four pipelines.
    for batch in map(dict, chunked(courses, 4)):
        series = {}
        for name, course in batch.items():
            series |= notation(exported(course, name), len(course)) | past(name)
        found = firings(series, max(map(len, batch.values())) + 1)
        # The first changed events come half a minute after the scrape of the last healthy minute.
        for name in batch:
            delays[name] = [(at - onset - 0.5, alert) for at, own, alert in found if own == name]
    return table(title, delays)


def after_an_hour(corpus):
    healthy = pool(corpus)
    courses = (
        (change, list(chunked(healthy + pool(corpus, change), RATE)))
        for change in FAULTS + HARMLESS
    )
    return run(f"{corpus}, world {WORLD}, after one healthy hour", courses, HOUR)


def after_a_week(corpus):
    """The baseline starts with a week's worth of two healthy hours. Prometheus runs the rest."""
    healthy, slices = pool(corpus), {}
    for series, totals in exported([healthy + pool(corpus, "none")], "PIPELINE").items():
        counter, labels = series.split("{")
        if recorded := SLICES.get(counter):
            slices[f"{recorded}{{{labels}"] = str(float(totals[0]) * WEEK / (2 * HOUR))
            if 'term="n"' in labels:
                seconds = labels.replace('term="n"', 'term="seconds"')
                slices[f"{recorded}{{{seconds}"] = str(WEEK * 60)

    def past(pipeline):
        return {
            name.replace("PIPELINE", pipeline): f"{total} stale" for name, total in slices.items()
        }

    changes = FAULTS + HARMLESS[1:]  # `none` is in the baseline
    courses = ((change, list(chunked(healthy + pool(corpus, change), RATE))) for change in changes)
    return run(f"{corpus}, world {WORLD}, after a week", courses, HOUR, past)


def repeats(corpus):
    """The repeated question has no session, so only its text gives it away."""
    healthy = pool(corpus) + pool(corpus, "none")
    records = incident(corpus, "bot", WORLD, 100 * WORLD + 3, 12_000)
    bot = next(record for record in records if record["session_id"] == "bot")
    [(event, *results)], ids = score([bot | {"session_id": None}]), count()

    def probes(number):
        return [(replace(event, event_id=next(ids)), *results) for _ in range(number)]

    def burst(rate):
        minutes = list(chunked(healthy, rate))[: 2 * HOUR]
        minutes[HOUR] = list(interleave_evenly([minutes[HOUR], probes(200)]))
        return minutes

    def night(organic):
        day, rest = list(chunked(healthy[:12_000], RATE)), healthy[12_000:]
        return day + [probes(1) + rest[m : m + (m % 5 < organic)] for m in range(7 * HOUR)]

    courses = [(f"burst of 200 at {rate} a minute", burst(rate)) for rate in (10, 60, 180)]
    courses += [("probe alone at night", night(0)), ("probe, and a user in 5 minutes", night(1))]
    return run(f"{corpus}, world {WORLD}, one off-topic question", courses, HOUR)


def born_broken(corpus):
    """Every question gets the chunks of another."""
    records = incident(corpus, "none", WORLD, 100 * WORLD, 12_000)[:1200]
    moved = ["retrieved_contexts", "retrieved_context_ids", "response"]
    wrong = [
        record | {field: other[field] for field in moved}
        for record, other in zip(records, records[::-1], strict=True)
    ]
    return run(
        f"{corpus}, wrong collection", [("from the start", list(chunked(score(wrong), 60)))], 0
    )


CASES = [partial(after_an_hour, corpus) for corpus in CORPORA]
WEEK_CASES = [partial(after_a_week, corpus) for corpus in CORPORA]
REPEAT_CASES = [partial(case, corpus) for case in (repeats, born_broken) for corpus in CORPORA]
