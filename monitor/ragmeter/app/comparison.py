"""The work of `ragmeter compare`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import click

from ragmeter.analysis.compare import Finding, compare, suite_for
from ragmeter.analysis.sample import MAX_PIPELINES, Sample
from ragmeter.app.commands.reading import EventFile
from ragmeter.app.output import show
from ragmeter.app.terminal.scorers import say_cost, scoring_faults
from ragmeter.app.terminal.text import say
from ragmeter.settings import Settings


def compare_files(
    settings: Settings,
    before: BinaryIO,
    after: BinaryIO,
    fail_if_worse: bool,
    output_format: str,
    html: Path | None,
) -> int:
    """Returns the exit status."""
    suite, refused = suite_for(settings), 0
    samples = Sample(suite), Sample(suite)
    for file, sample in zip((before, after), samples, strict=True):
        source = EventFile(file, settings.events)
        sample.add(source.events())
        refused += source.refused
        if not sample.seen:
            raise click.ClickException(f"{file.name} has no event that can be read")
        if (held := sum(len(sample.rows(each)) for each in sample.seen)) < sample.seen.total():
            say(f"{file.name}: compared a random {held:,} of its {sample.seen.total():,} events")
    judged = sum(sample.complete() for sample in samples)
    findings = compare(*samples)
    show(findings, output_format, html)
    say_cost(suite, judged)
    faults = [f"{refused:,} rows were refused"] if refused else []
    if left_out := sum(sample.past_the_cap for sample in samples):
        faults.append(
            f"{left_out:,} events of pipelines past the first {MAX_PIPELINES} were left out"
        )
    faults += scoring_faults(suite, samples[0].failures + samples[1].failures)
    faults += _failed_gates(findings) if fail_if_worse else ()
    for fault in faults:
        say(fault, "red")
    return 1 if faults else 0


def _failed_gates(findings: Sequence[Finding]) -> Iterator[str]:
    for pipeline, report, _ in findings:
        if report.verdict == "worse":
            yield f"--fail-if-worse: {pipeline} got worse"
        elif report.events_before and not report.metrics:
            yield f"--fail-if-worse: {pipeline} has no metric on both sides"
