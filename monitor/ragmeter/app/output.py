"""Writes the findings of `compare` and `explain` as text, JSON or a page."""

from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from ragmeter.analysis.compare import Finding
from ragmeter.analysis.report import Comparison
from ragmeter.app.terminal.report import render
from ragmeter.app.terminal.text import console

STANDARD_OUTPUT = Path("-")


def show(findings: Sequence[Finding], output_format: str, html: Path | None) -> None:
    if html:
        from ragmeter.app.page import page_of  # its libraries are needed for nothing else

        page = page_of(findings).encode()
        with click.open_file(html, "wb") as file:
            file.write(page)
    if html == STANDARD_OUTPUT:
        return
    if output_format == "json":
        click.echo(msgspec.json.encode(Comparison({name: each for name, each, _ in findings})))
    else:
        output = console(stderr=False)
        for pipeline, report, _ in findings:
            output.print(render(pipeline, report))
