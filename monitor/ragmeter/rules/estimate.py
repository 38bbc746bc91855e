"""Recording rules from the exported sums to each window's mean and its 95% interval.

docs/judge.md gives the formulas. The baseline is one more value of the `window` label, so the
same rules describe it.
"""

from ragmeter.rules.options import METRIC, SCORE, Options, Rule, record

WINDOWS = {"5m": 5, "15m": 15, "30m": 30, "1h": 60, "2h": 120, "6h": 360}
SHORTEST, *_, LONGEST = WINDOWS
# The minutes over which the counters are read: enough for two scrapes a minute apart.
STEP = 3
# Fewer effective scores than this say too little about their own variance.
MIN_COUNT = 30
# y is the score, and f the overlap score of a judged event.
PAIRS = ["yy", "yf", "ff"]


def window_sums(o: Options) -> list[Rule]:
    # increase() stretches each term of a new series by a different factor, which skews their
    # ratios. So a series counts only once it is older than the range.
    per_minute = "\nor ".join(
        f"increase({counter}[{o.time(STEP)}]) and {counter} offset {o.time(STEP)}"
        for counter in map(o.series, ["ragmeter_score_sums_total", "ragmeter_judged_sums_total"])
    )
    return [
        record("ragmeter:sums:per_minute", f"sum by ({SCORE}, term) (\n{per_minute}\n) / {STEP}"),
        *(
            record(
                "ragmeter:sums:window",
                # Half a step short, as Prometheus 2 includes a range's left edge and 3 does not.
                f"sum_over_time({o.series('ragmeter:sums:per_minute')}[{o.time(minutes - 0.5)}])",
                window=window,
            )
            for window, minutes in WINDOWS.items()
        ),
    ]


def estimates(o: Options) -> list[Rule]:
    def total(term: str) -> str:
        return o.series("ragmeter:sums:window", term=term)

    def mean(term: str) -> str:
        return o.series("ragmeter:sums:mean", f'term=~"{term}"')

    def covariance(pair: str) -> Rule:
        product, first, second = (mean(f"w?{term}") for term in [pair, *pair])
        expr = f"{product}\n- ignoring (term) {first} * ignoring (term) {second}"
        return record(f"ragmeter:score:cov_{pair}", expr)

    count, slope, estimate, variance, margin = (
        o.series(f"ragmeter:score:{name}")
        for name in ["count", "lambda", "estimate", "variance", "margin95"]
    )
    yy, yf, ff = (o.series(f"ragmeter:score:cov_{pair}") for pair in PAIRS)
    running = o.series("ragmeter:sums:per_minute", term="n")
    long_windows = o.series("ragmeter:score:count", f'window=~"{LONGEST}|baseline"')
    times_lambda = f"* ignoring (window) group_left () {slope}"
    return [
        record(
            "ragmeter:score:count",
            f"""
            (
              {total("w")} ^ 2 / ignoring (term) {total("ww")} > 0
              or sum without (term) ({total("n")}) > 0
            )
            # A method that another has replaced is no longer reported.
            unless ignoring (term) (
              {total("n")} and on ({METRIC}) {running}
              unless on ({SCORE}) {running}
            )
            """,
        ),
        record(
            "ragmeter:sums:mean",
            f"""
            {o.series("ragmeter:sums:window", 'term=~"yy?|w[yf]+"')}
            / ignoring (term) group_left () ({total("w")} or ignoring (term) {total("n")})
            and ignoring (term) {count}
            """,
        ),
        *map(covariance, PAIRS),
        record(
            "ragmeter:score:lambda",
            f"""
            avg without (window) (
              clamp({yf} / ({ff} > 0.0001), 0, 1)
              and {long_windows} >= {MIN_COUNT}
            )
            """,
        ),
        record(
            "ragmeter:score:estimate",
            f"""
            clamp(
              {mean("wy")} + ignoring (term) (
                {total("f")} / ignoring (term) ({total("eligible")} > 0)
                - ignoring (term) {mean("wf")}
              ) {times_lambda}
              or sum without (term) ({mean("w?y")}),
              0, 1
            )
            """,
        ),
        record(
            "ragmeter:score:variance",
            f"""
            clamp_min(
              {yy} - (
                (2 * {yf} - {ff} {times_lambda})
                {times_lambda}
                * clamp_min(1 - {count} / ignoring (term) {total("eligible")}, 0)
                or 0 * {count}
              ),
              0
            )
            """,
        ),
        record(
            "ragmeter:score:margin95",
            # Student's t to first order. The 0.25 keeps a few equal scores from looking certain.
            f"""
            (1.96 + 2.4 / {count})
            * sqrt(({variance} + 0.25 / {count}) / {count})
            """,
        ),
        record("ragmeter:score:lower95", f"clamp_min({estimate} - {margin}, 0)"),
        record("ragmeter:score:upper95", f"clamp_max({estimate} + {margin}, 1)"),
    ]


def events(o: Options) -> str:
    """The scores in each window."""
    return f"sum without (term) ({o.series('ragmeter:sums:window', term='n')})"
