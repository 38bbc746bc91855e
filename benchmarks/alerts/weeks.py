"""Weeks of traffic, as whole conversations drawn from pools that the product scored and weighed."""

from dataclasses import dataclass
from functools import cache
from itertools import groupby

import numpy as np

from benchmarks.alerts.faults import pool
from ragmeter.model.shape import chunk_keys, shape_of
from ragmeter_exporters.prometheus.metric_sums import MEASURES
from ragmeter_exporters.prometheus.repeats import PipelineRepeats
from ragmeter_exporters.prometheus.shapes import Leader
from ragmeter_exporters.prometheus.sums import ScoreSums
from tests.rules.promtool import selector
from tests.rules.series import LEXICAL, OVERLAP, RERANKER
from tests.rules.simulation import Process

SCORES = [(metric, measure) for metric in (RERANKER, LEXICAL, OVERLAP) for measure in MEASURES]
SHAPES = ["duplicate_share", "dominant_chunk_share", "chunk_count", "chunk_length"]
COLUMNS = ["weight", "tenant", "index_version", *SCORES, *SHAPES]
ONE_REPLICA = (Process(),)


@cache
def table(corpus, change):
    """A row of COLUMNS for each event, and the length of each conversation."""
    repeats, leader, rows = PipelineRepeats(), Leader(), []
    scored = pool(corpus, change) + (pool(corpus, "none") if change is None else [])
    for event, result, reranked in scored:
        weight, scores = repeats.weigh(event).overall, result.scores | reranked.scores
        shape = shape_of(event) | {SHAPES[1]: leader.is_among(chunk_keys(event), weight)}
        rows.append(
            [weight, int(event.labels["tenant"][-1]), int(event.labels["index_version"][-1])]
            + [MEASURES[how](scores[name]) if name in scores else np.nan for name, how in SCORES]
            + [shape[name] for name in SHAPES]
        )
    lengths = [len(list(turns)) for _, turns in groupby(each[0].session_id for each in scored)]
    return np.array(rows, np.float32), np.array(lengths)


@dataclass
class Events:
    minute: np.ndarray
    rows: np.ndarray

    def __add__(self, other):
        return Events(np.r_[self.minute, other.minute], np.r_[self.rows, other.rows])

    def __getitem__(self, column):
        return self.rows[:, COLUMNS.index(column)]

    def where(self, chosen):
        return Events(self.minute[chosen], self.rows[chosen])

    def sums(self, column, size, slot=None):
        """The product's sums of a column, by minute or by another slot."""
        y = self[column].astype(float)
        times, y = self["weight"] * ~np.isnan(y), np.nan_to_num(y)
        sums = ScoreSums()
        sums.add(y, times)
        slot = self.minute if slot is None else slot
        return {term: np.bincount(slot, each, size)[:size] for term, each in vars_of(sums).items()}


def vars_of(sums):
    return {term: getattr(sums, term) for term in sums.__slots__}


def conversations(rng, corpus, change, rates, tenants):
    """`rates` are events for each minute, and `tenants` their chances. A turn takes a minute."""
    rows, lengths = table(corpus, change)
    begun = np.repeat(np.arange(len(rates)), rng.poisson(rates / lengths.mean()))
    picks = rng.integers(len(lengths), size=len(begun))
    turns = lengths[picks]
    turn = np.arange(turns.sum()) - np.repeat(turns.cumsum() - turns, turns)
    drawn = rows[np.repeat((lengths.cumsum() - lengths)[picks], turns) + turn]
    drawn[:, 1] = np.repeat(rng.choice(len(tenants), len(picks), p=tenants / tenants.sum()), turns)
    return Events(np.repeat(begun, turns) + turn, drawn)


def running(processes, minutes):
    clock = np.arange(minutes)
    return np.array([(each.start <= clock) & (clock < each.stop) for each in processes])


def counters(rng, events, minutes, pipeline, processes=ONE_REPLICA):
    """What the replicas export, for promtool at an interval of 30s."""
    events, up, rows = events.where(events.minute < minutes), running(processes, minutes), {}
    # Each event goes to one of the replicas that are running.
    turn = 1 + (rng.random(len(events.minute)) * up.sum(axis=0)[events.minute]).astype(int)
    for process, own, place in zip(processes, up, up.cumsum(axis=0), strict=True):
        mine = events.where(own[events.minute] & (place[events.minute] == turn))
        first, last = np.flatnonzero(own)[[0, -1]]
        for family, labels, terms in _families(mine, minutes):
            labels |= {"job": "ragmeter", "instance": process.instance, "pipeline": pipeline}
            for term, values in terms.items():
                name = selector(f"ragmeter_{family}_sums_total", term=term, method="m", **labels)
                row = rows.setdefault(name, ["_"] * (minutes + 1))
                totals = values[first : last + 1].cumsum().round(4).tolist()
                row[first : last + 2] = [*map(repr, totals), "stale"]
    return {name: "_ _ _ " + " _ ".join(row) for name, row in rows.items()}


def _families(events, minutes):
    for metric, measure in SCORES:
        terms = events.sums((metric, measure), minutes)
        if metric == RERANKER:  # every event is in the sample, so each w is 1
            terms = dict.fromkeys(["eligible", "n", "w", "ww"], terms["n"]) | {
                "wy": terms["y"],
                "wyy": terms["yy"],
            }
        yield "distinct", {"metric": metric, "measure": measure}, terms
    for measure in SHAPES:
        yield "shape", {"measure": measure}, events.sums(measure, minutes)
    for label, prefix in ("tenant", "tenant-"), ("index_version", "v"):
        for value in np.unique(events[label]):
            own = events.where(events[label] == value)
            for metric in RERANKER, LEXICAL:
                labels = {"label": label, "value": f"{prefix}{value:.0f}", "metric": metric}
                yield "segment", labels, own.sums((metric, "score"), minutes)
