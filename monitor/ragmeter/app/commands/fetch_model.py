"""`ragmeter fetch-model`."""

from pathlib import Path
from typing import Any

import click

from ragmeter.app.options import load_settings, with_settings


@click.command()
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Put it in this folder, which reranker.model can then name, and not in the cache.",
)
@with_settings
def fetch_model(output: Path | None, **options: Any) -> None:
    """Download reranker.model from the Hugging Face hub, and get it ready to run."""
    from ragmeter.reranker.fetch import fetch
    from ragmeter.reranker.folder import ModelError

    # Settings that list the reranker's metric would be refused while its model is missing.
    options["assignments"] += ("scoring.metrics=null",)
    if (model := load_settings(**options).reranker.model) is None:
        raise click.UsageError("reranker.model is null, so there is nothing to fetch")
    try:
        click.echo(f"{model} is ready in {fetch(model, output)}")
    except ModelError as error:
        raise click.ClickException(f"{model}: {error}") from None
