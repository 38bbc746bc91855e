"""Alerts while retrieval never gets worse: for days in Prometheus, and for months in numpy."""

from functools import partial
from itertools import pairwise

import numpy as np

from benchmarks.alerts import model
from benchmarks.alerts.faults import CORPORA, RATE, firings
from benchmarks.alerts.scenes import crossings
from benchmarks.alerts.weeks import SCORES, conversations, counters, running
from ragmeter.rules.options import DAY, HOUR
from tests.rules.promtool import query, shipped
from tests.rules.series import LEXICAL, RERANKER
from tests.rules.simulation import SCRAPES, Process

SWING = 0.02
# What `wrong_embedding` takes from the labels' AP: `make_incident.py --references`, world 2.
WHOLE_FALL = {"mtrag": 0.4, "xquad-en": 0.7}
MONTH = 30 * DAY


def healthy(rng, corpus, minutes, tenants):
    """True precision swings daily, nights are almost idle, and a bot comes in one hour of 24."""
    clock = np.arange(minutes)
    rates = np.interp(clock % DAY / HOUR, [6, 9, 19, 23], [0.2, RATE, RATE, 0.2])
    poor = SWING * (1 - np.sin(2 * np.pi * (clock / DAY + rng.random()))) / WHOLE_FALL[corpus]
    bot = np.repeat(rng.random(minutes // HOUR + 1) < 1 / 24, HOUR)[:minutes]
    sizes = 1 / (np.arange(tenants) + 5)
    shares = {None: (1 - poor) * ~bot, "bot": (1 - poor) * bot * 4 / 3, "wrong_embedding": poor}
    first, *rest = (conversations(rng, corpus, c, rates * s, sizes) for c, s in shares.items())
    return sum(rest, first)


def replicas(rng, minutes):
    """One that restarts twice a day, and two more in the daytime."""
    moments = rng.choice(np.arange(10, minutes, 10), 2 * minutes // DAY, replace=False)
    restarts = pairwise([0, *np.sort(moments), minutes])
    processes = [Process("a", start, stop - rng.integers(3)) for start, stop in restarts]
    for day in range(0, minutes - 11 * HOUR, DAY):
        processes.append(Process("b", day + 8 * HOUR, day + 20 * HOUR))
        processes.append(Process("c", day + 11 * HOUR, day + 15 * HOUR))
    return processes


def in_prometheus(corpus, days, tenants, groups):
    rng, minutes = np.random.default_rng(tenants), int(days * DAY)
    events = healthy(rng, corpus, minutes, tenants)
    series = counters(rng, events, minutes, "p", replicas(rng, minutes))
    found = firings(series, minutes, [*groups, "alerts"])
    return (
        f"{corpus}, {days} days, {tenants} tenants, {' '.join(groups)}: {len(found)} alerts {found}"
    )


def counted(rng, events, minutes):
    """Without what the rules leave out: a replica's first 3 minutes, and times with none."""
    processes = replicas(rng, minutes)
    settled = [Process(each.instance, each.start + 3, each.stop) for each in processes]
    share = running(settled, minutes).sum(0) / np.maximum(running(processes, minutes).sum(0), 1)
    events = events.where(events.minute < minutes)
    return events.where(rng.random(len(events.minute)) < share[events.minute])


def pages_in_numpy(corpus, runs=6):
    # The lexical score's margin was chosen on the seeds below 10.
    pages = early = answers = 0
    for rng in map(np.random.default_rng, range(10, 10 + runs)):
        events = counted(rng, healthy(rng, corpus, MONTH, 1), MONTH)
        page, answer = model.drift({column: events.sums(column, MONTH) for column in SCORES})
        pages, answers = pages + crossings(page), answers + crossings(answer)
        early += crossings(page[: 2 * DAY])
    found = f"{pages} pages ({early} in the first two days), {answers} warnings about answers"
    return f"{corpus}, {runs} runs of 30 days: {found}"


def warnings_in_numpy(corpus, runs=2, tenants=200):
    warnings = 0
    for rng in map(np.random.default_rng, range(100, 100 + runs)):
        events = counted(rng, healthy(rng, corpus, MONTH, tenants), MONTH)
        slot = events["tenant"].astype(int) * MONTH + events.minute
        sums = {
            metric: {
                term: values.reshape(tenants, MONTH)
                for term, values in events.sums((metric, "score"), tenants * MONTH, slot).items()
            }
            for metric in (RERANKER, LEXICAL)
        }
        warnings += sum(map(crossings, model.segments(sums)))
    return f"{corpus}, {runs} runs of 30 days with {tenants} tenants: {warnings} segment warnings"


def agreement():
    """How far the model's limits are from Prometheus's, on the same events."""
    rng, minutes = np.random.default_rng(0), 2 * DAY
    events = healthy(rng, "mtrag", minutes, 1)
    checked = range(DAY + 9 * HOUR, DAY + 20 * HOUR, 10)
    of = f'{{metric="{RERANKER}", measure="score"}}'
    ratio = f"clamp_min(max(ragmeter:drift:drop{of} / ragmeter:drift:detectable_drop{of}), 0)"
    series = counters(rng, events, minutes, "p")
    series = {name: values for name, values in series.items() if RERANKER in name}
    answers = query(
        shipped("scores", "drift"), series, [(ratio, m + 2) for m in checked], **SCRAPES
    )
    drops, limits = model.limits(RERANKER, events.sums((RERANKER, "score"), minutes))
    ratios = np.nanmax(drops[:, checked] / limits[:, checked], axis=0).clip(0)
    gaps = np.abs([found[0][1] for found in answers] - ratios)
    return f"model less Prometheus, in limits: mean {gaps.mean():.3f}, most {gaps.max():.3f}"


CASES = [
    partial(in_prometheus, "mtrag", 4, 1, ["scores", "drift", "floor", "shape"]),
    partial(in_prometheus, "mtrag", 1, 40, ["scores", "drift", "segment_means", "segments"]),
]
MODEL_CASES = [
    *(partial(case, corpus) for case in (pages_in_numpy, warnings_in_numpy) for corpus in CORPORA),
    agreement,
]
