"""The command line. Each command imports what it needs, so that `--help` is quick."""

from typing import Any, BinaryIO

import click

from ragmeter.app.commands.compare import compare
from ragmeter.app.commands.explain import explain
from ragmeter.app.commands.fetch_model import fetch_model
from ragmeter.app.commands.inspect import inspect
from ragmeter.app.commands.rules import rules
from ragmeter.app.options import load_settings, seconds, with_settings


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise click.ClickException(str(error)) from None
        except ValueError as error:
            from ragmeter.settings.base import SettingsError

            if not isinstance(error, SettingsError):
                raise
            click.echo(f"Error: {error}", err=True)
            context.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ragmeter")
def main() -> None:
    """Tells you when the retrieval of your RAG system gets worse."""


@main.command()
@with_settings
def run(**options: Any) -> None:
    """Run the monitor."""
    from ragmeter.app.commands.run import run

    run(load_settings(**options, json=True))


@main.command()
@click.option("--duration", default="40", callback=seconds, metavar="SECONDS", help="[default: 40]")
@with_settings
def demo(duration: float, **options: Any) -> None:
    """Watch the monitor catch a failing retriever, on an embedded broker."""
    from ragmeter.app.commands.demo import demo

    demo(load_settings(**options), duration)


@main.command()
@click.argument("file", type=click.File("rb"))
@click.option(
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write one JSON result per event here; - is standard output.",
)
@click.option(
    "--fail-under",
    multiple=True,
    metavar="[METRIC=]MEAN",
    help="Exit with 1 if a pipeline's mean is lower: on this metric, or on any with a pass mark.",
)
@with_settings
def score(file: BinaryIO, output: str | None, fail_under: tuple[str, ...], **options: Any) -> None:
    """Score a file of events; - is standard input."""
    from ragmeter.app.commands.score import score

    raise SystemExit(score(load_settings(**options), file, output, fail_under))


@main.command()
@click.option("--prometheus", metavar="URL", help="Also check its target, rules and retention.")
@click.option("--selector", default="", help="Matchers that tell this install from others there.")
@click.option("--show-prompt", is_flag=True, help="Print what the judge would be sent.")
@with_settings
def check(prometheus: str | None, selector: str, show_prompt: bool, **options: Any) -> None:
    """Try the settings and connections, and say which metrics recent events allow."""
    from ragmeter.app.commands.check import check

    raise SystemExit(check(lambda: load_settings(**options), prometheus, selector, show_prompt))


@main.command()
@click.argument("file", type=click.File("rb"))
@with_settings
def calibrate(file: BinaryIO, **options: Any) -> None:
    """Compare the judge and the cheap scorers with a file's reference ids."""
    from ragmeter.app.commands.calibrate import calibrate

    raise SystemExit(calibrate(load_settings(**options), file))


@main.command()
def schema() -> None:
    """Print the JSON Schema of an event."""
    import json

    from ragmeter.model.fields import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


main.add_command(rules)
main.add_command(fetch_model)
main.add_command(inspect)
main.add_command(compare)
main.add_command(explain)
