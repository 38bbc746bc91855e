"""Recording rules from the exported sums to each window's mean and its 95% interval.

In a window, N events that retrieved something could have been sampled, and f is the guess at each
one's score. The sampled ones also have the score y and a weight w. Means, variances and covariances
are those of the weighted sample, except `mean_all`.

    estimate = mean(y) + lambda (mean_all(f) - mean(f))
    lambda   = cov(y, f) / var(f), within 0 and 1, averaged over the last 6 hours and the baseline
    count    = sum(w)^2 / sum(w^2)
    variance = var(y) - lambda (2 cov(y, f) - lambda var(f)) (1 - count / N)
    margin   = (1.96 + 2.4 / count) sqrt((variance + 0.25 / count) / count)

The terms in 1 / count widen the interval of a small sample. With a share p of empty retrievals, the
estimate is multiplied by 1 - p and the variance by its square, and the variance of p is added.
For a cheap metric every w is 1, which leaves the plain mean.
"""

from ragmeter.rules.history import MIN_COUNT, History, increase
from ragmeter.rules.options import METRIC, SCORE, Options, Rule, labelled, record

WINDOWS = {"5m": 5, "15m": 15, "30m": 30, "1h": 60, "2h": 120, "6h": 360}
SHORTEST, *_, LONGEST = WINDOWS
# y is the score, and f the predictor of a judged event.
PAIRS = ["yy", "yf", "ff"]


def history(o: Options) -> History:
    frozen = o.series("ragmeter:drift:frozen")
    return History(o, "ragmeter:sums", SCORE, WINDOWS, frozen, f" {o.handover}")


def rules(o: Options) -> list[Rule]:
    increases = increase(o, o.series("ragmeter_distinct_sums_total"))
    return [*history(o).rules(increases), *estimates(o)]


def estimates(o: Options) -> list[Rule]:
    def total(term: str) -> str:
        return o.series("ragmeter:sums:window", term=term)

    def mean(term: str) -> str:
        return o.series("ragmeter:sums:mean", f'term=~"{term}"')

    def covariance(pair: str) -> str:
        product, first, second = (mean(f"w?{term}") for term in [pair, *pair])
        return f"\n{product}\n- ignoring (term) {first} * ignoring (term) {second}\n"

    count, slope, estimate, variance, margin = (
        o.series(f"ragmeter:score:{name}")
        for name in ["count", "lambda", "estimate", "variance", "margin95"]
    )
    yy, yf, ff = (
        f"sum without (pair) ({o.series('ragmeter:score:covariance', pair=pair)})" for pair in PAIRS
    )
    long_windows = o.series("ragmeter:score:count", f'window=~"{LONGEST}|baseline"')
    filled = o.series("ragmeter:score:filled")
    sampled = f"{count} / ignoring (term) ({total('eligible')} > 0)"
    times_lambda = f"* ignoring (window) group_left () {slope}"
    return [
        record(
            "ragmeter:score:count",
            f"""
            (
              {total("w")} ^ 2 / ignoring (term) {total("ww")} > 0
              or sum without (term) ({total("n")}) > 0
            )
            unless ignoring (term) {history(o).replaced(METRIC)}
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
        record(
            "ragmeter:score:filled",
            # The share that retrieved something. A sampled metric counts the others exactly.
            f"""
            (1 - {total("empty")} / ignoring (term) {total("eligible")} > 0 and {count})
            or {count} ^ 0
            """,
        ),
        record("ragmeter:score:covariance", labelled("pair", {p: covariance(p) for p in PAIRS})),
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
                {total("f")} / ignoring (term) ({total("eligible")} > 0) / {filled}
                - ignoring (term) {mean("wf")}
              ) {times_lambda}
              or sum without (term) ({mean("w?y")}),
              0, 1
            )
            * {filled}
            """,
        ),
        record(
            "ragmeter:score:variance",
            f"""
            clamp_min(
              {yy} - (
                (2 * {yf} - {ff} {times_lambda})
                {times_lambda}
                * clamp_min(1 - {sampled} / {filled}, 0)
                or 0 * {count}
              ),
              0
            )
            * {filled} ^ 2
            # The share of empty retrievals has noise of its own.
            + ({estimate} ^ 2 * (1 / {filled} - 1) * {sampled} or 0 * {count})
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
    """The distinct scores in each window, for another group to read."""
    return f"sum without (term) ({o.imported('ragmeter:sums:window', term='n')})"
