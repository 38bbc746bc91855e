"""Reads the committed dashboards, and asks Prometheus for their data as Grafana would."""

import json
import re
from collections import defaultdict

from grafana.dashboards.__main__ import FOLDERS
from ragmeter.rules.files import render

BOARDS = {file.stem: json.loads(file.read_text()) for file in sorted(FOLDERS[0].glob("*.json"))}
QUALITY, HEALTH = BOARDS["ragmeter-quality"], BOARDS["ragmeter-health"]
VARIABLE = re.compile(r"\$(\w+)")
LABEL_VALUES = re.compile(r"label_values\((.+), (\w+)\)")


def panels(board):
    return [panel for panel in board["panels"] if panel["type"] != "row"]


def variables(board):
    return {variable["name"]: variable for variable in board["templating"]["list"]}


def fill(text, values):
    return VARIABLE.sub(lambda found: values[found[1]], text)


def minutes(duration):
    return int(duration[:-1]) * {"s": 1 / 60, "m": 1, "h": 60}[duration[-1]]


def rate_interval_minutes(target):
    """What Grafana makes of `$__rate_interval` in a short time range, with default settings."""
    return 4 * minutes(target.get("interval", "15s"))


class Viewer:
    """One view of a dashboard, from `start` to `end` in seconds since the epoch.

    `rules` are the options of the loaded rules, whose speed also shortens the window's range.
    A variable that is not `chosen` starts as it does in Grafana.
    """

    def __init__(self, prometheus, rules, board, start, end, **chosen):
        self.prometheus, self.rules, self.board = prometheus, rules, board
        self.start, self.end = start, end
        self.values = {"__rate_interval": rules.time(8), "__range": f"{round(end - start)}s"}
        self.choices = {}
        for name, variable in variables(board).items():
            if variable["type"] == "query":
                series, label = LABEL_VALUES.fullmatch(variable["query"]).groups()
                match = {"match[]": fill(series, self.values)}
                self.choices[name] = prometheus.api(f"label/{label}/values", **match)
                first = next(iter(self.choices[name]), "")
                self.values[name] = variable["allValue"] if variable.get("includeAll") else first
            elif variable["type"] == "custom":
                self.values[name] = variable["current"]["value"]
            if name in chosen:
                self.values[name] = chosen[name]

    def panel(self, title):
        (panel,) = (panel for panel in panels(self.board) if panel["title"] == title)
        return panel

    def promql(self, expr):
        if "[$window]" in expr:
            window = self.rules.time(minutes(self.values["window"]))
            expr = expr.replace("[$window]", f"[{window}]")
        return fill(expr, self.values)

    def instant(self, expr):
        return self.prometheus.api("query", query=self.promql(expr), time=self.end)["result"]

    def range(self, expr):
        # Counted back from the end, so that the last point is the present.
        span = {"start": self.end - int(self.end - self.start), "end": self.end, "step": 1}
        return self.prometheus.api("query_range", query=self.promql(expr), **span)["result"]

    def _series(self, title, ask):
        for target in self.panel(title)["targets"]:
            for series in ask(target["expr"]):
                labels = series["metric"]
                legend = fill(target["legendFormat"], self.values)
                template = re.sub(r"\{\{(\w+)\}\}", r"{\1}", legend)
                yield " ".join(template.format_map(defaultdict(str, labels)).split()), series

    def now(self, title):
        """The panel's present values by legend."""
        return _unique(
            (name, float(s["value"][1])) for name, s in self._series(title, self.instant)
        )

    def lines(self, title):
        """The panel's series by legend, each as values by time."""
        return _unique(
            (name, {time: float(value) for time, value in series["values"]})
            for name, series in self._series(title, self.range)
        )

    def rows(self, title, *labels):
        """A table's rows by the values of `labels`, each as values by column."""
        rows = {}
        for column, series in self._series(title, self.instant):
            row = rows.setdefault(tuple(map(series["metric"].get, labels)), {})
            assert column not in row
            row[column] = float(series["value"][1])
        return rows

    def words(self, title):
        """What a panel that maps its one value to words shows."""
        defaults = self.panel(title)["fieldConfig"]["defaults"]
        if not (values := self.now(title)):
            return defaults["noValue"]
        (value,) = values.values()
        return defaults["mappings"][0]["options"][f"{value:g}"]["text"]

    def drift_times(self):
        (annotation,) = self.board["annotations"]["list"]
        return [time for series in self.range(annotation["expr"]) for time, _ in series["values"]]


def _unique(pairs):
    pairs = list(pairs)
    assert len(dict(pairs)) == len(pairs), f"series share a legend: {pairs}"
    return dict(pairs)


def rule_files(folder, rules):
    """Writes the rules for these options, and returns what Prometheus's settings need."""
    texts = render(rules)
    names = ["recording-rules.yaml", "prometheus-alerts.yaml"]
    for name in names:
        (folder / name).write_text(texts[name])
    return {"rule_files": names}
