"""Recording rules for the mean of each value of a label and, for a new one, of the other values."""

from ragmeter.rules.history import MIN_COUNT, History, increase
from ragmeter.rules.options import HOUR, PIPELINE, Options, Rule, labelled, record
from ragmeter.rules.state import RECENT

SEGMENT = f"{PIPELINE}, label, value"
WINDOWS = {"15m": 15, "1h": 60, "6h": 360}
# A value is new until its baseline holds this many minutes.
NEW = 4 * HOUR
# Leaves out the values beyond the cap, which count among the others but are not watched.
NAMED = 'value!="_other"'
# Where the pipeline's own inflation is not at hand.
ASSUMED_INFLATION = 1.25


def history(o: Options) -> History:
    by, frozen = f"{SEGMENT}, metric, method", o.series("ragmeter:segment:frozen")
    return History(o, "ragmeter:segment_sums", by, WINDOWS, frozen, f" {o.handover}")


def rules(o: Options) -> list[Rule]:
    sums = history(o)
    count, mean = o.series("ragmeter:segment:count"), o.series("ragmeter:segment:mean")
    return [
        *sums.rules(increase(o, o.series("ragmeter_segment_sums_total"))),
        record(
            "ragmeter:segment:count",
            f"""
            sum without (term) ({sums.total("n")} > 0)
            unless ignoring (term) {sums.replaced(f"{SEGMENT}, metric")}
            """,
        ),
        record("ragmeter:segment:mean", f"{sums.total('y')} / ignoring (term) {count}"),
        record(
            "ragmeter:segment:variance",
            f"clamp_min({sums.total('yy')} / ignoring (term) {count} - {mean} ^ 2, 0)",
        ),
        *_others(o),
    ]


def _others(o: Options) -> list[Rule]:
    def step(name: str, *matchers: str) -> str:
        return o.series(f"ragmeter:segment:{name}", *matchers)

    n, y, yy, between, values = (
        f"sum without (term) ({o.series('ragmeter:segment:others', term=term)})"
        for term in ["n", "y", "yy", "between", "values"]
    )
    count, mean = step("count", RECENT), step("mean", RECENT)
    established = f"({history(o).total('seconds', window='baseline')} >= {NEW * 60})"
    further_terms = {"between": f"{count} * {mean} ^ 2", "values": f"{count} ^ 0"}
    return [
        record(
            "ragmeter:segment:newcomers",
            f"""
            ({step("count", RECENT, NAMED)} >= {MIN_COUNT})
            unless ignoring (window, term) {established}
            """,
        ),
        record(
            "ragmeter:segment:parts",
            # For labels that have a newcomer, each value's terms in an analysis of variance.
            f"""
            (
              {o.series("ragmeter:segment_sums:window", RECENT)}
              or {labelled("term", further_terms)}
            )
            and ignoring (value, term) {step("newcomers")}
            """,
        ),
        record(
            "ragmeter:segment:others",
            f"""
            (0 - ({step("parts")} and ignoring (term) {step("newcomers")}))
            + ignoring (value) group_left () sum without (value) ({step("parts")})
            """,
        ),
        record("ragmeter:segment:others_mean", f"{y} / ({n} >= {MIN_COUNT})"),
        record(
            "ragmeter:segment:others_variance",
            f"clamp_min({yy} / {n} - {step('others_mean')} ^ 2, 0)",
        ),
        record(
            "ragmeter:segment:others_spread",
            # How much the other values differ, beyond what sampling could well explain.
            f"""
            sqrt(
              clamp_min(
                {between} - {y} ^ 2 / {n}
                - {ASSUMED_INFLATION} * {step("others_variance")}
                * ({values} - 1 + 2 * sqrt(2 * ({values} - 1))),
                0
              )
              / {n}
            )
            """,
        ),
    ]
