"""Reading a file of events for a command: progress, and a line for each refused row."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from rich.progress import Progress

from ragmeter.app.terminal.text import console, plain
from ragmeter.judge.judge import Judge
from ragmeter.metrics.suite import Suite
from ragmeter.model.event import Event, Refusal
from ragmeter.settings.events import EventSettings
from ragmeter.sources.files import read_events
from ragmeter.sources.files.json_rows import Rows

MAX_REFUSALS_SHOWN = 100


class EventFile:
    def __init__(self, file: BinaryIO, settings: EventSettings) -> None:
        self.refused = 0
        self.first_row: object = None
        self.messages = console(stderr=True)
        self._file = file
        self._settings = settings

    def events(self, show_progress: bool = True) -> Iterator[Event]:
        file, name = self._file, str(self._file.name)
        shown = show_progress and self.messages.is_terminal
        with Progress(
            console=self.messages, transient=True, disable=not shown, redirect_stdout=False
        ) as progress:
            size = os.fstat(file.fileno()).st_size if file.seekable() else None
            task = progress.add_task("scoring", total=size)
            for item in read_events(file, name, self._settings, self._keep_first):
                if shown and size:
                    progress.update(task, completed=file.tell())
                if not isinstance(item, Refusal):
                    yield item
                    continue
                self.refused += 1
                if self.refused <= MAX_REFUSALS_SHOWN:
                    self.say(f"{item.source}: {item.message}", "red")

    def _keep_first(self, rows: Rows) -> Rows:
        for row in rows:
            if self.first_row is None and not isinstance(row, Refusal):
                self.first_row = row[1]
            yield row

    def say(self, text: str, style: str | None = None) -> None:
        self.messages.print(plain(text), style=style, soft_wrap=True)

    def say_cost(self, suite: Suite, events: int) -> None:
        for judge in suite.sampled:
            if isinstance(judge, Judge):
                usd = suite.costs[judge.name]
                cost = f"the judge cost ${usd:.4f}, ${usd / max(1, events):.6f} an event"
                self.say(cost if judge.model.price else f"{cost}, at an assumed price")
