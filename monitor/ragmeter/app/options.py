"""Options that commands share. Their imports wait until they are used, as in cli.py."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from ragmeter.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])


def with_settings(command: F) -> F:
    """Adds the options that `load_settings` takes."""
    file = click.Path(exists=True, dir_okay=False, path_type=Path)
    config = click.option(
        "--config",
        type=file,
        envvar="RAGMETER_CONFIG",
        show_envvar=True,
        metavar="FILE",
        help="A YAML file of settings.",
    )
    assignments = click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="KEY=VALUE",
        help="One setting, such as scoring.top_k=5. Overrides the file and the environment.",
    )
    return config(assignments(command))


def load_settings(
    config: Path | None, assignments: tuple[str, ...], json: bool = False
) -> "Settings":
    from ragmeter.app import logs
    from ragmeter.metrics.registry import settings_of
    from ragmeter.settings import read_layers

    logs.configure(json)
    return settings_of(*read_layers(config, assignments))


def seconds(_: click.Context, __: click.Parameter, text: str) -> float:
    from ragmeter.settings.base import to_seconds

    try:
        return to_seconds(text)
    except ValueError:
        raise click.BadParameter("expected a duration such as 90s, 15m or 2h") from None


def metric_name(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    from ragmeter.metrics import registry
    from ragmeter.settings.scoring import metric_named

    try:
        return None if name is None else metric_named(name, registry.metrics().values()).name
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
