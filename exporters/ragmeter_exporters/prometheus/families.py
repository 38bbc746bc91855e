"""The series that are gathered from plain counters at each scrape."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.samples import Exemplar

from ragmeter.model.result import ROUNDING

FAMILIES = {
    "score": ("histogram", "Scores; for judged metrics, the unweighted sample."),
    "score_threshold": ("gauge", "The pass mark of an event and the floor of the mean."),
    "score_sums": ("counter", "Count, sum and sum of squares of a cheap metric."),
    "judged_sums": ("counter", "The weighted sums behind a judged metric's estimate."),
    "distinct_sums": ("counter", "The sums of both kinds, with repeats counting for less."),
    "segment_sums": ("counter", "Such sums by the value of an event label."),
    "shape_sums": ("counter", "Such sums of the shape of retrievals, and of answers that decline."),
    "marks": ("counter", "Events that passed or failed the pass mark."),
    "rank_chunks": ("counter", "Chunks scored at each rank."),
    "rank_relevant": ("counter", "Relevant chunks at each rank."),
    # Not a summary, whose count must be whole: judged scores are weighted.
    "label_scores": ("counter", "Scores by the value of an event label."),
    "label_score_sum": ("counter", "The sum of those scores."),
    "events": ("counter", "Events by outcome."),
    "refusals": ("counter", "Records that are not events, by cause."),
    "skips": ("counter", "Metrics that an event did not get, by cause."),
    "empty_retrievals": ("counter", "Events that retrieved nothing."),
    "late_events": ("counter", "Events too old for the judge and the alerts."),
    "event_age_seconds": ("histogram", "Time from an event's timestamp to its score."),
    "consumer_lag_records": ("gauge", "Records not yet scored and handed on."),
    "received_spans": ("counter", "Spans read from the topic, by what they hold."),
    "records": ("counter", "Records read and handed on."),
    "expired_records": ("counter", "Records that retention removed before they were read."),
    "broker_up": ("gauge", "1 while the broker answers."),
    "schema_registry_up": ("gauge", "0 while consumption waits for the Schema Registry."),
    "output_blocked": ("gauge", "1 while an output topic refuses records."),
    "label_overflow": ("counter", "Events counted under _other."),
    "spans": ("counter", "Spans by outcome."),
    "golden_questions": ("gauge", "Questions in the golden set."),
    "golden_set_ok": ("gauge", "0 while the golden set's file is broken."),
    "golden_matches": ("counter", "Events whose question is in the golden set."),
    "build_info": ("gauge", "The running version."),
    "judge_calls": ("counter", "Requests to the judge, retries included."),
    "judge_failures": ("counter", "Requests that gave no verdict, by cause."),
    "judge_call_duration_seconds": ("histogram", "Time per request to the judge."),
    "judge_tokens": ("counter", "Tokens that the judge read and wrote."),
    "judge_spend_usd": ("counter", "Dollars spent on the judge."),
    "judge_cache_hits": ("counter", "Requests saved by the verdict cache."),
    "judge_budget_events_per_minute": ("gauge", "This replica's share of the event limit."),
    "judge_budget_usd_per_day": ("gauge", "This replica's share of the dollar limit."),
    "judge_unused_allowance": ("counter", "Allowance that lapsed unspent."),
    "judge_unpublished": ("counter", "Judged results that the results topic had no room for."),
    "judge_paused": ("gauge", "1 while the judge's provider is down."),
}
# Every sampled scorer has these, under its own name, as in judge_events.
OF_EACH_SAMPLED = {
    "events": ("counter", "Sampled events by outcome."),
    "sample_ratio": ("gauge", "The current chance of being sampled."),
}


class Families(dict[str, Metric]):
    def __missing__(self, name: str) -> Metric:
        kind, text = FAMILIES.get(name) or OF_EACH_SAMPLED[name.partition("_")[2]]
        return self.setdefault(name, Metric(f"ragmeter_{name}", text, kind))


class Histogram:
    """Lighter than prometheus-client's, and takes an exemplar after the observation."""

    def __init__(self, edges: Sequence[float]) -> None:
        self.edges = edges
        self.counts = [0] * (len(edges) + 1)
        self.sum = 0.0
        self.exemplars: dict[int, Exemplar] = {}

    def observe(self, value: float) -> None:
        self.counts[bisect_left(self.edges, value - ROUNDING)] += 1
        self.sum += value

    def exemplify(self, value: float, labels: dict[str, str], timestamp: float) -> None:
        bucket = bisect_left(self.edges, value - ROUNDING)
        self.exemplars[bucket] = Exemplar(labels, value, timestamp)


class Scrape:
    """One moment's values. It is a collector, so that any thread can encode it later."""

    def __init__(self, others: Sequence[Metric] = ()) -> None:
        self._others = others
        self._families = Families()

    def collect(self) -> Iterator[Metric]:
        yield from self._families.values()
        yield from self._others

    def add(self, name: str, value: float, /, **labels: str) -> None:
        family = self._families[name]
        suffix = "_total" if family.type == "counter" else ""
        family.add_sample(family.name + suffix, labels, value)

    def add_each(self, name: str, values: Mapping[str, float], key: str, /, **labels: str) -> None:
        for label, value in values.items():
            self.add(name, value, **labels, **{key: label})

    def add_histogram(self, name: str, histogram: Histogram, /, **labels: str) -> None:
        family = self._families[name]
        edges = [*map(str, map(float, histogram.edges)), "+Inf"]
        for bucket, count in enumerate(accumulate(histogram.counts)):
            exemplar = histogram.exemplars.get(bucket)
            edge = {**labels, "le": edges[bucket]}
            family.add_sample(f"{family.name}_bucket", edge, count, exemplar=exemplar)
        family.add_sample(f"{family.name}_count", labels, sum(histogram.counts))
        family.add_sample(f"{family.name}_sum", labels, histogram.sum)
