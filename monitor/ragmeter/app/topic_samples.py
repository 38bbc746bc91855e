"""Fair samples of stretches of the topic, for `ragmeter explain`."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from ragmeter.analysis.compare import suite_for
from ragmeter.analysis.sample import MAX_PIPELINES, Row, Sample
from ragmeter.app.published import published
from ragmeter.app.terminal.text import say
from ragmeter.decode.partition import StreamReader
from ragmeter.metrics.judged import JudgedScorer
from ragmeter.model.event import Event, Position
from ragmeter.model.result import Result
from ragmeter.settings import Settings
from ragmeter.sources.kafka.diagnosis import Cluster
from ragmeter.sources.kafka.spread import Spread

VERDICTS_SECONDS, VERDICTS_BLOCK = 3, 1_000
# Of a sample's usual memory and reranking, since this runs beside the monitor.
SAMPLE_SHARE = 0.4
# An event that is this much older than its record was loaded afterwards.
BACKFILL_SECONDS = 300
SURVEY_SHARE = 0.1


@dataclass(frozen=True)
class Effort:
    """A reading ends at whichever limit comes first."""

    events: float
    seconds: float

    def part(self, share: float) -> "Effort":
        return Effort(self.events * share, self.seconds * share)


class TopicSamples:
    """Reads between `since` and `until`, moves no offset, and never calls the judge."""

    def __init__(self, cluster: Cluster, settings: Settings, since: float, until: float) -> None:
        self.surveyed = defaultdict[str, dict[tuple[Position, str | int], Row]](dict)
        """By pipeline, all that `survey` has read."""
        self.complete = False
        """Whether that is every event."""
        self.other_pipelines: set[str] = set()
        self._cluster = cluster
        self._since, self._until = since, until
        self._has_judge = bool(settings.judge.model)
        no_judge = settings.judge.model_copy(update={"model": None})
        self._settings = settings.model_copy(update={"judge": no_judge})
        self._suite = suite_for(self._settings)
        self._verdicts: list[tuple[float, Result]] = []

    async def survey(
        self, start: float, end: float, effort: Effort, pipelines: Collection[str] | None
    ) -> bool:
        """Returns whether it has read that whole stretch."""
        sample = Sample(self._suite, SURVEY_SHARE, costly=False)
        whole = await self._read(sample, start, end, effort, pipelines)
        for pipeline in sample.seen:
            rows = sample.rows(pipeline)
            self.surveyed[pipeline] |= {(r.excerpt.source, r.excerpt.event_id): r for r in rows}
            whole = whole and len(rows) == sample.seen[pipeline]
        self.complete |= whole and start <= self._since and end >= self._until
        return whole

    async def side(
        self, start: float, end: float, effort: Effort, pipelines: Collection[str], share: float
    ) -> Sample:
        sample = Sample(self._suite, SAMPLE_SHARE * share)
        await self._read(sample, start, end, effort.part(share), pipelines)
        sample.complete(result for time, result in self._verdicts if start <= time < end)
        return sample

    async def read_verdicts(self) -> None:
        if self._settings.kafka.results_topic:
            times = VERDICTS_SECONDS, self._since, self._until
            results = Spread(self._cluster, "results_topic", *times, block=VERDICTS_BLOCK)
            found = published(results, JudgedScorer.kind)
            self._verdicts = [(record.timestamp or 0, result) async for record, result in found]
        elif self._has_judge:
            say("set kafka.results_topic to use the judge's verdicts here")

    def record_time(self, moment: float) -> float:
        """When the events of that moment were written to the topic."""
        rows = (row for rows in self.surveyed.values() for row in rows.values())
        nearest = min(rows, key=lambda row: abs((row.excerpt.timestamp or 0) - moment))
        written, happened = nearest.time or moment, nearest.excerpt.timestamp or moment
        return written if written - happened > BACKFILL_SECONDS else moment

    async def _read(
        self,
        sample: Sample,
        start: float,
        end: float,
        effort: Effort,
        pipelines: Collection[str] | None,
    ) -> bool:
        times = effort.seconds, max(start, self._since), min(end, self._until)
        records = Spread(self._cluster, "topic", *times, whole_below=round(effort.events))
        reader = StreamReader(self._settings.events)
        latest = start
        async for delivery in records.deliveries():
            written = {each.position: each.timestamp for each in delivery.records}
            # A trace can end in a later delivery than the one that it began in.
            latest = next(filter(None, written.values()), latest)
            events: list[tuple[Event, float]] = []
            for event in reader.read(delivery)[0]:
                if pipelines is None or event.pipeline in pipelines or event.feedback_only:
                    events.append((event, written.get(event.source) or latest))
                elif len(self.other_pipelines) < MAX_PIPELINES:
                    self.other_pipelines.add(event.pipeline)
            sample.add_timed(events)
            if sample.seen.total() >= effort.events:
                records.slices = 0
        return records.covered == records.total
