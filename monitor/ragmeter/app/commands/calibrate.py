"""`ragmeter calibrate`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import BinaryIO

from rich.table import Column, Table

from ragmeter.analysis.agreement import Agreement, Prediction
from ragmeter.app.checks.reranker import absent_model
from ragmeter.app.commands.reading import EventFile
from ragmeter.app.terminal.scorers import say_cost
from ragmeter.app.terminal.text import console, say, table
from ragmeter.metrics import registry
from ragmeter.metrics.suite import MONITORING, Suite
from ragmeter.model.event import Event
from ragmeter.model.result import Result
from ragmeter.settings import Settings

NEEDS = "reference_context_ids, and retrieved_contexts with as many retrieved_context_ids"


def calibrate(settings: Settings, file: BinaryIO) -> int:
    """Returns the exit status."""
    suite, source = Suite(settings, uses=MONITORING), EventFile(file, settings.events)
    calibration, counts = Calibration(), Counter[bool]()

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
        calibration.add(event, result)
    if calibration.agreements:
        console(stderr=False).print(calibration.table())
    for note in calibration.notes():
        say(note)
    if advice := absent_model(settings):
        say(f"the reranker is off: {advice}")
    say(f"{counts[True]:,} events compared, {source.refused:,} refused")
    if counts[False] or not counts[True]:
        say(f"{counts[False]:,} left out: an event needs {NEEDS}")
    say_cost(suite, counts[True])
    for cause, count in calibration.failures.items():
        say(f"{count:,} scores are missing: {cause}", "red")
    return 1 if source.refused or calibration.failures or not calibration.agreements else 0


class Calibration:
    """Compares each metric with the labels, and the others with the judge."""

    def __init__(self) -> None:
        self.agreements = defaultdict[str, Agreement](Agreement)
        self.failures = Counter[str]()
        self._skips = Counter[tuple[str, str]]()
        self._of_the_judge = defaultdict[str, Prediction](Prediction)
        self._declined_by_hit = defaultdict[bool, list[bool]](list)

    def add(self, event: Event, result: Result) -> None:
        metrics, relevant = registry.metrics(), set(event.reference_context_ids or ())
        labels = [chunk_id in relevant for chunk_id in event.retrieved_context_ids or ()]
        for name, skip in result.skipped.items():
            if metrics[name].is_failure(skip):
                self.failures[skip] += 1
            elif not metrics[name].obstacle(event):
                self._skips[name, skip] += 1
        # Those that need the reference ids are the labels.
        names = [
            name for name in result.scores if "reference_context_ids" not in metrics[name].needs
        ]
        for name in names:
            # A metric of the whole event, such as the user's feedback, has no verdicts.
            if len(result.scores[name].verdicts) == len(labels):
                self.agreements[name].add(result.scores[name], labels)
        judged = [name for name in names if metrics[name].sampled_by == "judge"]
        for name in names:
            if judged and name not in judged:
                truth = result.scores[judged[0]].value
                self._of_the_judge[name].add(result.scores[name].value, truth)
        if result.declined is not None:
            self._declined_by_hit[any(labels)].append(result.declined)

    def table(self) -> Table:
        headings = ("events", "kappa", "corr.", "TP", "FP", "FN", "TN", "gain")
        rows = table(
            Column("metric", overflow="fold"),
            *(Column(heading, justify="right", no_wrap=True) for heading in headings),
        )
        for name, agreement in self.agreements.items():
            prediction = agreement.prediction
            figures = map(_figure, (agreement.kappa(), prediction.correlation()))
            counts = map(str, agreement.counts())
            rows.add_row(
                name, str(prediction.events), *figures, *counts, _figure(prediction.gain())
            )
        return rows

    def notes(self) -> Iterator[str]:
        for name, prediction in self._of_the_judge.items():
            yield f"against the judge, the gain of {name} is {_figure(prediction.gain())}"
        for hit, declined in sorted(self._declined_by_hit.items(), reverse=True):
            retrieved = f"{'a' if hit else 'no'} reference was retrieved"
            yield f"where {retrieved}, {fmean(declined):.0%} of {len(declined):,} responses decline"
        for (name, skip), count in self._skips.items():
            yield f"{name} skipped {count:,} as {skip}"


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"
