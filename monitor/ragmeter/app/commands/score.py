"""`ragmeter score`."""

import os
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import click
import msgspec

from ragmeter.app.commands.gate import Gate
from ragmeter.app.commands.reading import EventFile
from ragmeter.app.terminal.caveats import Caveats
from ragmeter.app.terminal.summary import Summary
from ragmeter.app.terminal.text import console
from ragmeter.metrics import registry
from ragmeter.metrics.suite import Suite
from ragmeter.settings import Settings


def score(
    settings: Settings, file: BinaryIO, output: str | None, fail_under: tuple[str, ...]
) -> int:
    """Returns the exit status."""
    gate, caveats = Gate(fail_under), Caveats()
    suite, source, summary = Suite(settings), EventFile(file, settings.events), Summary()
    if output and Path(output).is_file():
        inputs: list[int | Path] = [file.fileno(), *filter(None, [settings.scoring.golden_set])]
        if any(os.path.samefile(output, each) for each in inputs):  # noqa: PTH121
            raise click.BadParameter("it would overwrite an input", param_hint="--output")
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
    source.say(f"{scored:,} scored, {summary.unscorable:,} unscorable, {source.refused:,} refused")
    for caveat in caveats.sentences(source.first_row):
        source.say(caveat, "yellow")
    source.say_cost(suite, summary.events)
    faults = list(gate.shortfalls(summary))
    if not scored:
        faults.append("no event could be scored" if summary.events else "the file has no events")
    failures = Counter[str | None]()
    for (name, reason), count in summary.skips.items():
        if (metric := registry.metrics()[name]).is_failure(reason):
            failures[metric.sampled_by] += count
    faults += [f"the {scorer} failed on {count:,} scores" for scorer, count in failures.items()]
    if refused := suite.cheap.golden_set.refused:
        faults.append(f"{refused:,} rows of the golden set were refused")
    for fault in faults:
        source.say(fault, "red")
    return 1 if faults or source.refused else 0
