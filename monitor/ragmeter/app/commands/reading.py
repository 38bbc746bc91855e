"""Reading a file of events for a command: progress, and a line for each refused row."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from rich.progress import Progress

from ragmeter.app.terminal.text import console, plain
from ragmeter.model.event import Event, Refusal
from ragmeter.settings.events import EventSettings
from ragmeter.sources.files import read_events
from ragmeter.sources.files.json_rows import Rows

MAX_REFUSALS_SHOWN = 100


class EventFile:
    def __init__(self, file: BinaryIO, settings: EventSettings) -> None:
        self.refused = 0
        self.first_row: object = None
        self._file = file
        self._settings = settings

    def events(self, show_progress: bool = True) -> Iterator[Event]:
        file, name = self._file, str(self._file.name)
        messages = console(stderr=True)
        shown = show_progress and messages.is_terminal
        with Progress(
            console=messages, transient=True, disable=not shown, redirect_stdout=False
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
                    # On the progress bar's own console, which keeps the two apart.
                    line = plain(f"{item.source}: {item.message}")
                    messages.print(line, style="red", soft_wrap=True)

    def _keep_first(self, rows: Rows) -> Rows:
        for row in rows:
            if self.first_row is None and not isinstance(row, Refusal):
                self.first_row = row[1]
            yield row
