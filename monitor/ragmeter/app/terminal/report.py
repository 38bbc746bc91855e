"""One pipeline's report, as `compare` and `explain` print it."""

from collections.abc import Iterator

from more_itertools import take
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from ragmeter.analysis.excerpt import Excerpt
from ragmeter.analysis.report import Example, Interval, Report
from ragmeter.app.terminal.retrieval import chunk_rows, numbered, short
from ragmeter.app.terminal.text import plain, table

STYLES = {
    "worse": "bold red",
    "better": "bold green",
    "same": "bold green",
    "unclear": "bold yellow",
}
LOSSES, CHUNKS, CHARACTERS = 3, 5, 90


def render(pipeline: str, report: Report) -> Group:
    return Group(*verdict_and_causes(pipeline, report), *_details(report))


def verdict_and_causes(pipeline: str, report: Report) -> Iterator[RenderableType]:
    since = f", changed at {report.changed_at}" if report.changed_at else ""
    yield Text(f"{short(pipeline)}: {report.verdict}{since}", STYLES[report.verdict])
    yield Text(plain(report.summary))
    counts = f"{report.events_before:,} events before, {report.events_after:,} after"
    yield Text(f"{counts}, {report.shared_questions:,} questions on both sides", "dim")
    yield Text("\nCauses, most likely first" if report.causes else "\nNo cause stands out.", "bold")
    causes = numbered(width=3)
    for rank, cause in enumerate(report.causes, 1):
        causes.add_row(str(rank), Text.assemble((f"{cause.kind}  ", "bold"), plain(cause.summary)))
        for example in cause.examples:
            causes.add_row("", Text(f"- {_title(example, report.metric)}", "dim"))
    yield causes


def _details(report: Report) -> Iterator[RenderableType]:
    if report.metrics:
        yield Padding(_metrics(report), (1, 0, 0, 0), expand=False)
    for heading, shown in (
        ("Questions that lost most", report.losses),
        ("Disliked by users", report.disliked),
    ):
        if shown:
            yield Text(f"\n{heading}", "bold")
        for example in shown[:LOSSES]:
            yield Text(_title(example, report.metric))
            yield _side_by_side(example, report.metric)
    yield ""


def _metrics(report: Report) -> Table:
    numbers = (
        Column(name, justify="right", no_wrap=True)
        for name in ("before", "after", "change", "95% interval")
    )
    rows = table(Column("metric", overflow="fold"), *numbers)
    for name, each in report.metrics.items():
        rows.add_row(name, f"{each.before:.3f}", f"{each.after:.3f}", *_cells(each))
        # Where all the questions are shared, all of the change is retrieval.
        if each.retrieval and each.questions and each.questions.low != each.questions.high:
            rows.add_row("  on the same questions", "", "", *_cells(each.retrieval), style="dim")
            rows.add_row("  from what users asked", "", "", *_cells(each.questions), style="dim")
    return rows


def _cells(interval: Interval) -> tuple[Text, str]:
    style = "red" if interval.high < 0 else "green" if interval.low > 0 else ""
    return Text(
        f"{interval.difference:+.3f}", style
    ), f"{interval.low:+.3f} to {interval.high:+.3f}"


def _title(example: Example, metric: str | None) -> str:
    after = example.after
    scores = (side.scores.get(metric or "") for side in (example.before, after) if side)
    values = " to ".join(f"{score.value:.2f}" for score in scores if score)
    question = short(after.question or f"event {after.event_id}", 2 * CHARACTERS)
    return f"{question} ({values})" if values else question


def _side_by_side(example: Example, metric: str | None) -> Table:
    sides = {"before": example.before, "after": example.after}
    shown = {name: _chunks(side, metric) for name, side in sides.items() if side}
    columns = table(*(Column(f"  {name}", header_style="dim", ratio=1) for name in shown))
    columns.expand = True
    columns.add_row(*shown.values())
    return columns


def _chunks(excerpt: Excerpt, metric: str | None) -> Table:
    rows = numbered(width=3)
    for row in take(CHUNKS, chunk_rows(excerpt, excerpt.scores.get(metric or ""), CHARACTERS)):
        rows.add_row(*row)
    return rows
