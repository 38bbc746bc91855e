"""Which metrics the newest events allow, and which fields would enable the others."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta

from ragmeter import metrics
from ragmeter.events.event import Event, Refusal
from ragmeter.events.traces import otlp
from ragmeter.judge import prompt
from ragmeter.metrics import MetricName
from ragmeter.scoring.result import Result
from ragmeter.scoring.scorer import Scorer
from ragmeter.settings import Settings
from ragmeter.stream.diagnosis import Cluster, UnusableError
from ragmeter.stream.recent import Recent
from ragmeter_exporters.terminal.findings import Finding, State

SECONDS = 10
IDS, TEXTS = "retrieved_context_ids", "retrieved_contexts"
NEEDS: dict[MetricName, tuple[str, str]] = {
    metrics.ID_PRECISION: (IDS, "reference_context_ids"),
    metrics.ID_AP: (IDS, "reference_context_ids"),
    metrics.STRING_AP: (TEXTS, "reference_contexts"),
    metrics.OVERLAP: (TEXTS, "response"),
    **{metric: (TEXTS, prompt.TARGETS[metric][0]) for metric in metrics.JUDGED},
}


def _gap(event: Event, field: str) -> str:
    """The absent field, with the cause where a trace gives one."""
    cause = {TEXTS: event.text_gap, "response": event.response_gap}.get(field, "no_")
    return field if cause.startswith("no_") else f"{field} ({cause})"


class Survey:
    def __init__(self, settings: Settings, scorer: Scorer) -> None:
        self.events = 0
        self.judgeable: tuple[Event, MetricName] | None = None
        """The newest event that the judge could be sent, and its metric."""
        self._settings = settings
        self._scorer = scorer
        self._asked = settings.scoring.metrics or metrics.ALL
        self._scorable = 0
        self._newest = 0.0
        self._obstacles = defaultdict[MetricName, Counter[str]](Counter)
        self._refusals = Counter[str]()
        self._examples: dict[str, str] = {}

    async def read(self, cluster: Cluster | None) -> list[Finding]:
        if not cluster:
            return [Finding("skip", "events", "needs the topic")]
        try:
            recent = Recent(cluster, "topic", SECONDS, slices=1)
            async for events, refusals in recent.events(self._settings):
                for event, result in self._scorer.score(events):
                    self._add(event, result)
                for refusal in refusals:
                    self._refuse(refusal)
        except UnusableError as error:
            return [Finding("FAIL", "events", str(error))]
        return [self._verdict(recent.covered), *self._refused()]

    def by_metric(self) -> Iterator[Finding]:
        for metric in metrics.ALL if self.events else ():
            obstacles = self._obstacles[metric]
            allowed = self.events - obstacles.total()
            parts = [f"{allowed:,} of {self.events:,}"]
            parts += [f"{count:,} {obstacle}" for obstacle, count in obstacles.most_common()]
            if metric not in self._asked:
                parts = ["add it to scoring.metrics"]
            elif not self._enabled(metric):
                parts.append("set judge.model")
            state: State = "ok" if allowed and self._enabled(metric) else "off"
            yield Finding(state, metric, "; ".join(parts))

    def _enabled(self, metric: MetricName) -> bool:
        needs_a_judge = metric in metrics.JUDGED and not self._settings.judge.model
        return metric in self._asked and not needs_a_judge

    def _add(self, event: Event, result: Result) -> None:
        self.events += 1
        self._newest = max(self._newest, event.timestamp or 0)
        allowed = []
        for metric, fields in NEEDS.items():
            if lacking := [_gap(event, f) for f in fields if getattr(event, f) is None]:
                self._obstacles[metric][f"without {' and '.join(lacking)}"] += 1
            elif reason := result.skipped.get(metric):
                self._obstacles[metric][f"skipped as {reason}"] += 1
            elif metric in self._asked:
                allowed.append(metric)
        self._scorable += any(map(self._enabled, allowed))
        judged = [metric for metric in allowed if metric in metrics.JUDGED]
        held = self.judgeable[0].timestamp if self.judgeable else None
        if judged and event.retrieved_contexts and (event.timestamp or 0) >= (held or 0):
            self.judgeable = event, judged[0]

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
