"""Recording rules that decide when one value of a label has fallen behind.

Each value is compared with its own past. A new one is also compared with the label's other values.
The label `against` tells the two comparisons apart.
"""

from ragmeter.rules import noise, sides
from ragmeter.rules.drift import CONFIRMING
from ragmeter.rules.history import MIN_COUNT, SLICE, SLICE_MINUTES
from ragmeter.rules.limits import LOW_SCORE
from ragmeter.rules.options import METRIC, PIPELINE, Options, Rule, labelled, record
from ragmeter.rules.segment_means import ASSUMED_INFLATION, NAMED, SEGMENT, history
from ragmeter.rules.state import EACH_WINDOW, RECENT, State

# Standard errors for a single value. With m values, 2 ln(m) is added to the square, which keeps
# the chance of any false warning about the same. A value is new for only a few hours.
DETECT_Z = {"past": 4.3, "others": 3.8}
RECOVER_Z = 2
NOISE = "ragmeter:segment:noise"
EACH_COMPARISON = "ignoring (against) group_left ()"


def rules(o: Options) -> list[Rule]:
    state = State("ragmeter:segment", history(o))
    return [*_drops(o, state), *_limits(o, state), *_decision(o, state)]


def _recent(o: Options, name: str) -> str:
    return o.imported(f"ragmeter:segment:{name}", RECENT)


def _usual(o: Options, name: str) -> str:
    return o.imported(f"ragmeter:segment:{name}", NAMED, window="baseline")


def _against(past: str, others: str) -> str:
    return labelled("against", {"past": past.rstrip() + "\n", "others": others.rstrip() + "\n"})


def _drops(o: Options, state: State) -> list[Rule]:
    def scale(*matchers: str) -> str:
        expected = state.series("expected", *matchers)
        return f"max without (window) (clamp_max({expected} / {LOW_SCORE}, 1))"

    mean, count, fall = _recent(o, "mean"), _recent(o, "count"), state.series("fall")
    # A fall that all values share is the pipeline's, and has its own alert.
    from_the_past = f"""
        {mean} + {fall} - ignoring (value) group_left () clamp_min(
          sum without (value) ({fall} * {count}) / sum without (value) ({count} and {fall}), 0
        )
        """
    return [
        record("ragmeter:segment:fall", f"(0 - {mean}) + {EACH_WINDOW} {_usual(o, 'mean')}"),
        record("ragmeter:segment:expected", _against(from_the_past, _recent(o, "others_mean"))),
        record("ragmeter:segment:drop", f"{state.series('expected')} - {EACH_COMPARISON} {mean}"),
        record("ragmeter:segment:min_drop", sides.least_drop(o, scale)),
    ]


def _limits(o: Options, state: State) -> list[Rule]:
    step, variance = state.series, _recent(o, "variance")
    own_part = f"1 / ({_recent(o, 'count')} >= {MIN_COUNT})"
    others_count = f"sum without (term) ({o.imported('ragmeter:segment:others', term='n')})"
    squared_error = _against(
        f"""
        {noise.larger(variance, _usual(o, "variance"), EACH_WINDOW)}
        * ({own_part} + {EACH_WINDOW} 1 / ({_usual(o, "count")} >= {MIN_COUNT}))
        """,
        f"""
        {noise.larger(variance, _recent(o, "others_variance"))}
        * ({own_part} + 1 / {others_count})
        """,
    )
    drop, stderr = (
        f"sum without (against) ({step(name, against='past', window=SLICE)})"
        for name in ["drop", "stderr"]
    )
    terms = noise.swing_terms(drop, stderr, o.imported("ragmeter:segment:count", window=SLICE))
    calm = f"max_over_time({step('frozen')}[{o.time(SLICE_MINUTES)}]) == 0"

    def sampling(against: str) -> str:
        error = step("stderr", against=against)
        tested = f"count by ({PIPELINE}) (count by ({SEGMENT}) ({error}))"
        square = f"{DETECT_Z[against] ** 2:g} + 2 * ln({tested})"
        return f"{error} ^ 2 * on ({PIPELINE}) group_left () ({square})"

    return [
        record(
            "ragmeter:segment:stderr",
            f"""
            sqrt(
              (
                {squared_error}
              )
              * on ({METRIC}) group_left () (
                max by ({METRIC}) ({o.imported("ragmeter:drift:inflation", measure="score")})
                or {ASSUMED_INFLATION} * group by ({METRIC}) ({step("min_drop")})
              )
            )
            """,
        ),
        noise.remembered(o, NOISE, terms, calm, _usual(o, "mean")),
        record(
            "ragmeter:segment:detectable_drop",
            f"""
            sqrt(
              (
                {sampling("past")}
                + ignoring (against, window) group_left () (
                  ({noise.SWING_Z} * {noise.swing(o, NOISE)}) ^ 2
                  or 0 * sum without (window) ({_usual(o, "mean")})
                )
                or {sampling("others")}
                + {EACH_COMPARISON} ({noise.SWING_Z} * {_recent(o, "others_spread")}) ^ 2
              )
              + {EACH_WINDOW} {step("min_drop")} ^ 2
            )
            """,
        ),
    ]


def _decision(o: Options, state: State) -> list[Rule]:
    step, on = state.series, f"{SEGMENT}, against, window"
    lexical = step("exceeded", sides.lexical())
    drop, limit = (step(name, sides.reranker()) for name in ["drop", "detectable_drop"])
    last_hour = o.imported("ragmeter:segment:count", window="1h")
    each_metric = f"0 * max without (against) ({step('state')})"
    figures = {
        "baseline": step("expected"),
        "recent": f"{step('expected')} - {step('drop')}",
        "events": f"0 * {step('expected')} + {EACH_COMPARISON} {_recent(o, 'count')}",
    }
    return [
        *state.exceeded(step("drop")),
        # The lexical score needs the reranker to agree, where that has enough scores to tell.
        record(
            "ragmeter:segment:confirmed",
            f"""
            ({lexical} unless on ({on}) {limit})
            or {lexical} <= on ({on}) group_left () max by ({on}) ({drop} > {CONFIRMING} * {limit})
            """,
        ),
        *state.rules(
            convincing=f"({step('exceeded')} unless {lexical}) or {step('confirmed')}",
            at_most=f"{step('drop')} + {RECOVER_Z} * {step('stderr')}",
            # So a value that is gone, such as a withdrawn canary, stops within an hour.
            in_use=f"({step('min_drop')} and ignoring (against, window) {last_hour})",
        ),
        record(
            "ragmeter:segment:frozen",
            f"({each_metric} + 1 and on ({SEGMENT}) ({step('state')} > 0))\nor {each_metric}",
        ),
        state.report(SEGMENT, step("drop"), figures, active=f"({step('state')} > 0)"),
    ]
