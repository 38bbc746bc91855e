"""The work of `ragmeter explain`: find each pipeline's change, and read both sides of it."""

from dataclasses import dataclass
from datetime import UTC, datetime

import click

from ragmeter.analysis.compare import Finding, finding_on
from ragmeter.analysis.onset import Onset, onset_of
from ragmeter.app.terminal.text import plain, say
from ragmeter.app.topic_samples import Effort, TopicSamples
from ragmeter.settings import Settings
from ragmeter.sources.kafka.diagnosis import reach

OVERVIEW, CLOSER_LOOK, SIDE = Effort(2_000, 2.5), Effort(1_200, 1.5), Effort(4_000, 4.5)
# An alert is usually young, so this last part of the time gets an overview of its own.
NEWEST_PART = 1 / 6
# If those overviews show no change, these last parts of the time are also read.
SECOND_PARTS = 1 / 2, 1 / 18
MAX_CLOSER_LOOKS = 3
PRECISE_SECONDS = 120
# The most pipelines whose changes are explained, since each one needs further reading.
MAX_CHANGES = 3
PIPELINES_NAMED = 10


async def explain_topic(
    settings: Settings, pipeline: str | None, since: float, until: float, at: float | None
) -> list[Finding]:
    """The times are those of the records."""
    topic = TopicSamples(await reach(settings.kafka), settings, since, until)
    wanted = None if pipeline is None else [pipeline]
    await topic.survey(since, until, OVERVIEW, wanted)
    if not topic.complete:
        await topic.survey(until - NEWEST_PART * (until - since), until, OVERVIEW, wanted)
    if not topic.surveyed:
        others = ", ".join(sorted(topic.other_pipelines)[:PIPELINES_NAMED])
        advice = f"other pipelines: {others}" if others else "try `ragmeter check`"
        raise click.ClickException(plain(f"no event in that time; {advice}"))
    if at is not None:
        splits = [_Split(list(topic.surveyed), topic.record_time(at), at)]
    else:
        splits = await _splits(topic, since, until)
    await topic.read_verdicts()
    findings = []
    for split in splits:
        share = 1 / len(splits)
        before = await topic.side(since, split.time, SIDE, split.pipelines, share)
        after = await topic.side(split.time, until, SIDE, split.pipelines, share)
        for name in split.pipelines:
            findings.append(finding := finding_on(name, before, after))
            if split.changed_at is None:
                finding.report.summary += (
                    f" No time stands out, so the events since {iso_time(split.time)} were "
                    "compared with the earlier ones."
                )
            else:
                finding.report.changed_at = iso_time(split.changed_at)
    return sorted(findings, key=lambda each: (each.report.verdict != "worse", each.pipeline))


@dataclass
class _Split:
    pipelines: list[str]
    time: float
    changed_at: float | None
    """By the events' own clock. None where the split is arbitrary."""


async def _splits(topic: TopicSamples, since: float, until: float) -> list[_Split]:
    onsets = {name: onset_of(rows.values()) for name, rows in topic.surveyed.items()}
    if not (topic.complete or any(onsets.values())):
        for part in SECOND_PARTS:
            await topic.survey(until - part * (until - since), until, OVERVIEW, list(onsets))
        onsets = {name: onset_of(rows.values()) for name, rows in topic.surveyed.items()}
    changed = sorted(((o, name) for name, o in onsets.items() if o), key=lambda e: -e[0].strength)
    splits = []
    for onset, name in changed[:MAX_CHANGES]:
        row = (await _narrowed(topic, name, onset, 1 / min(MAX_CHANGES, len(changed)))).row
        splits.append(_Split([name], row.time or 0, row.excerpt.timestamp or row.time))
    if further := [name for _, name in changed[MAX_CHANGES:]]:
        say(f"these also changed; explain each with --pipeline: {', '.join(further)}")
    if calm := [name for name, onset in onsets.items() if not onset]:
        times = [row.time or 0 for name in calm for row in topic.surveyed[name].values()]
        splits.append(_Split(calm, max(times) - NEWEST_PART * (max(times) - min(times)), None))
    return splits


async def _narrowed(topic: TopicSamples, pipeline: str, onset: Onset, share: float) -> Onset:
    for _ in range(0 if topic.complete else MAX_CLOSER_LOOKS):
        if (width := onset.latest - onset.earliest) <= PRECISE_SECONDS:
            break
        start, end = onset.earliest - width / 4, onset.latest + width / 4
        whole = await topic.survey(start, end, CLOSER_LOOK.part(share), [pipeline])
        onset = onset_of(topic.surveyed[pipeline].values()) or onset
        if whole and start <= onset.earliest and onset.latest <= end:
            break
    return onset


def iso_time(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
