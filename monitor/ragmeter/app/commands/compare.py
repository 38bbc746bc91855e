"""`ragmeter compare`."""

from pathlib import Path
from typing import Any, BinaryIO

import click

from ragmeter.app.commands import choices
from ragmeter.app.options import load_settings, with_settings


@click.command()
@click.argument("before", type=click.File("rb"))
@click.argument("after", type=click.File("rb"))
@click.option(
    "--fail-if-worse",
    is_flag=True,
    help="Exit with 1 if a pipeline got worse, or could not be compared.",
)
@choices.output_format
@choices.html
@with_settings
def compare(
    before: BinaryIO,
    after: BinaryIO,
    fail_if_worse: bool,
    output_format: str,
    html: Path | None,
    **options: Any,
) -> None:
    """Say whether retrieval got worse from one file of events to another, and why."""
    from ragmeter.app.comparison import compare_files

    settings = load_settings(**options)
    choices.require_other_file(html, "--html", before, after, settings.scoring.golden_set)
    raise SystemExit(compare_files(settings, before, after, fail_if_worse, output_format, html))
