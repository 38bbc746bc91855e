"""Recording rules that keep a baseline, and decide when a score has left it and come back.

They read their own past and never the alerts, so an alert's hold time or switch changes nothing.
"""

from grafana.rules.estimate import LONGEST, MIN_COUNT, SHORTEST, STEP, WINDOWS
from grafana.rules.options import (
    DAY,
    HOUR,
    METRIC,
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
# A drop must exceed this many standard errors, on top of the share of the minimum drop that
# healthy traffic may wander by in a day.
DETECT_Z = 4.2
WANDER = 0.4
# A low score needs a drop of only this many minimum drops, as a share of its baseline.
RELATIVE = 4
RECOVER_Z = 3.5
FLOOR_Z = 4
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
            f"{o.min_drop} * sum without (window) (clamp_max({RELATIVE} * {usual('estimate')}, 1))",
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
            f"""
            clamp_min(
              {DETECT_Z} * sqrt(
                {noise} ^ 2 * (1 + {recent("count")} / {each} ({usual("count")} >= {MIN_COUNT}))
              ) / {each} ({least} > 0) + {WANDER},
              1
            ) * {each} {least}
            """,
        ),
        # A window counts only if it began after drift last started or ended. Otherwise the
        # healthy hours before a drop would end it, and the bad hours before a fix would renew it.
        record("ragmeter:drift:settled", labelled("window", unchanged)),
        record(
            "ragmeter:drift:state",
            f"""
            (
              # Drift lasts until a window shows that most of the drop is gone.
              {before} > 0 unless ignoring (window) (
                -{recent("estimate")} + {each} {usual("lower95")} + {RECOVER_Z} * {noise}
                < {each} ({before} / 2 > {least} or {least})
                and {settled}
              )
              or max without (window) ({drop} > {detectable} and {settled}) unless {before} > 0
              or 0 * {least}
            )
            and {least}
            and ignoring (window) present_over_time({scored}[{o.time(DAY)}])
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


def floor(o: Options) -> list[Rule]:
    def score(name: str, windows: str = f"30m|{LONGEST}") -> str:
        return o.series(f"ragmeter:score:{name}", f'window=~"{windows}"', measure="score")

    floors = o.series("ragmeter_score_threshold", kind="floor")
    limit = f"on ({METRIC}) group_left () max by ({METRIC}) ({floors})"
    figures = {"recent": score("estimate"), "events": events(o)}
    return [
        record(
            "ragmeter:floor:report",
            f"""
            (
              {labelled("figure", figures)}
            )
            and ignoring (figure) bottomk by ({METRIC}) (
              1,
              {score("estimate")} + {FLOOR_Z} / 1.96 * {score("margin95")}
              < {limit}
              and {score("count")} >= {MIN_COUNT}
            )
            # The long window would go on for hours after a fix.
            unless on ({SCORE}) {score("lower95", "30m")}
            > {limit}
            """,
        )
    ]


def events(o: Options) -> str:
    return f"sum without (term) ({o.series('ragmeter:sums:window', term='n')})"
