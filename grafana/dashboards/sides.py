"""The signals together, by what each compares the chunks with."""

from typing import get_args

from grafana_foundation_sdk.builders.dashboard import Row

from grafana.dashboards import panels
from grafana.dashboards.board import Board
from grafana.dashboards.chosen import NO_BASELINE, RECENT, SCORE, of_pipeline
from grafana.dashboards.promql import across, ratio
from ragmeter.model.metric import Side
from ragmeter.rules.sides import metrics_of


def _with_side(expr: str) -> str:
    """Each metric's largest value, with its side as a label."""
    expr = across("max", expr, "metric")
    for side in get_args(Side):
        names = "|".join(metrics_of(side))
        expr = f'label_replace({expr}, "side", "{side}", "metric", "{names}")'
    return expr


def sides(board: Board) -> None:
    board.with_row(Row("The sides together"))
    legend = "{{side}}: {{metric}}"
    nearness = ratio(of_pipeline("drift:drop"), of_pipeline("drift:detectable_drop"))
    board.line(
        8,
        panels.graph(
            "Change by side",
            "Each score's mean over the window, less its baseline. When all fall, retrieval got "
            "worse. When only the answer side does, look at the generator or its prompt. When "
            "only the lexical score does, the retriever may have stopped matching words. The "
            "user side is their feedback.",
            {legend: _with_side(f"-{of_pipeline('drift:drop', SCORE, RECENT)}")},
            unit="none",
            empty=NO_BASELINE,
            from_zero=False,
        )
        .decimals(2)
        .axis_centered_zero(True)
        .axis_soft_max(0.05),
        panels.bars(
            "Way to the limit",
            "Each signal's drop as a share of the drop that would count as drift, in the window "
            "where it is clearest. This allows for noise, and for how much each signal shows.",
            {legend: _with_side(f"clamp_min({nearness}, 0)")},
            unit="percentunit",
            empty=NO_BASELINE,
        )
        .max(1)
        .color_scheme(panels.by_thresholds())
        .thresholds(panels.steps("green", {0.7: "yellow", 1: "red"})),
        widths=(14, 10),
    )
