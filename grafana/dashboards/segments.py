"""The values of the watched labels that are furthest behind."""

from grafana_foundation_sdk.builders.dashboard import Row

from grafana.dashboards import panels
from grafana.dashboards.board import Board
from grafana.dashboards.chosen import of_pipeline
from grafana.dashboards.promql import across, ratio

SHOWN = 10
COLUMNS = ["label", "value", "metric", "against", "window"]


def segments(board: Board) -> None:
    board.with_row(Row("Segments"))
    row = ", ".join(COLUMNS)

    def figure(name: str, by: str = row) -> str:
        return across("max", of_pipeline(f"segment:{name}"), by)

    drop, limit = figure("drop"), figure("detectable_drop")
    clearest = f"topk by (job, label, value) (1, {ratio(drop, limit)})"
    worst = f"topk by (job) ({SHOWN}, {clearest})"

    def of_worst(expr: str) -> str:
        return f"{expr} and {worst}"

    means = figure("mean", by="label, value, metric, window")
    now = f"(0 * {drop} + ignoring (against) group_left () {means})"
    table = panels.sheet(
        "Worst segments",
        f"The {SHOWN} values of the labels in `prometheus.labels` that are nearest to a warning, "
        "each in its clearest window. A value is held against its own past or, while it is new, "
        "against the others. At 100% of its limit it has fallen behind.",
        COLUMNS,
        {
            "% of limit": f"sort_desc(round(100 * {worst}))",
            "now": of_worst(now),
            "behind by": of_worst(drop),
            "limit": of_worst(limit),
        },
    )
    board.line(9, table)
