"""Options for choosing events and outputs. Their imports wait until they are used."""

import os
import time
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import click

from ragmeter.app.options import F

TIME_HELP = "A duration ago, such as 30m, or a date and time, in UTC unless it has a zone."
# A larger number of seconds is a Unix time, and not a duration.
UNIX_TIMES = 1e9


def timestamp(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    from ragmeter.settings.base import to_seconds

    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text.strip().removesuffix("UTC").strip())
    except ValueError:
        pass
    else:
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    try:
        if ":" not in text:  # 14:30 would be read as minutes and seconds
            seconds = to_seconds(text)
            return seconds if seconds > UNIX_TIMES else max(0, time.time() - seconds)
    except ValueError:
        pass
    raise click.BadParameter("expected a duration such as 15m, or a time such as 2027-01-31T14:30Z")


def require_order(**times: float | None) -> None:
    """Each of the times that is given must be earlier than the next."""
    given = [(name, value) for name, value in times.items() if value is not None]
    for (first, earlier), (second, later) in pairwise(given):
        if earlier >= later:
            raise click.UsageError(f"--{first} must be earlier than --{second}")


def require_other_file(output: Path | None, option: str, *inputs: BinaryIO | Path | None) -> None:
    """Refuses an output that would overwrite an input, or that has no folder to go into."""
    if not output:
        return
    if not output.parent.is_dir():
        raise click.BadParameter("its folder does not exist", param_hint=option)
    files = (each if isinstance(each, Path) else each.fileno() for each in inputs if each)
    if output.is_file() and any(os.path.samefile(output, each) for each in files):  # noqa: PTH121
        raise click.BadParameter("it would overwrite an input", param_hint=option)


def since(default: str) -> Callable[[F], F]:
    text = f"{TIME_HELP} [default: {default}]"
    return click.option("--since", callback=timestamp, metavar="TIME", help=text)


until = click.option("--until", callback=timestamp, metavar="TIME", help="[default: now]")
pipeline = click.option("--pipeline", metavar="NAME", help="Only this pipeline's events.")
output_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
)
html = click.option(
    "--html",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Also write the report as one page; - writes only that, to standard output.",
)
