"""Which metrics the newest events allow, and which fields would enable the others."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta

from ragmeter.app.terminal.findings import Finding, State
from ragmeter.decode.partition import StreamReader
from ragmeter.decode.traces import otlp
from ragmeter.metrics import registry
from ragmeter.metrics.reranked import RERANKED
from ragmeter.metrics.suite import MONITORING, Suite
from ragmeter.model.event import Event, Refusal
from ragmeter.model.metric import Metric
from ragmeter.model.result import Result
from ragmeter.reranker.encoder import CrossEncoder
from ragmeter.settings import Settings
from ragmeter.sources.kafka.diagnosis import Cluster
from ragmeter.sources.kafka.recent import Recent
from ragmeter_exporters.prometheus.repeats import LEAST_VARIETY

SECONDS = 10


def _lacking(event: Event, metric: Metric) -> Iterator[str]:
    """The absent fields, the retrieved ones first, with the cause where a trace gives one."""
    for field in sorted(metric.needs, key=lambda name: not name.startswith("retrieved")):
        if getattr(event, field) is None:
            cause = event.why_absent(field)
            yield field if cause.startswith("no_") else f"{field} ({cause})"


class Survey:
    def __init__(self, settings: Settings) -> None:
        self.events = 0
        self.judgeable: tuple[Event, Metric] | None = None
        """The newest event that the judge could be sent, and its metric."""
        self.encoder: CrossEncoder | None = None
        """The reranker's model, which is asked whether it can read each event."""
        self._settings = settings
        self._suite = Suite(settings, uses=MONITORING, sampled=False)
        self._missing = {m: registry.missing(settings, m) for m in self._suite.asked}
        """For each metric that is asked for, what the user must still do."""
        self._scorable = 0
        self._newest = 0.0
        self._obstacles = defaultdict[Metric, Counter[str]](Counter)
        self._refusals = Counter[str]()
        self._examples: dict[str, str] = {}
        self._unlabelled = defaultdict[str, Counter[int]](Counter)
        """For each pipeline, how often each question was asked without references."""

    async def read(self, cluster: Cluster | None) -> list[Finding]:
        if not cluster:
            return [Finding("skip", "events", "needs the topic")]
        try:
            recent = Recent(cluster, "topic", SECONDS, slices=1)
            reader = StreamReader(self._settings.events)
            async for delivery in recent.deliveries():
                events, refusals = reader.read(delivery)
                for event, result in self._suite.cheap.score(events):
                    if not event.feedback_only:
                        self._add(event, result)
                for refusal in refusals:
                    self._refuse(refusal)
        except OSError as error:  # of Kafka or the Schema Registry
            return [Finding("FAIL", "events", str(error))]
        return [self._verdict(recent.covered), *self._refused(), *self._repetitive()]

    def by_metric(self) -> Iterator[Finding]:
        for metric in registry.metrics().values() if self.events else ():
            obstacles = self._obstacles[metric]
            allowed = self.events - obstacles.total()
            parts = [f"{allowed:,} of {self.events:,}"]
            parts += [f"{count:,} {obstacle}" for obstacle, count in obstacles.most_common()]
            if metric not in self._missing:
                parts = ["add it to scoring.metrics"]
            elif step := self._missing[metric]:
                parts.append(step)
            state: State = "ok" if allowed and self._enabled(metric) else "off"
            yield Finding(state, metric.name, "; ".join(parts))

    def _enabled(self, metric: Metric) -> bool:
        return metric in self._missing and not self._missing[metric]

    def _add(self, event: Event, result: Result) -> None:
        self.events += 1
        self._newest = max(self._newest, event.timestamp or 0)
        if event.user_input and not event.has_references:
            self._unlabelled[event.pipeline][hash(event.user_input)] += 1
        allowed = []
        for metric in registry.metrics().values():
            if lacking := list(_lacking(event, metric)):
                self._obstacles[metric][f"without {' and '.join(lacking)}"] += 1
            elif reason := self._skip(event, result, metric):
                self._obstacles[metric][f"skipped as {reason}"] += 1
            elif metric in self._missing:
                allowed.append(metric)
        self._scorable += any(map(self._enabled, allowed))
        judged = [metric for metric in allowed if metric.sampled_by == "judge"]
        held = self.judgeable[0].timestamp if self.judgeable else None
        if judged and event.retrieved_contexts and (event.timestamp or 0) >= (held or 0):
            self.judgeable = event, judged[0]

    def _skip(self, event: Event, result: Result, metric: Metric) -> str | None:
        if metric is RERANKED and self.encoder:
            return self.encoder.obstacle(event.user_input or "", event.retrieved_contexts or ())
        return result.skipped.get(metric.name)

    def _refuse(self, refusal: Refusal) -> None:
        self._refusals[refusal.reason] += 1
        self._examples[refusal.reason] = f"{refusal.source}: {refusal.message}"

    def _verdict(self, records: int) -> Finding:
        if not self.events and self._refusals:
            return Finding("FAIL", "events", "no recent record is an event; see `ragmeter schema`")
        if not self.events and records:  # only spans give neither an event nor a refusal
            text = f"the newest {records:,} records hold spans, no retrieval; {otlp.KNOWN}"
            return Finding("FAIL", "events", text)
        if not self.events:
            return Finding("warn", "events", "the topic holds none yet; have your service send one")
        text = f"{self._scorable:,} of the newest {self.events:,} can be scored"
        if not self._scorable:
            return Finding("FAIL", "events", f"{text}; add a field that a metric below lacks")
        age = time.time() - self._newest
        if self._newest and age > self._settings.kafka.max_event_age:
            late = f"the last is {timedelta(seconds=round(age))} old"
            advice = "alerts ignore events that arrive later than kafka.max_event_age"
            return Finding("warn", "events", f"{text}, but {late}; {advice}")
        return Finding("ok", "events", text)

    def _refused(self) -> Iterator[Finding]:
        for reason, count in self._refusals.most_common():
            example = self._examples[reason]
            yield Finding("warn", "refused", f"{count:,} as {reason}, such as {example}")

    def _repetitive(self) -> Iterator[Finding]:
        for pipeline, asked in self._unlabelled.items():
            if len(asked) < LEAST_VARIETY and asked.total() >= 4 * LEAST_VARIETY:
                text = f"{pipeline} repeats a few questions ({len(asked)}), which count as probes"
                advice = f"its alerts need {LEAST_VARIETY} different ones, or references"
                yield Finding("warn", "repeats", f"{text}; {advice}")
