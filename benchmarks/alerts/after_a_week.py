"""The changes of make_incident.py one after another, once the baseline holds a week."""

from functools import partial

import numpy as np

from benchmarks.alerts.faults import CORPORA, RATE, WORLD, firings, table
from benchmarks.alerts.incidents import FAULTS, HARMLESS
from benchmarks.alerts.weeks import conversations, counters, in_order
from ragmeter.rules.options import HOUR, WEEK

# So that the longest window holds nothing of the change before.
APART = 7 * HOUR + 10
# The healthy week was drawn from the pool of `none`.
CHANGES = FAULTS + HARMLESS[1:]


def measure(corpus):
    rng = np.random.default_rng(WORLD)
    onsets = {change: WEEK + APART * number for number, change in enumerate(CHANGES)}
    minutes = max(onsets.values()) + HOUR + 2
    rates = np.full(minutes, RATE)
    for onset in onsets.values():
        rates[onset : onset + HOUR] = 0
    events = conversations(rng, corpus, None, rates, np.ones(10))
    events = events.where(rates[np.minimum(events.minute, minutes - 1)] > 0)
    for change, onset in onsets.items():
        events += in_order(corpus, change, onset, RATE)
    found = firings(counters(rng, events, minutes, "p"), minutes)
    spans = {"healthy week": (0, WEEK)} | {name: (at, at + APART) for name, at in onsets.items()}
    delays = {
        name: [(at - start - 0.5, alert) for at, _, alert in found if start < at <= end]
        for name, (start, end) in spans.items()
    }
    return table(f"{corpus}, world {WORLD}, after a week", delays)


CASES = [partial(measure, corpus) for corpus in CORPORA]
