"""`ragmeter inspect`."""

import time
from pathlib import Path
from typing import Any, BinaryIO

import click

from ragmeter.app.commands import choices
from ragmeter.app.options import load_settings, metric_name, with_settings

DEFAULT_SECONDS = 3600


def _labels(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = [each.partition("=") for each in given]
    if not all(all(pair) for pair in pairs):
        raise click.BadParameter("expected KEY=VALUE, such as tenant=acme")
    return [(key, value) for key, _, value in pairs]


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@choices.since("1h before --until, or the whole file")
@choices.until
@click.option("--worst", default=20, type=click.IntRange(1, 1000), show_default=True, metavar="N")
@choices.pipeline
@click.option(
    "--label",
    "labels",
    multiple=True,
    callback=_labels,
    metavar="KEY=VALUE",
    help="Only events with this label. May be repeated.",
)
@click.option(
    "--metric",
    callback=metric_name,
    metavar="NAME",
    help="Rank by this metric, instead of by each event's lowest score.",
)
@choices.output_format
@click.option(
    "--draft-golden",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write the questions to a new file, as draft rows of a golden set.",
)
@with_settings
def inspect(
    file: BinaryIO | None,
    since: float | None,
    until: float | None,
    worst: int,
    pipeline: str | None,
    labels: list[tuple[str, str]],
    metric: str | None,
    output_format: str,
    draft_golden: Path | None,
    **options: Any,
) -> None:
    """Show the worst retrievals of the topic or of FILE, with their text and verdicts."""
    from ragmeter.app.inspection import Inspection, Selection

    choices.require_order(since=since, until=until)
    if draft_golden and draft_golden.exists():  # it may hold references by now
        raise click.BadParameter("the file exists; name a new one", param_hint="--draft-golden")
    if since is None and not file:
        since = (until or time.time()) - DEFAULT_SECONDS
    selection = Selection(pipeline, labels, since, until)
    inspection = Inspection(load_settings(**options), selection, worst, metric)
    if file:
        inspection.read_file(file)
    else:
        inspection.read_topic()
    if draft_golden:
        inspection.write_draft(draft_golden)
    inspection.show(as_json=output_format == "json")
