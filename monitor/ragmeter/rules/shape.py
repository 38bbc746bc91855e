"""Recording rules that decide when the shape of a pipeline's retrievals has changed."""

from ragmeter.rules import noise
from ragmeter.rules.history import MIN_COUNT, SLICE, History, increase
from ragmeter.rules.options import DAY, PIPELINE, Options, Rule, record
from ragmeter.rules.state import EACH_WINDOW, RECENT, State

SHAPE = f"{PIPELINE}, measure"
WINDOWS = {"5m": 5, "15m": 15, "30m": 30, "6h": 360}
# Standard errors. A fault in the shape is large, so these can allow for related events.
DETECT_Z, RECOVER_Z = 6, 3
# The least rise that matters in a share, and the least change in a size as a part of itself.
LEAST_RISE = {"duplicate_share": 0.05, "dominant_chunk_share": 0.1}
LEAST_PART = {"chunk_count": 0.15, "chunk_length": 0.2}
# A retriever's scores have no common scale, so theirs is in standard deviations. The part of the
# mean is for a top score that never varies, as after rank fusion.
TOP_SCORE_DEVIATIONS, TOP_SCORE_PART = 0.25, 0.005


def rules(o: Options) -> list[Rule]:
    alarm = o.series("ragmeter:shape:state")
    history = History(o, "ragmeter:shape_sums", f"{SHAPE}, method", WINDOWS, alarm)
    state = State("ragmeter:shape", history)
    step, total, totals = state.series, history.total, "ragmeter:shape:noise"

    def count(*matchers: str, **labels: str) -> str:
        return f"sum without (term) ({total('n', *matchers, **labels)})"

    def usual(name: str, measure: str) -> str:
        return f"sum without (window) ({step(name, window='baseline', measure=measure)})"

    def rise(*matchers: str) -> str:
        return f"({step('mean', *matchers)} - {EACH_WINDOW} {step('mean', window='baseline')})"

    least = [
        *(f"0 * {usual('mean', name)} + {size}" for name, size in LEAST_RISE.items()),
        *(f"{part} * {usual('mean', name)}" for name, part in LEAST_PART.items()),
        f"{TOP_SCORE_DEVIATIONS} * sqrt({usual('variance', 'top_score')})"
        f" + {TOP_SCORE_PART} * abs({usual('mean', 'top_score')})",
    ]
    variance, usual_variance = step("variance", RECENT), step("variance", window="baseline")
    shares = f'measure=~"{"|".join(LEAST_RISE)}"'
    terms = noise.swing_terms(
        rise(f'window="{SLICE}"'), step("stderr", window=SLICE), count(window=SLICE)
    )
    calm = f"max_over_time({alarm}[{o.time(WINDOWS[SLICE])}]) == 0"
    figures = {
        "baseline": f"{step('mean', RECENT)} - {rise(RECENT)}",
        "recent": step("mean", RECENT),
        "events": count(RECENT),
    }
    return [
        *history.rules(increase(o, o.series("ragmeter_shape_sums_total"))),
        record(
            "ragmeter:shape:mean",
            f"""
            (
              {total("y")} - ignoring (term) {total("y_negative")}
              or sum without (term) ({total("y")})
            )
            / ({count()} > 0)
            unless ignoring (term) {history.replaced(SHAPE)}
            """,
        ),
        record(
            "ragmeter:shape:variance",
            f"clamp_min({total('yy')} / ignoring (term) {total('n')} - {step('mean')} ^ 2, 0)",
        ),
        record("ragmeter:shape:drop", f"{rise(RECENT, shares)}\nor abs{rise(RECENT)}"),
        record("ragmeter:shape:min_drop", "\nor ".join(least)),
        record(
            "ragmeter:shape:stderr",
            f"""
            sqrt(
              {noise.larger(variance, usual_variance, EACH_WINDOW)}
              * (
                1 / ({count(RECENT)} >= {MIN_COUNT})
                + {EACH_WINDOW} 1 / ({count(window="baseline")} >= {MIN_COUNT})
              )
            )
            """,
        ),
        noise.remembered(o, totals, terms, calm, step("min_drop")),
        record(
            "ragmeter:shape:detectable_drop",
            f"""
            sqrt(
              ({DETECT_Z} * {step("stderr")}) ^ 2
              + {EACH_WINDOW} (
                ({noise.SWING_Z} * {noise.swing(o, totals)}) ^ 2 + {step("min_drop")} ^ 2
                or {step("min_drop")} ^ 2
              )
            )
            """,
        ),
        *state.exceeded(step("drop")),
        *state.rules(
            convincing=step("exceeded"),
            at_most=f"{step('drop')} + {RECOVER_Z} * {step('stderr')}",
            in_use=f"present_over_time({step('mean', window='5m')}[{o.time(DAY)}])",
        ),
        state.report(SHAPE, step("drop"), figures, active=f"({alarm} > 0)"),
    ]
