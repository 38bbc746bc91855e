"""Writes the committed rule files or, with --output, a set for one installation."""

from pathlib import Path
from typing import Any

import click

from grafana.rules.files import render
from grafana.rules.options import Options

ROOT = Path(__file__).parents[2]
COMMITTED = {
    ROOT / "grafana/generated": Options(),
    # The chart replaces these tokens.
    ROOT / "helm/ragmeter/files": Options(
        selector="__SELECTOR__",
        min_drop="__MIN_DROP__",
        grafana_url="__GRAFANA_URL__",
        runbook_url="__RUNBOOK_URL__",
        datasource_uid="__DATASOURCE_UID__",
        name="__NAME__",
    ),
}


def write(folder: Path, options: Options) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in render(options).items():
        (folder / name).write_text(text)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), help="A folder.")
@click.option("--selector", default=Options.selector, help="Matches the monitor's series.")
@click.option(
    "--min-drop",
    type=click.FloatRange(0, 1, min_open=True),
    default=Options.min_drop,
    help="The smallest drop that counts as drift.",
)
@click.option("--grafana-url", default=Options.grafana_url, help="Where alerts link to.")
@click.option("--runbook-url", default=Options.runbook_url, help="Your copy of the runbook.")
@click.option("--datasource-uid", default=Options.datasource_uid, help="Prometheus, in Grafana.")
def main(output: Path | None, min_drop: float, **choices: Any) -> None:
    options = Options(min_drop=str(min_drop), **choices)
    if not output and options != Options():
        raise click.UsageError("Options need --output, as the committed files keep the defaults.")
    for folder, chosen in ({output: options} if output else COMMITTED).items():
        write(folder, chosen)


if __name__ == "__main__":
    main()
