"""One retrieval with its text and verdicts."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from ragmeter.analysis.excerpt import MAX_CHARACTERS, Excerpt, shorten
from ragmeter.app.terminal.text import band, plain, table
from ragmeter.model.result import Score

T = TypeVar("T")


def describe(excerpt: Excerpt, metric: str | None) -> Group:
    """The verdicts shown are those of `metric`. Only an empty retrieval can do without one."""
    score = excerpt.scores[metric] if metric else None
    title = ("no score", "bold red")
    if metric and score:
        title = (f"{score.value:.2f} {metric}", f"bold {band(metric, score.value)}")
    names = f"  pipeline {short(excerpt.pipeline)}  event {short(excerpt.event_id)}"
    rows = numbered(width=10)
    for name, fact in _facts(excerpt, metric):
        if fact:
            rows.add_row(name, Text(fact))
    for row in chunk_rows(excerpt, score):
        rows.add_row(*row)
    return Group(Text.assemble(title, names), rows)


def numbered(width: int) -> Table:
    """For rows of a name or a rank, and a text."""
    rows = table(Column(style="dim", justify="right", min_width=width), Column(overflow="fold"))
    rows.show_header = False
    return rows


def moment(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(timestamp))


def _facts(excerpt: Excerpt, metric: str | None) -> Iterator[tuple[str, str]]:
    where = [plain(excerpt.source)]
    if excerpt.timestamp:
        where.insert(0, moment(excerpt.timestamp))
    if excerpt.trace_id:
        where.append(f"trace {excerpt.trace_id}")
    yield "at", "  ".join(where)
    yield "labels", short(", ".join(f"{key}={value}" for key, value in excerpt.labels.items()))
    others = (f"{name} {s.value:.2f}" for name, s in excerpt.scores.items() if name != metric)
    yield "also", ", ".join(map(plain, others))
    yield "question", short(excerpt.question or "")
    yield "response", short(excerpt.response or "")
    yield "reference", short(excerpt.reference or "")
    yield "wanted", short(excerpt.wanted or "")


def chunk_rows(
    excerpt: Excerpt, score: Score | None, length: int = MAX_CHARACTERS
) -> Iterator[tuple[str, Text]]:
    if score and not score.verdicts:  # feedback says nothing about single chunks
        score = next((each for each in excerpt.scores.values() if each.verdicts), None)
    judged = next((s for s in (score, *excerpt.scores.values()) if s and s.reasons), None)
    for rank, chunk in enumerate(excerpt.chunks):
        name = "" if chunk.id is None else f"[{short(chunk.id, length)}] "
        text = f" {name}{short(chunk.text or '', length)}"
        yield str(rank + 1), Text.assemble(_mark(score, rank), text)
        if judged and (reason := _at(judged.reasons or (), rank)) is not None:
            yield "judge", Text.assemble(_mark(judged, rank), (f" {short(reason)}", "italic"))
    if more := excerpt.chunk_count - len(excerpt.chunks):
        yield "", Text(f"and {more:,} more chunks", "dim")
    if not excerpt.chunks:
        yield "", Text("nothing was retrieved", "red")


def _mark(score: Score | None, rank: int) -> Text:
    """Relevant or not, or the chance of it."""
    if not score or (verdict := _at(score.verdicts, rank)) is None:
        return Text("  ?")
    word = {0.0: "no", 1.0: "yes"}.get(verdict, f"{verdict:.0%}")
    return Text(f"{word:>3}", "green" if verdict >= 0.5 else "red")


def _at(items: Sequence[T], index: int) -> T | None:
    return items[index] if index < len(items) else None


def short(value: object, length: int = MAX_CHARACTERS) -> str:
    return plain(shorten(str(value), length))
