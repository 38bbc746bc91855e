"""`ragmeter score`."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import click
import msgspec
from pydantic import TypeAdapter, ValidationError

from ragmeter.app.commands.reading import EventFile
from ragmeter.app.terminal.summary import Summary
from ragmeter.app.terminal.text import console
from ragmeter.metrics import registry
from ragmeter.metrics.suite import Suite
from ragmeter.model.result import ROUNDING
from ragmeter.settings import Settings
from ragmeter.settings.base import Fraction, SettingsError
from ragmeter.settings.scoring import MetricName

MINIMUM = TypeAdapter[tuple[str | None, float]](tuple[MetricName | None, Fraction])


def score(
    settings: Settings, file: BinaryIO, output: str | None, fail_under: tuple[str, ...]
) -> int:
    """Returns the exit status."""
    minimums = list(map(_minimum, fail_under))
    suite, source, summary = Suite(settings), EventFile(file, settings.events), Summary()
    if output and Path(output).is_file():
        inputs: list[int | Path] = [file.fileno(), *filter(None, [settings.scoring.golden_set])]
        if any(os.path.samefile(output, each) for each in inputs):  # noqa: PTH121
            raise click.BadParameter("it would overwrite an input", param_hint="--output")
    with click.open_file(output, "wb") if output else nullcontext() as sink:
        for _, result in suite.results(source.events(not (sink and sink.isatty()))):
            summary.add(result)
            if sink:
                sink.write(msgspec.json.encode(result) + b"\n")
    # The table is the data, unless the results take its place.
    tables = console(stderr=output == "-")
    for part in summary.render():
        tables.print(part)
    scored = summary.events - summary.unscorable
    source.say(f"{scored:,} scored, {summary.unscorable:,} unscorable, {source.refused:,} refused")
    source.say_cost(suite, summary.events)
    faults = [fault for minimum in minimums for fault in _shortfalls(summary, *minimum)]
    failures = Counter[str | None]()
    for (name, reason), count in summary.skips.items():
        if (metric := registry.metrics()[name]).is_failure(reason):
            failures[metric.sampled_by] += count
    faults += [f"the {scorer} failed on {count:,} scores" for scorer, count in failures.items()]
    if suite.golden_file and suite.golden_file.faults:
        faults.append(f"{len(suite.golden_file.faults):,} rows of the golden set were refused")
    for fault in faults:
        source.say(fault, "red")
    return 1 if faults or source.refused else 0


def _minimum(option: str) -> tuple[str | None, float]:
    metric, _, mean = option.rpartition("=")
    try:
        return MINIMUM.validate_python((metric or None, mean), context=registry.metrics().values())
    except ValidationError as error:
        message = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise SettingsError(f"--fail-under: {message}") from None


def _shortfalls(summary: Summary, metric: str | None, minimum: float) -> Iterator[str]:
    means = [
        (pipeline, name, tally.mean)
        for pipeline, tallies in summary.pipelines.items()
        for name, tally in tallies.items()
        if (name == metric if metric else tally.passed is not None)
    ]
    if not means:
        yield f"--fail-under: no event has {metric or 'a metric with a pass mark'}"
    for pipeline, name, mean in means:
        if mean < minimum - ROUNDING:
            yield f"{pipeline}: {name} is {mean:.4f}, under {minimum:g}"
