"""`ragmeter explain`."""

import time
from pathlib import Path
from typing import Any

import click

from ragmeter.app.commands import choices
from ragmeter.app.options import load_settings, with_settings

DEFAULT_SECONDS = 6 * 3600


@click.command()
@choices.pipeline
@choices.since("6h before --at or --until")
@choices.until
@click.option(
    "--at",
    callback=choices.timestamp,
    metavar="TIME",
    help="Compare the two sides of this time, instead of looking for the change.",
)
@choices.output_format
@choices.html
@with_settings
def explain(
    pipeline: str | None,
    since: float | None,
    until: float | None,
    at: float | None,
    output_format: str,
    html: Path | None,
    **options: Any,
) -> None:
    """Find when recent retrievals changed, and say what broke."""
    import asyncio

    from ragmeter.app.explanation import explain_topic
    from ragmeter.app.output import show

    until = until or time.time()
    since = (at or until) - DEFAULT_SECONDS if since is None else since
    choices.require_order(since=since, at=at, until=until)
    settings = load_settings(**options)
    choices.require_other_file(html, "--html", settings.scoring.golden_set)
    show(asyncio.run(explain_topic(settings, pipeline, since, until, at)), output_format, html)
