"""Retrieval quality: whether it is fine, since when it is not, and where it fell."""

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model

from grafana.dashboards import panels
from grafana.dashboards.board import Board, any_of, firing_alerts, instance, variable
from grafana.dashboards.chosen import (
    NO_SCORES,
    PIPELINE,
    RECENT,
    SCORE,
    floor,
    of_pipeline,
    recorded,
)
from grafana.dashboards.panels import colored, steps
from grafana.dashboards.promql import across, scraped, select
from grafana.dashboards.scores import each_metric, evidence, traffic, trend
from grafana.dashboards.segments import segments
from grafana.dashboards.shape import shape
from grafana.dashboards.sides import sides
from ragmeter.metrics.registry import metrics
from ragmeter.model.metric import FLOOR, GOOD
from ragmeter.rules.estimate import WINDOWS

DEFAULT_WINDOW = "15m"

STATES = {
    0: ("Steady", "green"),
    1: ("Learning", "blue"),
    2: ("No scores", "gray"),
    3: ("Below floor", "orange"),
    4: ("Drifting", "red"),
    5: ("Segment behind", "yellow"),
    6: ("Shape changed", "yellow"),
    7: ("Answers changed", "yellow"),
}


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
        .expr(across("group", f"{of_pipeline('drift:retrieval')} > 0"))
        .title_format("Drift")
        .step("60s")
    )
    for section in (_first_screen, sides, shape, segments, evidence, traffic, each_metric):
        section(board)
    return board.build()


def _status(which: str) -> str:
    """The key in STATES of each pipeline. It reads no alert, so it works whoever evaluates them."""

    def where(name: str, *matchers: str, test: str = "") -> str:
        return across("group", select(f"ragmeter:{name}", which, *matchers) + test, "pipeline")

    scored = where("score:count", f'window="{DEFAULT_WINDOW}"')
    first_that_holds = {
        4: where("drift:retrieval", test=" > 0"),
        3: where("floor:report"),
        5: where("segment:state", test=" > 0"),
        6: where("shape:state", test=" > 0"),
        7: where("drift:answers"),
        0: f"{where('drift:detectable_drop')} and {scored}",
        1: scored,
        2: where("events:recent"),
    }
    return "\nor ".join(f"{state} * {expr}" for state, expr in first_that_holds.items())


def _first_screen(board: Board) -> None:
    now, least = recorded("score:estimate", SCORE, RECENT), floor()
    scores = panels.figure(
        "Scores now",
        f"Each metric's mean over the window: red below its floor or {FLOOR}, yellow up to {GOOD}, "
        "green above. The reranker's has its own scale, and is green above its floor. A blue "
        "metric has no floor, and only its changes have a meaning.",
        {
            "{{metric}}": f"{now} >= {least}",
            "{{metric}}, below floor": f"{now} < {least}",
            "{{metric}}, no floor": f"{now} unless {least}",
        },
        unit="none",
        empty=NO_SCORES,
    )
    own_scale = [m.name for m in metrics().values() if m.floor and m.floor < FLOOR]
    board.line(
        4,
        panels.light(
            "Status",
            "The first that holds. **Drifting**: retrieval got worse. **Below floor**: a mean is "
            "under its floor. **Segment behind**, **Shape changed**, **Answers changed**: see "
            "their sections. **Learning**: too few scores to see drift yet. "
            f"**No scores**: none in {DEFAULT_WINDOW}.",
            _status(PIPELINE),
            STATES,
            empty="No events, or no recording rules",
        ),
        scores.decimals(2)
        .text_mode(style.BigValueTextMode.VALUE_AND_NAME)
        .thresholds(steps("red", {FLOOR: "yellow", GOOD: "green"}))
        .with_override(*colored(own_scale, "green"))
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
    means = trend(
        "$metric",
        "The mean over the window with its 95% interval, the baseline that drift is measured from, "
        "and the floor. For a sampled metric it estimates the mean of all events.",
        "score",
        NO_SCORES,
    )
    board.line(9, means.repeat("metric").repeat_direction("h").max_per_row(4))
