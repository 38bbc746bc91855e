"""Recording rules that keep a baseline, and decide when a score has left it and come back.

They read their own past and never the alerts, so an alert's hold time or switch changes nothing.
"""

from ragmeter.rules.estimate import LONGEST, MIN_COUNT, SHORTEST, STEP, WINDOWS, events
from ragmeter.rules.options import (
    DAY,
    HOUR,
    PIPELINE,
    SCORE,
    WEEK,
    Options,
    Rule,
    labelled,
    record,
)

# The window whose sums are set aside, end to end, to make up the baseline.
SLICE = "15m"
# Standard errors that show a drop, and its end. Every window is tested each minute, so these are
# far above the 2 that would do for a single look.
DETECT_Z = 4.2
RECOVER_Z = 3.5
# Below this baseline the minimum drop shrinks in proportion, so that low scores can drift too.
LOW_SCORE = 0.25
# How long the baseline's freeze and the state of drift outlast a stopped Prometheus.
MEMORY = 2 * HOUR


def baseline(o: Options) -> list[Rule]:
    healthy = o.series("ragmeter:sums:healthy")
    healthy_n = o.series("ragmeter:sums:healthy", term="n")
    state = o.series("ragmeter:drift:state")
    minutes = WINDOWS[SLICE]
    week, longest, young = map(o.time, [WEEK, WINDOWS[LONGEST], 2 * WINDOWS[LONGEST]])
    n = o.series("ragmeter:sums:window", window=SLICE, term="n")
    previous = o.series("ragmeter:sums:window", window="baseline")
    return [
        record(
            "ragmeter:sums:healthy",
            f"""
            sum without (window) (
              {o.series("ragmeter:sums:window", window=SLICE)}
              or {labelled("term", {"seconds": f"0 * {n} + {minutes * 60}"})}
            )
            and on ({SCORE}) {n} > 0
            unless on ({SCORE}) present_over_time({healthy_n}[{o.time(minutes - 0.5)}])
            unless on ({PIPELINE}) max_over_time({state}[{o.time(minutes + STEP)}]) > 0
            """,
        ),
        record(
            "ragmeter:sums:window",
            f"""
            # Frozen during drift.
            sum without (window) (last_over_time({previous}[{o.time(MEMORY)}]))
            and on ({PIPELINE}) last_over_time({state}[{o.time(MEMORY)}]) > 0
            # The week before the longest window.
            or sum_over_time({healthy}[{week}] offset {longest})
            and ignoring (term) present_over_time({healthy_n}[{week}] offset {young})
            # Or all that a young pipeline has before the shortest.
            or sum_over_time({healthy}[{young}] offset {o.time(WINDOWS[SHORTEST])})
            """,
            window="baseline",
        ),
        record(
            "ragmeter:baseline:seconds",
            f"""
            sum without (window, term) (
              {o.series("ragmeter:sums:window", window="baseline", term="seconds")}
            )
            """,
        ),
    ]


def drift(o: Options) -> list[Rule]:
    def recent(name: str) -> str:
        return o.series(f"ragmeter:score:{name}", 'window!="baseline"')

    def usual(name: str) -> str:
        return o.series(f"ragmeter:score:{name}", window="baseline")

    drop, least, noise, detectable, settled, state, report = (
        o.series(f"ragmeter:drift:{name}")
        for name in ["drop", "min_drop", "stderr", "detectable_drop", "settled", "state", "report"]
    )
    begun, recovered, lasting = (
        o.series(f"ragmeter:drift:{name}") for name in ["begun", "recovered", "lasting"]
    )
    scored = o.series("ragmeter:score:count", window=SHORTEST)
    each = "ignoring (window) group_left ()"
    before = f"last_over_time({state}[{o.time(MEMORY)}])"
    unchanged = {
        window: f"changes({state}[{o.time(minutes + STEP)}]) == 0"
        for window, minutes in WINDOWS.items()
    }
    figures = {
        "baseline": f"{recent('estimate')} + {drop}",
        "recent": recent("estimate"),
        "events": events(o),
    }
    return [
        record("ragmeter:drift:drop", f"-{recent('estimate')} + {each} {usual('estimate')}"),
        record(
            "ragmeter:drift:min_drop",
            f"{o.min_drop} * sum without (window) "
            f"(clamp_max({usual('estimate')} / {LOW_SCORE}, 1))",
        ),
        record(
            "ragmeter:drift:stderr",
            # The larger of the two variances, since a quiet night's own can be near zero.
            f"""
            sqrt(
              (
                {recent("variance")} > {each} {usual("variance")}
                or 0 * {recent("variance")} + {each} {usual("variance")}
              )
              / ({recent("count")} >= {MIN_COUNT})
            )
            """,
        ),
        record(
            "ragmeter:drift:detectable_drop",
            # Noise and the minimum drop combine, as otherwise noise on top of a harmless daily
            # swing would pass both.
            f"""
            sqrt(
              ({DETECT_Z} * {noise}) ^ 2
              * (1 + {recent("count")} / {each} ({usual("count")} >= {MIN_COUNT}))
              + {each} {least} ^ 2
            )
            """,
        ),
        # A window counts only if it began after drift last started or ended. Otherwise the
        # healthy hours before a drop would end it, and the bad hours before a fix would renew it.
        record("ragmeter:drift:settled", labelled("window", unchanged)),
        record(
            "ragmeter:drift:begun",
            f"max without (window) (({drop} > {detectable}) and {settled})",
        ),
        record(
            "ragmeter:drift:recovered",
            f"""
            count without (window) (
              (
                -{recent("estimate")} + {each} {usual("lower95")} + {RECOVER_Z} * {noise}
                < {each} (({before} / 2 > 0.75 * {least}) or 0.75 * {least})
              )
              and {settled}
            )
            """,
        ),
        record(
            "ragmeter:drift:lasting",
            # Drift lasts while its method is in use, until a window shows that the drop is gone.
            f"""
            (
              (({before} > 0) and {least})
              and ignoring (window) present_over_time({scored}[{o.time(DAY)}])
            )
            unless {recovered}
            """,
        ),
        record(
            "ragmeter:drift:state",
            f"""
            {lasting}
            # Drift that has just ended shows as 0 before it can begin again.
            or 0 * ({before} > 0)
            or {begun}
            or 0 * {least}
            """,
        ),
        record(
            "ragmeter:drift:report",
            # The clearest evidence in each drifting pipeline, or the last while there is none.
            f"""
            (
              (
                {labelled("figure", figures)}
              )
              and ignoring (figure) topk by ({PIPELINE}) (
                1, {drop} / {detectable} > 1 and ignoring (window) {state} > 0
              )
              or on ({PIPELINE}) {report}
            )
            and on ({PIPELINE}) {state} > 0
            """,
        ),
    ]
