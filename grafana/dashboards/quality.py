"""Retrieval quality: whether it is fine, since when it is not, and where it fell."""

from grafana_foundation_sdk.builders import dashboard, timeseries
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model

from grafana.dashboards import panels
from grafana.dashboards.board import Board, any_of, firing_alerts, instance, variable
from grafana.dashboards.panels import colored, dashed, graph, steps
from grafana.dashboards.promql import across, increase, rate, ratio, scraped, select
from ragmeter.metrics.registry import metrics
from ragmeter.model.metric import FLOOR, GOOD
from ragmeter.rules.estimate import WINDOWS

PIPELINE, METRIC = 'pipeline="$pipeline"', 'metric=~"$metric"'
RECENT, BASELINE, SCORE = 'window="$window"', 'window="baseline"', 'measure="score"'
COUNT = 'term="n"'
DEFAULT_WINDOW = "15m"

STATES = {
    0: ("Steady", "green"),
    1: ("Learning", "blue"),
    2: ("No scores", "gray"),
    3: ("Below floor", "orange"),
    4: ("Drifting", "red"),
}
NO_SCORES = "No scores yet. They need events with references, a response or a judge"
NO_BASELINE = "No baseline yet. It needs ten minutes of scores, or more on light traffic"
NO_RANKS = "No scores yet, or set precision, whose ranks are those of id_based_average_precision"
NO_LABELS = "No labels: list keys of your events' labels in prometheus.labels"


def quality() -> model.Dashboard:
    board = Board("ragmeter-quality", "Whether retrieval is fine, and since when it is not.")
    # Hidden, because estimates and alerts always cover all replicas.
    board.with_variable(instance().hide(model.VariableHide.HIDE_VARIABLE))
    pipelines = scraped("ragmeter_events_total", 'pipeline!="_unknown"')
    board.with_variable(variable("pipeline", pipelines))
    board.with_variable(any_of(variable("metric", scraped("ragmeter_score_count", PIPELINE))))
    board.with_variable(
        dashboard.CustomVariable("window")
        .label("Window")
        .description("The time over which each point is averaged.")
        .values(",".join(WINDOWS))
        .options([model.VariableOption(name == DEFAULT_WINDOW, name, name) for name in WINDOWS])
        .current(model.VariableOption(True, DEFAULT_WINDOW, DEFAULT_WINDOW))
    )
    labelled = scraped("ragmeter_label_scores_total", PIPELINE)
    board.with_variable(variable("label", labelled).label("Compare by"))
    board.annotation(
        dashboard.AnnotationQuery()
        .name("Drift")
        .datasource(panels.DATASOURCE)
        .enable(True)
        .icon_color("red")
        .expr(across("group", f"{select('ragmeter:drift:state', PIPELINE)} > 0"))
        .title_format("Drift")
        .step("60s")
    )
    for section in (_first_screen, _evidence, _traffic, _each_metric):
        section(board)
    return board.build()


def _recorded(name: str, *matchers: str, by: str = "metric") -> str:
    """`max` only drops labels: a window holds one method at a time."""
    return across("max", select(f"ragmeter:{name}", PIPELINE, METRIC, *matchers), by)


def _floor() -> str:
    floors = scraped("ragmeter_score_threshold", PIPELINE, METRIC, 'kind="floor"')
    return across("max", floors, "metric")


def _sum(counter: str, *matchers: str, by: str = "", over: str = "$window") -> str:
    return increase(f"ragmeter_{counter}", PIPELINE, *matchers, over=over, by=by)


def _status(which: str) -> str:
    """The key in STATES of each pipeline. It reads no alert, so it works whoever evaluates them."""

    def where(name: str, *matchers: str, test: str = "") -> str:
        return across("group", select(f"ragmeter:{name}", which, *matchers) + test, "pipeline")

    scored = where("score:count", f'window="{DEFAULT_WINDOW}"')
    first_that_holds = {
        4: where("drift:state", test=" > 0"),
        3: where("floor:report"),
        0: f"{where('drift:detectable_drop')} and {scored}",
        1: scored,
        2: where("events:recent"),
    }
    return "\nor ".join(f"{state} * {expr}" for state, expr in first_that_holds.items())


def _trend(title: str, about: str, measure: str, empty: str) -> timeseries.Panel:
    of = f'measure="{measure}"'
    queries = {
        "mean": _recorded("score:estimate", of, RECENT),
        "upper 95%": _recorded("score:upper95", of, RECENT),
        "lower 95%": _recorded("score:lower95", of, RECENT),
        "baseline": _recorded("score:estimate", of, BASELINE),
    } | ({"floor": _floor()} if measure == "score" else {})
    dotted = {"fill": "dot", "dash": [0, 5]}
    trend = (
        graph(title, about, queries, unit="none", empty=empty)
        .max(1)
        .decimals(2)
        .show_points(style.VisibilityMode.NEVER)
        .with_override(*colored(["mean"], "blue"))
        .with_override(*colored(["upper 95%", "lower 95%"], "light-blue", lineStyle=dotted))
        .with_override(*dashed("baseline", "text"))
    )
    return trend.with_override(*dashed("floor", "red")) if "floor" in queries else trend


def _first_screen(board: Board) -> None:
    now, floor = _recorded("score:estimate", SCORE, RECENT), _floor()
    scores = panels.figure(
        "Scores now",
        f"Each metric's mean over the window: red below its floor or {FLOOR}, yellow up to {GOOD}, "
        "green above. A blue metric has no floor, and only its changes have a meaning.",
        {
            "{{metric}}": f"{now} >= {floor}",
            "{{metric}}, below floor": f"{now} < {floor}",
            "{{metric}}, no floor": f"{now} unless {floor}",
        },
        unit="none",
        empty=NO_SCORES,
    )
    board.line(
        4,
        panels.light(
            "Status",
            "**Drifting**: a score fell from its baseline, beyond noise. **Below floor**: a mean "
            "is under its floor, beyond noise. **Learning**: too few scores to see drift yet. "
            f"**No scores**: none in {DEFAULT_WINDOW}.",
            _status(PIPELINE),
            STATES,
            empty="No events, or no recording rules",
        ),
        scores.decimals(2)
        .text_mode(style.BigValueTextMode.VALUE_AND_NAME)
        .thresholds(steps("red", {FLOOR: "yellow", GOOD: "green"}))
        .with_override(*colored([f"{metric}, below floor" for metric in metrics()], "red"))
        .with_override(*colored([f"{metric}, no floor" for metric in metrics()], "blue")),
        widths=(4, 20),
    )
    board.line(
        6,
        firing_alerts(),
        panels.timeline(
            "Every pipeline",
            "The status of each of this install's pipelines over time.",
            {"{{pipeline}}": _status('pipeline!="_unknown"')},
            STATES,
            empty="No events, or no recording rules",
        ),
    )
    trend = _trend(
        "$metric",
        "The mean over the window with its 95% interval, the baseline that drift is measured from, "
        "and the floor. For a judged metric it estimates what the judge would say of all events.",
        "score",
        NO_SCORES,
    )
    board.line(9, trend.repeat("metric").repeat_direction("h").max_per_row(4))


def _evidence(board: Board) -> None:
    board.with_row(dashboard.Row("What fell, and what could be seen"))
    row = "metric, measure"
    figures = panels.sheet(
        "Against the baseline",
        "The window against the baseline, for each score and its share of relevant chunks. "
        "Either can drift, and then the last figure is the drop that began it.",
        ["metric", "measure"],
        {
            "now": _recorded("score:estimate", RECENT, by=row),
            "± 95%": _recorded("score:margin95", RECENT, by=row),
            "baseline": _recorded("score:estimate", BASELINE, by=row),
            "change": f"-{_recorded('drift:drop', RECENT, by=row)}",
            "floor": f'label_replace({_floor()}, "measure", "score", "", "")',
            "events": f"round({_recorded('sums:window', RECENT, COUNT, by=row)})",
            "drifted by": f"{_recorded('drift:state', by=row)} > 0",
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
            {"{{metric}}": _recorded("baseline:seconds", SCORE)},
            unit="s",
            empty=NO_BASELINE,
        ),
        graph(
            "Smallest drop that would alert",
            "The drop in the mean score that this traffic and judge budget reveal within the "
            "window, and given any window. More events or verdicts lower it to the minimum drop.",
            {
                "{{metric}} in $window": _recorded("drift:detectable_drop", SCORE, RECENT),
                "{{metric}} at best": across("min", detectable, "metric"),
            },
            unit="none",
            empty=NO_BASELINE,
        ).decimals(2),
        widths=(10, 14),
    )


def _traffic(board: Board) -> None:
    board.with_row(dashboard.Row("Events"))
    marks = _sum("marks_total", METRIC, by="metric")
    passed = _sum("marks_total", METRIC, 'mark="passed"', by="metric")
    events = _sum("events_total")
    timely = f"({events} - {_sum('late_events_total')})"
    scored = _sum("score_count", METRIC, by="metric")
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
                "empty": ratio(_sum("empty_retrievals_total"), timely),
                "usual": across("max", select("ragmeter:empty_share:usual", PIPELINE)),
            },
            unit="percentunit",
            empty="No events",
        )
        .axis_soft_max(0.05)
        .with_override(*dashed("usual", "text")),
        graph(
            "Events scored",
            "The share of events that got each metric. A judged metric gets only the sample, and "
            "a late event counts for none.",
            {"{{metric}}": ratio(scored, events, " on (job) group_left ()")},
            unit="percentunit",
            empty=NO_SCORES,
        ).axis_soft_max(1),
    )


def _each_metric(board: Board) -> None:
    def by_label(over: str) -> str:
        of = (METRIC, 'label="$label"')
        return ratio(
            _sum("label_score_sum_total", *of, by="$label", over=over),
            _sum("label_scores_total", *of, by="$label", over=over),
        )

    board.with_row(dashboard.Row("$metric").repeat("metric"))
    relevant = _sum("rank_relevant_total", METRIC, by="rank")
    board.line(
        8,
        panels.histogram_over_time(
            "Distribution of scores",
            "Events a minute in each tenth of the scale. A dot is one event: click it to open its "
            "trace. Dots need span export, and exemplar storage in Prometheus.",
            f"60 * {rate('ragmeter_score_bucket', PIPELINE, METRIC, by='le')}",
            empty=NO_SCORES,
        ),
        _trend(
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
            {"rank {{rank}}": ratio(relevant, _sum("rank_chunks_total", METRIC, by="rank"))},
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
