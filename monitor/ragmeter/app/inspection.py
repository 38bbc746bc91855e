"""The work of `ragmeter inspect`."""

import asyncio
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import click
import msgspec

from ragmeter.analysis.excerpt import MAX_QUESTION
from ragmeter.analysis.worst import Worst
from ragmeter.app.commands.reading import EventFile
from ragmeter.app.published import published
from ragmeter.app.terminal.retrieval import describe
from ragmeter.app.terminal.scorers import say_cost
from ragmeter.app.terminal.text import console, say
from ragmeter.decode.partition import StreamReader
from ragmeter.metrics import registry
from ragmeter.metrics.suite import Suite
from ragmeter.metrics.workers import batches
from ragmeter.model.event import Event, Position
from ragmeter.model.result import Result
from ragmeter.sampling.scorer import SampledScorer
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError
from ragmeter.sources.kafka.diagnosis import Cluster, reach
from ragmeter.sources.kafka.recent import Recent

EVENTS_SECONDS = 20
VERDICTS_SECONDS = 10
# How long after its event a verdict may be published, in seconds.
VERDICT_DELAY = 600
PIPELINES_NAMED = 10

Verdicts = dict[tuple[Position, str | int], bytes]


@dataclass
class Selection:
    pipeline: str | None
    labels: list[tuple[str, str]]
    since: float | None
    until: float | None

    def in_time(self, event: Event) -> bool:
        if self.since is None and self.until is None:
            return True
        return (self.since or 0) <= (event.timestamp or -1) < (self.until or math.inf)


class Inspection:
    def __init__(
        self, settings: Settings, selection: Selection, size: int, metric: str | None
    ) -> None:
        self._selection = selection
        self._metric = metric
        self._worst = Worst(size, metric)
        self._refused = self._left_out = 0
        self._other_pipelines: set[str] = set()
        self._settings = settings
        self._sampled_by = registry.metrics()[metric].sampled_by if metric else None

    def _suite(self, sampled: bool) -> Suite:
        """Has the usual cheap metrics, and the one to rank by."""
        scoring, known = self._settings.scoring, registry.metrics()
        usual = scoring.metrics or [name for name in known if known[name].use == "always"]
        names = [name for name in usual if not known[name].sampled_by]
        names += [self._metric] if self._metric else []
        update = {"scoring": scoring.model_copy(update={"metrics": names})}
        return Suite(self._settings.model_copy(update=update), sampled=sampled)

    def read_file(self, file: BinaryIO) -> None:
        metric = self._metric
        if metric and (step := registry.missing(self._settings, registry.metrics()[metric])):
            raise SettingsError(f"--metric: {metric} cannot run; {step}")
        suite = self._suite(sampled=bool(self._sampled_by))
        source = EventFile(file, self._settings.events)
        self._worst.add(suite.results(self._chosen(source.events(), by_time=True)))
        self._refused = source.refused
        say_cost(suite, self._worst.ranked)

    def read_topic(self) -> None:
        if self._sampled_by and not self._settings.kafka.results_topic:
            message = f"{self._metric} is read from kafka.results_topic, which is unset"
            raise SettingsError(f"--metric: {message}")
        asyncio.run(self._read_topic())

    async def _read_topic(self) -> None:
        settings, selection = self._settings, self._selection
        scoring, reader = self._suite(sampled=False).cheap, StreamReader(settings.events)
        cluster = await reach(settings.kafka)
        verdicts = await self._verdicts(cluster)
        recent = Recent(cluster, "topic", EVENTS_SECONDS, selection.since or 0, selection.until)
        async for delivery in recent.deliveries():
            events, refusals = reader.read(delivery)
            self._refused += len(refusals)
            for batch in batches(self._chosen(events, by_time=False)):
                scored = scoring.score(batch)
                self._worst.add((e, _with_verdicts(result, verdicts)) for e, result in scored)
        _say_if_partial(recent, "records")

    async def _verdicts(self, cluster: Cluster) -> Verdicts:
        if not self._settings.kafka.results_topic:
            if self._settings.judge.model:
                say("set kafka.results_topic to see the judge's verdicts here")
            return {}
        kinds = {s.name: s.kind for s in registry.scorers() if issubclass(s, SampledScorer)}
        until = self._selection.until and self._selection.until + VERDICT_DELAY
        since = self._selection.since or 0
        results = Recent(cluster, "results_topic", VERDICTS_SECONDS, since, until)
        found = published(results, kinds[self._sampled_by or "judge"])
        verdicts = {(each.source, each.event_id): record.value async for record, each in found}
        _say_if_partial(results, "results for the published verdicts")
        return verdicts

    def _chosen(self, events: Iterable[Event], by_time: bool) -> Iterator[Event]:
        selection = self._selection
        for event in events:
            if event.feedback_only:  # its event is chosen or not
                yield event
            elif selection.pipeline not in (None, event.pipeline):
                if len(self._other_pipelines) < PIPELINES_NAMED:
                    self._other_pipelines.add(event.pipeline)
            elif any(event.label(key) != value for key, value in selection.labels) or (
                by_time and not selection.in_time(event)
            ):
                self._left_out += 1
            else:
                yield event

    def write_draft(self, path: Path) -> None:
        """The references stay empty, so that a golden set refuses a row until it is filled in."""
        rows = {
            each.question: {
                "user_input": each.question,
                "reference_context_ids": [],
                "reference_contexts": [],
                "candidates": each.chunks,
            }
            for each in self._worst.excerpts
            if each.question and len(each.question) <= MAX_QUESTION
        }
        with path.open("xb") as file:
            file.write(msgspec.json.Encoder().encode_lines(rows.values()))
        say(f"wrote {len(rows):,} draft rows to {path}; give each one its references")

    def show(self, as_json: bool) -> None:
        worst, output = self._worst, console(stderr=False)
        ranked = [(each, worst.metric_of(each)) for each in worst.excerpts]
        if as_json:
            events = [{"metric": metric, **msgspec.to_builtins(each)} for each, metric in ranked]
            click.echo(msgspec.json.encode({"events": events}))
        else:
            for excerpt, metric in ranked:
                output.print(describe(excerpt, metric), "")
        say("; ".join(self._summary(len(ranked))))

    def _summary(self, shown: int) -> Iterator[str]:
        ranked = self._worst.ranked
        yield f"the worst {shown:,} of {ranked:,} events" if shown else "no scored event"
        if unscored := self._worst.events - ranked:
            yield f"{unscored:,} had no {self._metric or 'score'}"
        if self._left_out:
            yield f"{self._left_out:,} had other labels or times"
        if self._refused:
            yield f"{self._refused:,} refused"
        if not shown and self._other_pipelines:
            yield f"other pipelines: {', '.join(sorted(self._other_pipelines))}"


def _with_verdicts(result: Result, verdicts: Verdicts) -> Result:
    sampled = verdicts.get((result.source, result.event_id))
    return result.including(msgspec.json.decode(sampled, type=Result)) if sampled else result


def _say_if_partial(recent: Recent, things: str) -> None:
    if recent.covered < recent.total:
        say(f"looked at only the newest part: {recent.covered:,} of {recent.total:,} {things}")
