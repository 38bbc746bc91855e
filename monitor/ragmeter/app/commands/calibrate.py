"""`ragmeter calibrate`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import BinaryIO

from rich.table import Column, Table

from ragmeter.analysis.agreement import Agreement
from ragmeter.app.commands.reading import EventFile
from ragmeter.app.terminal.text import console, table
from ragmeter.metrics import registry
from ragmeter.metrics.suite import Suite
from ragmeter.model.event import Event
from ragmeter.settings import Settings

NEEDS = "reference_context_ids, and retrieved_contexts with as many retrieved_context_ids"


def calibrate(settings: Settings, file: BinaryIO) -> int:
    """Returns the exit status."""
    suite, source = Suite(settings), EventFile(file, settings.events)
    metrics = registry.metrics()
    agreements = defaultdict[str, Agreement](Agreement)
    counts, failures = Counter[bool](), Counter[str]()

    def labelled() -> Iterator[Event]:
        """Leaves the others out before they cost anything."""
        for event in source.events():
            suite.cheap.golden_set.complete(event)
            texts, ids = event.retrieved_contexts or (), event.retrieved_context_ids or ()
            usable = bool(event.reference_context_ids and texts) and len(texts) == len(ids)
            counts[usable] += 1
            if usable:
                yield event

    for event, result in suite.results(labelled()):
        relevant = set(event.reference_context_ids or ())
        labels = [chunk_id in relevant for chunk_id in event.retrieved_context_ids or ()]
        failures.update(s for m, s in result.skipped.items() if metrics[m].is_failure(s))
        for metric, score in result.scores.items():
            if "reference_context_ids" not in metrics[metric].needs:  # these are the labels
                agreements[metric].add(score, labels)
    if agreements:
        console(stderr=False).print(_table(agreements))
    source.say(f"{counts[True]:,} events compared, {source.refused:,} refused")
    if counts[False] or not counts[True]:
        source.say(f"{counts[False]:,} left out: an event needs {NEEDS}")
    source.say_cost(suite, counts[True])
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
