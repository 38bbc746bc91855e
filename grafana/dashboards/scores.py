"""Each metric in detail: what fell, which events got it, and how it is spread."""

from grafana_foundation_sdk.builders import dashboard, timeseries
from grafana_foundation_sdk.models import common as style

from grafana.dashboards import panels
from grafana.dashboards.board import Board
from grafana.dashboards.chosen import (
    BASELINE,
    METRIC,
    NO_BASELINE,
    NO_LABELS,
    NO_SCORES,
    PIPELINE,
    RECENT,
    SCORE,
    floor,
    recorded,
    total,
)
from grafana.dashboards.panels import colored, dashed, graph
from grafana.dashboards.promql import across, rate, ratio, select

COUNT = 'term="n"'
NO_RANKS = "No scores yet, or a metric that has no verdicts by rank"


def trend(title: str, about: str, measure: str, empty: str) -> timeseries.Panel:
    of = f'measure="{measure}"'
    queries = {
        "mean": recorded("score:estimate", of, RECENT),
        "upper 95%": recorded("score:upper95", of, RECENT),
        "lower 95%": recorded("score:lower95", of, RECENT),
        "baseline": recorded("score:estimate", of, BASELINE),
    } | ({"floor": floor()} if measure == "score" else {})
    dotted = {"fill": "dot", "dash": [0, 5]}
    panel = (
        graph(title, about, queries, unit="none", empty=empty)
        .max(1)
        .decimals(2)
        .show_points(style.VisibilityMode.NEVER)
        .with_override(*colored(["mean"], "blue"))
        .with_override(*colored(["upper 95%", "lower 95%"], "light-blue", lineStyle=dotted))
        .with_override(*dashed("baseline", "text"))
    )
    return panel.with_override(*dashed("floor", "red")) if "floor" in queries else panel


def evidence(board: Board) -> None:
    board.with_row(dashboard.Row("What fell, and what could be seen"))
    row = "metric, measure"
    figures = panels.sheet(
        "Against the baseline",
        "The window against the baseline, for each score and its share of relevant chunks. "
        "Either can drift, and then the last figure is the drop that began it.",
        ["metric", "measure"],
        {
            "now": recorded("score:estimate", RECENT, by=row),
            "± 95%": recorded("score:margin95", RECENT, by=row),
            "baseline": recorded("score:estimate", BASELINE, by=row),
            "change": f"-{recorded('drift:drop', RECENT, by=row)}",
            "floor": f'label_replace({floor()}, "measure", "score", "", "")',
            "events": f"round({recorded('sums:window', RECENT, COUNT, by=row)})",
            "drifted by": f"{recorded('drift:state', by=row)} > 0",
        },
    )
    drifted = colored(["drifted by"], "red", cellOptions={"type": "color-text"})
    board.line(9, figures.with_override(*drifted))
    detectable = select("ragmeter:drift:detectable_drop", PIPELINE, METRIC, SCORE)
    board.line(
        7,
        panels.bars(
            "History in the baseline",
            "Healthy traffic that each baseline holds, up to a week. A new judge model, prompt or "
            "`top_k` starts it again.",
            {"{{metric}}": recorded("baseline:seconds", SCORE)},
            unit="s",
            empty=NO_BASELINE,
        ),
        graph(
            "Smallest drop that would alert",
            "The drop in the mean score that this traffic and judge budget reveal within the "
            "window, and given any window. More events or verdicts lower it to the minimum drop.",
            {
                "{{metric}} in $window": recorded("drift:detectable_drop", SCORE, RECENT),
                "{{metric}} at best": across("min", detectable, "metric"),
            },
            unit="none",
            empty=NO_BASELINE,
        ).decimals(2),
        widths=(10, 14),
    )


def traffic(board: Board) -> None:
    board.with_row(dashboard.Row("Events"))
    marks = total("marks_total", METRIC, by="metric")
    passed = total("marks_total", METRIC, 'mark="passed"', by="metric")
    events = total("events_total")
    timely = f"({events} - {total('late_events_total')})"
    scored = total("score_count", METRIC, by="metric")
    board.line(
        8,
        graph(
            "Pass rate",
            "The share of events at or above the metric's pass mark.",
            {"{{metric}}": ratio(passed, marks)},
            unit="percentunit",
            empty="No metric with a pass mark. Those need references or a judge",
        ).max(1),
        graph(
            "Empty retrievals",
            "The share of events that retrieved nothing, and what is usual over a week.",
            {
                "empty": ratio(total("empty_retrievals_total"), timely),
                "usual": across("max", select("ragmeter:empty_share:usual", PIPELINE)),
            },
            unit="percentunit",
            empty="No events",
        )
        .axis_soft_max(0.05)
        .with_override(*dashed("usual", "text")),
        graph(
            "Events scored",
            "The share of events that got each metric. A sampled metric gets only its sample, and "
            "a late event counts for none.",
            {"{{metric}}": ratio(scored, events, " on (job) group_left ()")},
            unit="percentunit",
            empty=NO_SCORES,
        ).axis_soft_max(1),
    )


def each_metric(board: Board) -> None:
    def by_label(over: str) -> str:
        of = (METRIC, 'label="$label"')
        return ratio(
            total("label_score_sum_total", *of, by="$label", over=over),
            total("label_scores_total", *of, by="$label", over=over),
        )

    board.with_row(dashboard.Row("$metric").repeat("metric"))
    relevant = total("rank_relevant_total", METRIC, by="rank")
    board.line(
        8,
        panels.histogram_over_time(
            "Distribution of scores",
            "Events a minute in each tenth of the scale. A dot is one event: click it to open its "
            "trace. Dots need span export, and exemplar storage in Prometheus.",
            f"60 * {rate('ragmeter_score_bucket', PIPELINE, METRIC, by='le')}",
            empty=NO_SCORES,
        ),
        trend(
            "Share of relevant chunks",
            "Average precision sees order, not amount. This falls when relevant chunks go missing "
            "and the rest keep their order.",
            "relevant_share",
            "No scores yet, or set precision, which is itself this share",
        ),
    )
    board.line(
        8,
        graph(
            "Relevance by rank",
            "How often the chunk at each rank is relevant. Lines that close up mean that ranking "
            "got worse; lines that all fall mean that less is found.",
            {"rank {{rank}}": ratio(relevant, total("rank_chunks_total", METRIC, by="rank"))},
            unit="percentunit",
            empty=NO_RANKS,
        ).max(1),
        graph(
            "Mean by $label",
            "The mean score for each value of the event label chosen under Compare by.",
            {"{{$label}}": by_label("$window")},
            unit="none",
            empty=NO_LABELS,
        )
        .max(1)
        .decimals(2),
        panels.bars(
            "Worst by $label",
            "The ten values with the lowest mean score in the time range. A value with few events "
            "can be here by chance.",
            {"{{$label}}": f"sort(bottomk by (job) (10, {by_label('$__range')}))"},
            unit="none",
            empty=NO_LABELS,
        )
        .max(1)
        .decimals(2),
    )
