"""`ragmeter calibrate`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import BinaryIO

from rich.table import Column, Table

from ragmeter import metrics
from ragmeter.app.commands.reading import EventFile, describe_cost
from ragmeter.engine import Engine
from ragmeter.events.event import Event
from ragmeter.scoring.agreement import Agreement
from ragmeter.settings import Settings
from ragmeter_exporters.terminal.text import console, table

NEEDS = "reference_context_ids, and retrieved_contexts with as many retrieved_context_ids"


def calibrate(settings: Settings, file: BinaryIO) -> int:
    """Returns the exit status."""
    engine, source = Engine(settings), EventFile(file, settings.events)
    agreements = defaultdict[str, Agreement](Agreement)
    counts, failures = Counter[bool](), Counter[str]()

    def labelled() -> Iterator[Event]:
        """Leaves the others out before they cost anything."""
        for event in source.events():
            engine.scorer.golden_set.complete(event)
            texts, ids = event.retrieved_contexts or (), event.retrieved_context_ids or ()
            usable = bool(event.reference_context_ids and texts) and len(texts) == len(ids)
            counts[usable] += 1
            if usable:
                yield event

    for event, result in engine.results(labelled()):
        relevant = set(event.reference_context_ids or ())
        labels = [chunk_id in relevant for chunk_id in event.retrieved_context_ids or ()]
        failures.update(result.judge_failures().values())
        for metric, score in result.scores.items():
            if metric not in (metrics.ID_PRECISION, metrics.ID_AP):  # these are the labels
                agreements[metric].add(score, labels)
    if agreements:
        console(stderr=False).print(_table(agreements))
    source.say(f"{counts[True]:,} events compared, {source.refused:,} refused")
    if counts[False] or not counts[True]:
        source.say(f"{counts[False]:,} left out: an event needs {NEEDS}")
    if engine.judge:
        source.say(describe_cost(engine, counts[True]))
    for cause, count in failures.items():
        source.say(f"{count:,} scores are missing: {cause}", "red")
    return 1 if source.refused or failures or not agreements else 0


def _table(agreements: dict[str, Agreement]) -> Table:
    headings = ("events", "kappa", "corr.", "TP", "FP", "FN", "TN")
    rows = table(
        Column("metric", overflow="fold"),
        *(Column(heading, justify="right", no_wrap=True) for heading in headings),
    )
    for metric, agreement in agreements.items():
        figures = (
            "n/a" if x is None else f"{x:.2f}" for x in (agreement.kappa(), agreement.correlation())
        )
        rows.add_row(metric, str(agreement.events), *figures, *map(str, agreement.counts()))
    return rows
