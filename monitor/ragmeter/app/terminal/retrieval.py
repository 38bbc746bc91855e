"""One retrieval with its text and verdicts, as `ragmeter inspect` shows it."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Group
from rich.table import Column
from rich.text import Text

from ragmeter.app.terminal.text import band, plain, table
from ragmeter.model.event import Event
from ragmeter.model.result import Result, Score

T = TypeVar("T")

MAX_CHARACTERS = 300
MAX_CHUNKS = 20


def describe(event: Event, result: Result, metric: str | None) -> Group:
    """The verdicts shown are those of `metric`. Only an empty retrieval can do without one."""
    score = result.scores[metric] if metric else None
    title = ("no score", "bold red")
    if metric and score:
        title = (f"{score.value:.2f} {metric}", f"bold {band(metric, score.value)}")
    names = f"  pipeline {_short(event.pipeline)}  event {_short(event.event_id)}"
    rows = table(Column(style="dim", justify="right", min_width=10), Column(overflow="fold"))
    rows.show_header = False
    for name, fact in _facts(event, result, metric):
        if fact:
            rows.add_row(name, Text(fact))
    for row in _chunks(event, result, score) if score else ():
        rows.add_row(*row)
    if event.retrieved_nothing:
        rows.add_row("", Text("nothing was retrieved", "red"))
    return Group(Text.assemble(title, names), rows)


def _facts(event: Event, result: Result, metric: str | None) -> Iterator[tuple[str, str]]:
    where = [str(event.source)]
    if event.timestamp:
        where.insert(0, time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(event.timestamp)))
    if result.trace_id:
        where.append(f"trace {result.trace_id}")
    yield "at", "  ".join(where)
    labels = {key: event.label(key) for key in event.labels or ()}
    yield "labels", _short(", ".join(f"{key}={value}" for key, value in labels.items() if value))
    others = (f"{name} {s.value:.2f}" for name, s in result.scores.items() if name != metric)
    yield "also", ", ".join(map(plain, others))
    yield "question", _short(event.user_input or "")
    yield "response", _short(event.response or "")
    yield "reference", _short(event.reference or "")
    yield "wanted", _short(", ".join(event.reference_context_ids or event.reference_contexts or ()))


def _chunks(event: Event, result: Result, score: Score) -> Iterator[tuple[str, Text]]:
    ids, texts = event.retrieved_context_ids or [], event.retrieved_contexts or []
    count = max(len(ids), len(texts))
    judged = next((s for s in (score, *result.scores.values()) if s.reasons), None)
    for rank in range(min(count, MAX_CHUNKS)):
        name = f"[{_short(ids[rank])}] " if rank < len(ids) else ""
        mark = _mark(score, rank)
        yield str(rank + 1), Text.assemble(mark, f" {name}{_short(_at(texts, rank) or '')}")
        if judged and (reason := _at(judged.reasons or (), rank)) is not None:
            yield "judge", Text.assemble(_mark(judged, rank), (f" {_short(reason)}", "italic"))
    if count > MAX_CHUNKS:
        yield "", Text(f"and {count - MAX_CHUNKS:,} more chunks", "dim")


def _mark(score: Score, rank: int) -> Text:
    """Relevant or not, or the chance of it."""
    if (verdict := _at(score.verdicts, rank)) is None:
        return Text("  ?")
    word = {0.0: "no", 1.0: "yes"}.get(verdict, f"{verdict:.0%}")
    return Text(f"{word:>3}", "green" if verdict >= 0.5 else "red")


def _at(items: Sequence[T], index: int) -> T | None:
    return items[index] if index < len(items) else None


def _short(value: object) -> str:
    text = " ".join(str(value).split())
    return plain(text[:MAX_CHARACTERS]) + "…" * (len(text) > MAX_CHARACTERS)
