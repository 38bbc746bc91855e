"""Simulated traffic with real mtrag scores, and the counters that monitors would export for it."""

import json
from dataclasses import asdict, dataclass
from functools import cache

import numpy as np

from ragmeter.metrics import overlap
from ragmeter.model.ranking import average_precision, relevant_share
from ragmeter_exporters.prometheus.sums import JudgedSums, ScoreSums
from tests.corpora import make_events
from tests.rules.promtool import selector

JUDGED = "context_utilization"
OVERLAP = "overlap_context_utilization"
LABELLED = "id_based_average_precision"
MEASURES = {"score": average_precision, "relevant_share": relevant_share}
# Counters are scraped every minute, half a minute out of step with the rules.
SCRAPES = {"interval": "30s"}
POOL = 10_000


@dataclass
class Pool:
    """Events to draw from, by measure: y is from the labels, which the judge repeats."""

    y: dict
    f: dict

    @classmethod
    def of(cls, labels, overlaps):
        return cls(
            *(
                {name: np.array([*map(measure, verdicts)]) for name, measure in MEASURES.items()}
                for verdicts in (labels, overlaps)
            )
        )

    @property
    def mean(self):
        return self.y["score"].mean()


@cache
def mtrag_verdicts(noise, count=POOL):
    events = [*map(json.loads, make_events("mtrag", count, f"--noise={noise}", "--repeats"))]
    labels = [
        [int(key in event["reference_context_ids"]) for key in event["retrieved_context_ids"]]
        for event in events
    ]
    overlaps = [
        overlap.verdicts(event["response"], event["retrieved_contexts"], event["user_input"])
        or [0] * len(event["retrieved_contexts"])
        for event in events
    ]
    return labels, overlaps


@cache
def mtrag(noise, count=POOL):
    return Pool.of(*mtrag_verdicts(noise, count))


@dataclass
class Process:
    """One run of a replica. A later run under the same instance resets its counters."""

    instance: str = "a"
    start: int = 0
    stop: int = 10**9
    method: str = "first"


@dataclass
class Traffic:
    """One pipeline. Rates are per minute, and each is a number or has a value for every minute."""

    # Pools of one size, each with its share of the events; the first has what the others leave.
    healthy: Pool
    minutes: int
    others: tuple = ()
    events: object = 600
    verdicts: object = 10
    processes: tuple = (Process(),)
    metrics: tuple = (JUDGED,)
    measures: tuple = tuple(MEASURES)

    def increments(self, rng):
        """For each process: its minutes, and their sums by (metric, measure) and term."""
        clock = np.arange(self.minutes)
        running = [(process.start <= clock) & (clock < process.stop) for process in self.processes]
        events = np.broadcast_to(self.events, self.minutes)
        chance = np.minimum(1, self.verdicts / np.maximum(events, 1e-9))
        each = events / np.maximum(1, np.sum(running, axis=0))
        for process, up in zip(self.processes, running, strict=True):
            if up.any():
                yield process, clock[up], self._draw(rng, clock[up], each[up], chance[up])

    def _draw(self, rng, clock, rate, chance):
        minute = np.repeat(np.arange(len(clock)), rng.poisson(rate))
        size = len(self.healthy.y["score"])
        pick, luck = rng.integers(size, size=len(minute)), rng.random(len(minute))
        for number, (_, share) in enumerate(self.others, 1):
            share = np.broadcast_to(share, self.minutes)[clock][minute]
            pick[(luck >= 0) & (luck < share)] += number * size
            luck -= share
        sampled = np.flatnonzero(rng.random(len(minute)) < chance[minute])
        pools = [self.healthy, *(pool for pool, _ in self.others)]

        def by_minute(sums, minutes):
            # Given arrays, the product's sums hold each event's own terms.
            return {
                term: np.bincount(minutes, np.broadcast_to(values, len(minutes)), len(clock))
                for term, values in asdict(sums).items()
                if np.ndim(values) or values
            }

        totals = {}
        for measure in self.measures:
            y = np.concatenate([pool.y[measure] for pool in pools])[pick]
            f = np.concatenate([pool.f[measure] for pool in pools])[pick]
            for metric in self.metrics:
                if metric == JUDGED:
                    everyone, sample = JudgedSums(), JudgedSums()
                    everyone.add_eligible(f)
                    sample.add_judged(y[sampled], f[sampled], 1 / chance[minute[sampled]])
                    terms = by_minute(everyone, minute) | by_minute(sample, minute[sampled])
                else:
                    sums = ScoreSums()
                    sums.add(f if metric == OVERLAP else y)
                    terms = by_minute(sums, minute)
                totals[metric, measure] = terms
        return totals

    def series(self, pipeline, rng):
        """The counters in promtool's notation. Minute k of the traffic is scraped at k + 0.5."""
        samples = {}
        for process, clock, totals in self.increments(rng):
            for (metric, measure), terms in totals.items():
                for term, values in terms.items():
                    name = selector(
                        "ragmeter_distinct_sums_total",
                        job="ragmeter",
                        instance=process.instance,
                        pipeline=pipeline,
                        metric=metric,
                        measure=measure,
                        method=process.method,
                        term=term,
                    )
                    row = samples.setdefault(name, ["_"] * (self.minutes + 1))
                    counter = map(repr, values.cumsum().round(4).tolist())
                    row[clock[0] : clock[-1] + 2] = [*counter, "stale"]
        return {name: "_ " + " _ ".join(row) for name, row in samples.items()}


def all_series(pipelines, seed=1):
    """The counters of several Traffic objects, given by their pipelines' names."""
    rng = np.random.default_rng(seed)
    return {
        name: values
        for pipeline, traffic in pipelines.items()
        for name, values in traffic.series(pipeline, rng).items()
    }
