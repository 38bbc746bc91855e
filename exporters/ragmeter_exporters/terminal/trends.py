"""The demo's view: each pipeline's scores, second by second."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean

from rich.table import Column, Table
from rich.text import Text

from ragmeter.scoring.result import Result
from ragmeter_exporters.terminal.text import band, plain, sparkline, table

WIDTH = 26
BASELINE_POINTS = 6
RECENT_POINTS = 3
NOTABLE = 0.15


@dataclass
class Trend:
    pending: list[float] = field(default_factory=list)
    points: list[float] = field(default_factory=list)
    first: list[float] = field(default_factory=list)

    def tick(self) -> None:
        if self.pending:
            self.points = [*self.points, fmean(self.pending)][-WIDTH:]
            self.first = [*self.first, self.points[-1]][:BASELINE_POINTS]
            self.pending.clear()

    @property
    def now(self) -> float:
        return fmean(self.points[-RECENT_POINTS:])

    @property
    def note(self) -> str:
        drop = fmean(self.first) - self.now
        return f"▼ {drop:.2f}" if drop >= NOTABLE else ""


class Trends:
    def __init__(self) -> None:
        self._trends = defaultdict[tuple[str, str], Trend](Trend)

    def add(self, result: Result) -> None:
        for metric, score in result.scores.items():
            self._trends[result.pipeline, metric].pending.append(score.value)

    def tick(self) -> None:
        for trend in self._trends.values():
            trend.tick()

    def _rows(self) -> Iterator[tuple[str, str, Trend]]:
        for pipeline, metric in sorted(self._trends):
            if (trend := self._trends[pipeline, metric]).points:
                yield plain(pipeline), metric, trend

    def render(self) -> Table:
        rows = table(
            Column("pipeline and metric", no_wrap=True),
            Column(f"last {WIDTH} seconds", no_wrap=True, min_width=WIDTH),
            Column("now", no_wrap=True, min_width=4),
            Column("", no_wrap=True, min_width=6, style="bold red"),
        )
        heading = None
        for pipeline, metric, trend in self._rows():
            if pipeline != heading:
                rows.add_row()
                rows.add_row(Text(heading := pipeline, "bold"))
            now = Text(f"{trend.now:.2f}", band(metric, trend.now))
            rows.add_row(metric, sparkline(metric, trend.points), now, trend.note)
        return rows

    def lines(self) -> Iterator[str]:
        for pipeline, metric, trend in self._rows():
            yield f"{pipeline:<10} {metric:<42} {trend.now:.2f} {trend.note}".rstrip()
