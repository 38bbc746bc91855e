"""`ragmeter score`."""

from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import click
import msgspec

from ragmeter.app.commands.choices import require_other_file
from ragmeter.app.commands.gate import Gate
from ragmeter.app.commands.reading import EventFile
from ragmeter.app.terminal.caveats import Caveats
from ragmeter.app.terminal.scorers import say_cost, scoring_faults
from ragmeter.app.terminal.summary import Summary
from ragmeter.app.terminal.text import console, say
from ragmeter.metrics.suite import Suite
from ragmeter.settings import Settings


def score(
    settings: Settings, file: BinaryIO, output: str | None, fail_under: tuple[str, ...]
) -> int:
    """Returns the exit status."""
    if output and output != "-":
        require_other_file(Path(output), "--output", file, settings.scoring.golden_set)
    gate, caveats = Gate(fail_under), Caveats()
    suite, source, summary = Suite(settings), EventFile(file, settings.events), Summary()
    with click.open_file(output, "wb") if output else nullcontext() as sink:
        for event, result in suite.results(source.events(not (sink and sink.isatty()))):
            summary.add(result)
            gate.add(event, result)
            caveats.add(event)
            if sink:
                sink.write(msgspec.json.encode(result) + b"\n")
    # The table is the data, unless the results take its place.
    tables = console(stderr=output == "-")
    for part in summary.render():
        tables.print(part)
    scored = summary.events - summary.unscorable
    say(f"{scored:,} scored, {summary.unscorable:,} unscorable, {source.refused:,} refused")
    for caveat in caveats.sentences(source.first_row):
        say(caveat, "yellow")
    say_cost(suite, summary.events)
    faults = list(gate.shortfalls(summary))
    if not scored:
        faults.append("no event could be scored" if summary.events else "the file has no events")
    faults += scoring_faults(suite, summary.failures())
    for fault in faults:
        say(fault, "red")
    return 1 if faults or source.refused else 0
