"""The judge's calls."""

from collections import Counter

from ragmeter.model.observation import Sample
from ragmeter.model.sink import Sink
from ragmeter_exporters.prometheus.families import Histogram, Scrape

DURATION_EDGES = (0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60)


class JudgeSeries(Sink):
    def __init__(self) -> None:
        self._durations = Histogram(DURATION_EDGES)
        self._failures = Counter[str]()
        self._tokens = {"input": 0, "output": 0}
        self._usd = 0.0
        self._cache_hits = 0

    def add_sample(self, sample: Sample) -> None:
        if sample.scorer != "judge":
            return
        ledger = sample.ledger
        self._usd += ledger.cost
        self._cache_hits += ledger.cache_hits
        for call in ledger.calls:
            self._durations.observe((call.end_ns - call.start_ns) / 1e9)
            if call.failure:
                self._failures[call.failure] += 1
            for kind, count in zip(self._tokens, call.tokens or (), strict=False):
                self._tokens[kind] += count

    def report(self, scrape: Scrape) -> None:
        scrape.add("judge_calls", sum(self._durations.counts))
        scrape.add_histogram("judge_call_duration_seconds", self._durations)
        scrape.add_each("judge_failures", self._failures, "cause")
        scrape.add_each("judge_tokens", self._tokens, "type")
        scrape.add("judge_spend_usd", self._usd)
        scrape.add("judge_cache_hits", self._cache_hits)
