"""`ragmeter rules`: the rule files and dashboards for one installation."""

import re
from importlib.resources import files
from pathlib import Path

import click

from ragmeter.rules.options import Options

MATCHER = r"""\s*\w+\s*(?:=|!=|=~|!~)\s*(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)\s*"""
SELECTOR = re.compile(f"{MATCHER}(?:,{MATCHER})*")


@click.command(context_settings={"show_default": True})
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="ragmeter-rules",
    help="The folder to write to.",
)
@click.option("--selector", default=Options.selector, help="Matches the monitor's series.")
@click.option(
    "--min-drop",
    type=click.FloatRange(0, 1, min_open=True),
    default=Options.min_drop,
    help="The smallest drop in true precision that counts as drift.",
)
@click.option("--grafana-url", default=Options.grafana_url, help="Where alerts link to.")
@click.option("--runbook-url", default=Options.runbook_url, help="Your copy of the runbook.")
@click.option("--datasource-uid", default=Options.datasource_uid, help="Prometheus, in Grafana.")
def rules(
    output: Path,
    selector: str,
    min_drop: float,
    grafana_url: str,
    runbook_url: str,
    datasource_uid: str,
) -> None:
    """Write the rules for Prometheus and Grafana, and the dashboards."""
    from ragmeter.rules.files import write  # not at the top, so that `--help` is quick

    options = Options(
        selector=selector.strip().removeprefix("{").removesuffix("}").rstrip(", "),
        min_drop=str(min_drop),
        grafana_url=grafana_url.rstrip("/"),
        runbook_url=runbook_url,
        datasource_uid=datasource_uid,
    )
    if not SELECTOR.fullmatch(options.selector):
        example = f"""'{Options.selector}'"""
        raise click.BadParameter(
            f"expected label matchers, as in {example}", param_hint="--selector"
        )
    write(output, options)
    (output / "dashboards").mkdir(exist_ok=True)
    for dashboard in (files("ragmeter") / "dashboards").iterdir():
        (output / "dashboards" / dashboard.name).write_bytes(dashboard.read_bytes())
    click.echo(f"Wrote the rules and dashboards to {output}")
