"""`ragmeter inspect`."""

import asyncio
import heapq
import time
from collections import Counter
from contextlib import suppress

import msgspec

from ragmeter.app.terminal.retrieval import describe
from ragmeter.app.terminal.text import console, plain
from ragmeter.decode.partition import StreamReader
from ragmeter.metrics import registry
from ragmeter.metrics.suite import Suite
from ragmeter.model.event import Position
from ragmeter.model.ranking import relevant_share
from ragmeter.model.result import Result, Score, Scored
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError
from ragmeter.sources.kafka.diagnosis import Cluster, UnusableError, reach
from ragmeter.sources.kafka.recent import Recent

EVENTS_SECONDS = 20
VERDICTS_SECONDS = 10
MAX_VERDICT_BYTES = 32 * 2**20
PIPELINES_NAMED = 10

Verdicts = dict[tuple[Position, str | int], bytes]


def inspect(
    settings: Settings, since: float, worst: int, pipeline: str | None, metric: str | None
) -> None:
    if metric and registry.metrics()[metric].sampled_by and not settings.kafka.results_topic:
        raise SettingsError(f"--metric: {metric} is read from kafka.results_topic, which is unset")
    ranking = Ranking(worst, pipeline, metric)
    asyncio.run(_read(settings, max(0, time.time() - since), ranking))
    output = console(stderr=False)
    for event, result in ranking.worst:
        output.print(describe(event, result, ranking.metric_of(result)), "")
    _say(ranking.summary())


class Ranking:
    """Holds only the worst events."""

    def __init__(self, size: int, pipeline: str | None, metric: str | None) -> None:
        self.pipeline = pipeline
        self.worst: list[Scored] = []
        self.counts = Counter[str]()
        self.other_pipelines: set[str] = set()
        self._size = size
        self._metric = metric

    def metric_of(self, result: Result) -> str | None:
        """The one asked for, or else the lowest, preferably of those that have a pass mark."""
        scores = result.scores
        return self._metric or min(
            scores, key=lambda m: (scores[m].passed is None, scores[m].value), default=None
        )

    def add(self, scored: list[Scored]) -> None:
        if self._metric:
            usable = [(event, result) for event, result in scored if self._metric in result.scores]
        else:  # finding nothing is bad whether or not a metric says so
            usable = [(e, result) for e, result in scored if result.scores or e.retrieved_nothing]
        self.counts.update(ranked=len(usable), unscored=len(scored) - len(usable))
        self.worst = heapq.nsmallest(self._size, self.worst + usable, self._order)

    def _order(self, scored: Scored) -> tuple[float, float, float]:
        event, result = scored
        metric = self.metric_of(result)
        score = result.scores[metric] if metric else Score(0, None, [])
        return score.value, relevant_share(score.verdicts), -(event.timestamp or 0)

    def summary(self) -> str:
        parts = [f"the worst {len(self.worst):,} of {self.counts['ranked']:,} events"]
        if not self.worst:
            parts = ["no scored event in that time"]
        if unscored := self.counts["unscored"]:
            parts.append(f"{unscored:,} had no {self._metric or 'score'}")
        if refused := self.counts["refused"]:
            parts.append(f"{refused:,} refused")
        if not self.worst and self.other_pipelines:
            parts.append(f"other pipelines: {', '.join(sorted(self.other_pipelines))}")
        return "; ".join(parts)


async def _read(settings: Settings, since: float, ranking: Ranking) -> None:
    scoring, reader = Suite(settings, sampled=False).cheap, StreamReader(settings.events)
    cluster = await reach(settings.kafka)
    verdicts: Verdicts = {}
    if settings.kafka.results_topic:
        try:
            verdicts = await _verdicts(cluster, since)
        except UnusableError as error:
            _say(f"without the judge's verdicts: {error}")
    elif settings.judge.model:
        _say("set kafka.results_topic to see the judge's verdicts here")
    recent = Recent(cluster, "topic", EVENTS_SECONDS, since)
    async for delivery in recent.deliveries():
        events, refusals = reader.read(delivery)
        ranking.counts["refused"] += len(refusals)
        chosen = []
        for event in events:
            if ranking.pipeline in (None, event.pipeline):
                chosen.append(event)
            elif len(ranking.other_pipelines) < PIPELINES_NAMED:
                ranking.other_pipelines.add(event.pipeline)
        ranking.add([(e, _with_verdicts(result, verdicts)) for e, result in scoring.score(chosen)])
    _say_if_partial(recent, "records")


async def _verdicts(cluster: Cluster, since: float) -> Verdicts:
    verdicts: Verdicts = {}
    recent, held = Recent(cluster, "results_topic", VERDICTS_SECONDS, since), 0
    async for delivery in recent.deliveries():
        for record in delivery.records:
            # Few results are judged, and searching is far quicker than decoding.
            if b'"judged"' in (record.value or b""):
                with suppress(ValueError):  # others may write to the topic too
                    result = msgspec.json.decode(record.value, type=Result)
                    if result.kind == "judged" and result.scores:
                        verdicts[result.source, result.event_id] = record.value
                        held += len(record.value)
        if held > MAX_VERDICT_BYTES:
            recent.slices = 0
    _say_if_partial(recent, "results for the judge's verdicts")
    return verdicts


def _with_verdicts(result: Result, verdicts: Verdicts) -> Result:
    judged = verdicts.get((result.source, result.event_id))
    return result.including(msgspec.json.decode(judged, type=Result)) if judged else result


def _say_if_partial(recent: Recent, things: str) -> None:
    if recent.covered < recent.total:
        _say(f"looked at only the newest part: {recent.covered:,} of {recent.total:,} {things}")


def _say(text: str) -> None:
    console(stderr=True).print(plain(text), soft_wrap=True)
