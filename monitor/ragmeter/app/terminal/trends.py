"""The demo's view: each pipeline's scores, second by second."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from statistics import fmean

from rich.table import Column, Table
from rich.text import Text

from ragmeter.app.terminal.text import band, block, plain, table
from ragmeter.model.event import Refusal
from ragmeter.model.observation import Observation, Sample
from ragmeter.model.result import Result
from ragmeter.model.sink import Sink

SECONDS = 24
# "Now" covers this many seconds, or more where scores are few, as a judge's are.
NOW_SECONDS = 3
# Fewer scores than this show no fall.
ENOUGH = 30
NOTABLE_SHARE = 0.2


class Trend:
    def __init__(self, missed_seconds: int) -> None:
        self.pending: list[float] = []
        self.seconds = deque[list[float]]([[]] * min(missed_seconds, SECONDS), SECONDS)
        self.before: list[float] = []
        self.now: list[float] = []

    def tick(self, early: bool) -> None:
        if early:
            self.before += self.pending
        self.seconds.append(self.pending)
        self.pending, self.now = [], []
        for age, scores in enumerate(reversed(self.seconds)):
            if age < NOW_SECONDS or len(self.now) < ENOUGH:
                self.now += scores

    @property
    def fell(self) -> bool:
        return min(len(self.before), len(self.now)) >= ENOUGH and self.is_low(self.now)

    def is_low(self, scores: list[float]) -> bool:
        return fmean(scores) < (1 - NOTABLE_SHARE) * fmean(self.before)


class Trends(Sink):
    """Compares the present with the first `before_seconds`."""

    def __init__(self, before_seconds: float) -> None:
        self._before_seconds = before_seconds
        self._ticks = 0
        self._trends = defaultdict[tuple[str, str], Trend](lambda: Trend(self._ticks))

    def add(self, observations: Sequence[Observation], refusals: Sequence[Refusal]) -> None:
        for observation in observations:
            self._add(observation.result)

    def add_sample(self, sample: Sample) -> None:
        self._add(sample.result)

    def _add(self, result: Result) -> None:
        for metric, score in result.scores.items():
            self._trends[result.pipeline, metric].pending.append(score.value)

    def tick(self) -> None:
        """Ends a second."""
        self._ticks += 1
        for trend in self._trends.values():
            trend.tick(early=self._ticks <= self._before_seconds)

    def _rows(self) -> Iterator[tuple[str, str, Trend]]:
        """The pipeline with the fewest metrics is first, so that a short terminal shows it."""
        counts = Counter(pipeline for pipeline, _ in self._trends)
        for pipeline, metric in sorted(self._trends, key=lambda key: (counts[key[0]], key)):
            trend = self._trends[pipeline, metric]
            if trend.now:
                yield plain(pipeline), metric, trend

    def render(self) -> Table:
        rows = table(
            Column(no_wrap=True),
            Column(f"last {SECONDS} seconds", no_wrap=True, min_width=SECONDS),
            Column("before", justify="right", min_width=6),
            Column("now", justify="right", min_width=4),
            Column(min_width=1, style="bold red"),
        )
        rows.header_style = "dim"
        heading = None
        for pipeline, metric, trend in self._rows():
            if pipeline != heading:
                rows.add_row(Text(heading := pipeline, "bold"))
            bars = (_bar(metric, trend, scores) for scores in trend.seconds)
            figures = (_mean(metric, scores) for scores in (trend.before, trend.now))
            rows.add_row(metric, Text.assemble(*bars), *figures, "▼" * trend.fell)
            rows.add_row()  # or the bars would run into those below
        return rows

    def lines(self) -> Iterator[str]:
        for pipeline, metric, trend in self._rows():
            note = f" fell from {fmean(trend.before):.2f}" if trend.fell else ""
            yield f"{pipeline:<8} {metric:<40} {fmean(trend.now):.2f}{note}"


def _bar(metric: str, trend: Trend, scores: list[float]) -> Text:
    if not scores:
        return Text(" ")
    mean = fmean(scores)
    return Text(block(mean), "red" if trend.fell and trend.is_low(scores) else band(metric, mean))


def _mean(metric: str, scores: list[float]) -> Text:
    return Text(f"{fmean(scores):.2f}", band(metric, fmean(scores))) if scores else Text()
