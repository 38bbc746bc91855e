"""The page's charts, as SVG. They hold numbers and times, and none of the users' text."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

import leather
import numpy as np
from markupsafe import Markup

from ragmeter.analysis.estimate import Mask, Values
from ragmeter.analysis.traffic import Traffic

# The style sheet finds the marks by these colours.
BEFORE, AFTER, CHANGE = "#64748b", "#ea580c", "#0f172a"
POINTS, FEWEST_POINTS, EVENTS_PER_POINT = 48, 4, 10
BINS = 10
MAX_DISTRIBUTIONS = 3
DAY = 86_400
TIME_STEPS = (1, 5, 15, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, DAY, 7 * DAY)

leather.theme.margin = 0.0
leather.theme.tick_font_char_width = 10


class Chart(NamedTuple):
    title: str
    svg: Markup


class _Exact(NamedTuple):
    """A scale for leather, whose own would widen the range to round numbers."""

    low: float
    high: float

    def contains(self, value: float) -> bool:
        return self.low <= value <= self.high

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (value - self.low) / (self.high - self.low), 1)

    def ticks(self) -> list[float]:
        """A few round numbers that enclose the range."""
        least = (self.high - self.low) / 4
        unit = 10 ** math.floor(math.log10(least))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
        numbers = range(math.floor(self.low / step), math.ceil(self.high / step) + 1)
        return [round(number * step, 9) for number in numbers]


def trend(traffic: Traffic) -> Chart | None:
    """Over time if the sides follow each other, and otherwise in the order of the events."""
    if not traffic.lead:
        return None
    scores, places = traffic.scores(traffic.lead), traffic.column(lambda row: row.time)
    # A comparison with NaN is false, so a missing time also leads to the order.
    timed = bool(np.median(places[traffic.after]) > places[traffic.before].max())
    if not timed:
        places = np.arange(len(scores), dtype=float)
    start, end, change = places.min(), places.max(), places[traffic.after].min()
    scored = ~np.isnan(scores)
    sides = [
        _means(places[side & scored], scores[side & scored], end - start)
        for side in (traffic.before, traffic.after)
    ]
    means = [mean for side in sides for _, mean in side]
    ticks = _Exact(max(0, min(means) - 0.02), min(1, max(means) + 0.02)).ticks()
    chart = leather.Chart()
    chart.set_x_scale(_Exact(start, end))
    chart.set_y_scale(_Exact(ticks[0], ticks[-1]))
    chart.add_y_axis(ticks, lambda value, *_: f"{value:.2f}")
    if timed:
        form = "%m-%d %H:%M" if end - start > DAY else "%H:%M" if end - start > 600 else "%H:%M:%S"
        step = next((s for s in TIME_STEPS if (end - start) / s < 8), (end - start) / 8)
        marks = np.arange(math.ceil(start / step) * step, end, step).tolist() or [start]
        chart.add_x_axis(marks, lambda value, *_: time.strftime(form, time.gmtime(value)))
    else:
        names = {change / 2: "before", (change + end) / 2: "after"}
        chart.add_x_axis(list(names), lambda value, *_: names[value])
    chart.add_line([(change, ticks[0]), (change, ticks[-1])], stroke_color=CHANGE, width=1)
    for points, colour in zip(sides, (BEFORE, AFTER), strict=True):
        chart.add_line(points, stroke_color=colour, width=2)
        chart.add_dots(points, fill_color=colour, radius=2.5)
    order = "over time (UTC)" if timed else "in the order of the events"
    return Chart(f"{traffic.lead.name} {order}", _svg(chart, 960, 200))


def _means(places: Values, values: Values, span: float) -> list[tuple[float, float]]:
    count = max(FEWEST_POINTS, round(POINTS * np.ptp(places) / span))
    count = max(1, min(count, len(values) // EVENTS_PER_POINT))
    groups = np.array_split(np.argsort(places, kind="stable"), count)
    return [(float(np.median(places[group])), float(values[group].mean())) for group in groups]


def distributions(traffic: Traffic) -> Iterator[Chart]:
    for metric in traffic.metrics[:MAX_DISTRIBUTIONS]:
        yield _histogram(traffic, metric.name, traffic.scores(metric), 1)
    lengths = traffic.column(lambda row: row.shape.get("chunk_length"))
    if all(np.nansum(lengths[side]) for side in (traffic.before, traffic.after)):
        top = _Exact(0, max(1, np.nanquantile(lengths, 0.99))).ticks()[-1]
        yield _histogram(traffic, "characters in a chunk", lengths, top)


def _histogram(traffic: Traffic, title: str, values: Values, top: float) -> Chart:
    edges = np.linspace(0, top, BINS + 1)

    def outline(side: Mask) -> list[tuple[float, float]]:
        counts, _ = np.histogram(np.minimum(values[side & ~np.isnan(values)], top), edges)
        heights = [0, *np.repeat(counts / counts.sum(), 2).tolist(), 0]
        return list(zip(np.repeat(edges, 2).tolist(), heights, strict=True))

    outlines = outline(traffic.before), outline(traffic.after)
    ticks = _Exact(0, max(share for each in outlines for _, share in each)).ticks()
    chart = leather.Chart()
    chart.set_x_scale(_Exact(0, top))
    chart.set_y_scale(_Exact(0, ticks[-1]))
    chart.add_x_axis([0, top / 2, top], lambda value, *_: f"{value:,g}")
    chart.add_y_axis(ticks, lambda value, *_: f"{value:.0%}")
    for points, colour in zip(outlines, (BEFORE, AFTER), strict=True):
        chart.add_line(points, stroke_color=colour, width=1.5)
    return Chart(title, _svg(chart, 220, 160))


def _svg(chart: leather.Chart, width: int, height: int) -> Markup:
    root = ElementTree.Element("svg", viewBox=f"0 6 {width + 20} {height - 4}", role="img")
    root.append(chart.to_svg_group(width, height))
    for group in root.iter("g"):  # the page has its own legend
        for entry in [each for each in group if [part.tag for part in each] == ["rect", "text"]]:
            group.remove(entry)
    return Markup(ElementTree.tostring(root, encoding="unicode"))
