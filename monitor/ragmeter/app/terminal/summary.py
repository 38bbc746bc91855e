"""The table that `ragmeter score` ends with."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from ragmeter.app.terminal.text import band, block, plain, table
from ragmeter.metrics import registry
from ragmeter.model.observation import OTHER
from ragmeter.model.result import Result, Score
from ragmeter_exporters.prometheus.families import Histogram
from ragmeter_exporters.prometheus.scores import EDGES

Z = 1.96
MAX_PIPELINES = 1_000


class Tally:
    def __init__(self) -> None:
        self.histogram = Histogram(EDGES)
        self.count = 0
        self.squares = 0.0
        self.passed: int | None = None

    def add(self, score: Score) -> None:
        self.histogram.observe(score.value)
        self.count += 1
        self.squares += score.value**2
        if score.passed is not None:
            self.passed = (self.passed or 0) + score.passed

    @property
    def mean(self) -> float:
        return self.histogram.sum / self.count

    def interval(self) -> tuple[float, float]:
        """95%, after Agresti and Coull: a few added 0s and 1s keep a small sample honest."""
        count = self.count + Z**2
        centre = (self.histogram.sum + Z**2 / 2) / count
        variance = max(0.0, (self.squares + Z**2 / 2) / count - centre**2)
        margin = Z * math.sqrt(variance / count)
        return max(0.0, centre - margin), min(1.0, centre + margin)

    def shape(self) -> str:
        counts = self.histogram.counts[: len(EDGES)]
        return "".join(block(count / max(counts)) if count else "·" for count in counts)


class Summary:
    def __init__(self) -> None:
        self.pipelines: dict[str, defaultdict[str, Tally]] = {}
        self.skips = Counter[tuple[str, str]]()
        self.events = self.unscorable = 0

    def add(self, result: Result) -> None:
        self.events += 1
        self.unscorable += not result.scores
        if (tallies := self.pipelines.get(result.pipeline)) is None:
            name = result.pipeline if len(self.pipelines) < MAX_PIPELINES else OTHER
            tallies = self.pipelines.setdefault(name, defaultdict(Tally))
        for metric, score in result.scores.items():
            tallies[metric].add(score)
        for skip in result.skipped.items():
            self.skips[skip] += 1

    def failures(self) -> Counter[str]:
        """The scores that each sampled scorer failed to give."""
        failures = Counter[str]()
        for (name, reason), count in self.skips.items():
            if (metric := registry.metrics()[name]).is_failure(reason):
                failures[metric.sampled_by or name] += count
        return failures

    def render(self) -> Iterator[RenderableType]:
        for pipeline, tallies in sorted(self.pipelines.items()):
            if tallies:
                yield from (_table(pipeline, tallies), "")
        for (metric, reason), count in sorted(self.skips.items()):
            yield Text(f"skipped {metric} on {count:,}: {reason}", "dim")


def _table(pipeline: str, tallies: dict[str, Tally]) -> Table:
    numbers = ("events", "mean", "95% range", "pass")
    rows = table(
        Column(Text(plain(pipeline)), overflow="fold"),
        *(Column(name, justify="right", no_wrap=True) for name in numbers),
        Column("0   0.5   1", no_wrap=True),
    )
    for metric in registry.metrics():
        if tally := tallies.get(metric):
            rows.add_row(
                metric,
                f"{tally.count:,}",
                Text(f"{tally.mean:.3f}", band(metric, tally.mean)),
                "{:.2f}–{:.2f}".format(*tally.interval()),
                "" if tally.passed is None else f"{tally.passed / tally.count:.0%}",
                tally.shape(),
            )
    return rows
