"""The end of the demo: what `ragmeter explain` would say about its drop."""

from collections.abc import Sequence

from rich.console import Group

from ragmeter.analysis.compare import finding_on, suite_for
from ragmeter.analysis.onset import onset_of
from ragmeter.analysis.sample import Sample
from ragmeter.app.demo.traffic import UNLABELLED
from ragmeter.app.explanation import iso_time
from ragmeter.app.terminal.report import verdict_and_causes
from ragmeter.model.event import Event, Refusal
from ragmeter.model.observation import Observation
from ragmeter.model.sink import Sink
from ragmeter.settings import Settings

MAX_EVENTS = 5_000


class Ending(Sink):
    """Keeps the events itself, because the embedded broker cannot find records by their time."""

    def __init__(self) -> None:
        self._events: list[Event] = []

    def add(self, observations: Sequence[Observation], refusals: Sequence[Refusal]) -> None:
        if len(self._events) < MAX_EVENTS:
            self._events += (each.event for each in observations if each.pipeline == UNLABELLED)

    def explanation(self, settings: Settings) -> Group:
        """It is told neither when the index changed nor what went wrong."""
        suite = suite_for(settings, sampled=False)
        whole, before, after = Sample(suite), Sample(suite), Sample(suite)
        whole.add(self._events)
        if not (onset := onset_of(whole.rows(UNLABELLED))):
            return Group("\nThe demo was too short to explain its drop.")
        change = onset.row.time or 0
        before.add(event for event in self._events if (event.timestamp or 0) < change)
        after.add(event for event in self._events if (event.timestamp or 0) >= change)
        report = finding_on(UNLABELLED, before, after).report
        report.changed_at = iso_time(change)
        title = f"\nWhat `ragmeter explain --pipeline {UNLABELLED}` says about these events:\n"
        return Group(title, *verdict_and_causes(UNLABELLED, report))
