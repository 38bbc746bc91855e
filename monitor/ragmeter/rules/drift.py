"""Recording rules that decide whether a pipeline's retrieval got worse, or only its answers."""

from ragmeter.rules import limits, sides
from ragmeter.rules.estimate import LONGEST, SHORTEST, events
from ragmeter.rules.history import MIN_COUNT
from ragmeter.rules.limits import score, state_of
from ragmeter.rules.options import DAY, HOUR, PIPELINE, Options, Rule, record
from ragmeter.rules.state import EACH_WINDOW

# Standard errors that show that a drop is gone.
RECOVER_Z = 3.5
# The share of its own limit by which the reranker must fall to confirm the lexical score.
CONFIRMING = 0.6


def rules(o: Options) -> list[Rule]:
    return [*limits.rules(o), *_decision(o), *_verdicts(o)]


def _unchecked(o: Options) -> Rule:
    """The lexical scores that no reranker checks, and the answer side without a question side."""
    windows = f'window=~"1h|{LONGEST}"'

    def covered(metrics: str) -> str:
        """The events that each of these metrics stands for."""
        weights, counts = (
            o.imported("ragmeter:sums:window", windows, metrics, term=term) for term in "wn"
        )
        return f"sum without (term) ({weights} or ignoring (term) {counts})"

    def alone(metrics: str, checkers: str) -> str:
        on = f"{PIPELINE}, window"
        checked = f"on ({on}) group_left () 2 * max by ({on}) ({covered(checkers)})"
        return f"({covered(metrics)} >= {MIN_COUNT}) unless ({covered(metrics)} <= {checked})"

    step = state_of(o).series
    busy = o.imported("ragmeter:sums:window", window=LONGEST, term="n")
    return record(
        "ragmeter:drift:unchecked",
        f"""
        group without (window) (
          ({alone(sides.lexical(), sides.reranker())})
          or ({alone(sides.answer_side(), sides.question_side())})
        )
        # A quiet night changes nothing.
        or (
          ({step("unchecked")} and {step("min_drop")})
          unless ignoring (window, term) ({busy} >= {MIN_COUNT})
        )
        """,
    )


def _decision(o: Options) -> list[Rule]:
    state = state_of(o)
    step = state.series
    lexical = step("exceeded", sides.lexical())
    drop, limit = (
        step(name, sides.reranker(), measure="score") for name in ("drop", "detectable_drop")
    )
    on = f"{PIPELINE}, window"
    scored = o.series("ragmeter:score:count", window=SHORTEST)
    return [
        _unchecked(o),
        *state.exceeded(step("drop")),
        # A true drop shows more in the reranker than in the words. It gets an hour to show there,
        # or it would do so by chance during the week after a move to dense retrieval.
        record(
            "ragmeter:drift:confirmed",
            f"""
            (
              {step("exceeded", sides.lexical(), measure="score")}
              <= on ({on}) group_left () max by ({on}) ({drop} > {CONFIRMING} * {limit})
            )
            unless on ({PIPELINE}) present_over_time({lexical}[{o.time(DAY)}] offset {o.time(HOUR)})
            """,
        ),
        *state.rules(
            convincing=f"""
                ({step("exceeded")} unless ({lexical} unless ignoring (window) {step("unchecked")}))
                or {step("confirmed")}
                """,
            at_most=f"-{score(o, 'estimate')} + {EACH_WINDOW} {score(o, 'lower95', 'baseline')}"
            f" + {RECOVER_Z} * {step('stderr')}",
            in_use=f"present_over_time({scored}[{o.time(DAY)}] {o.handover})",
        ),
    ]


def _verdicts(o: Options) -> list[Rule]:
    state = state_of(o)
    step = state.series
    paging = f"""(
        ({step("state", sides.answer_side("!~"))} > 0)
        or (({step("state")} > 0) and {step("unchecked")})
    )"""
    worse = f"on ({PIPELINE}) ({step('retrieval')} > 0)"
    recent = score(o, "estimate")
    figures = {"baseline": f"{recent} + {step('drop')}", "recent": recent, "events": events(o)}
    return [
        record(
            "ragmeter:drift:retrieval",
            f"count by ({PIPELINE}) {paging}\nor 0 * count by ({PIPELINE}) ({step('state')})",
        ),
        record(
            "ragmeter:drift:answers",
            f"count by ({PIPELINE}) ({step('state')} > 0)\nunless {worse}",
        ),
        record(
            "ragmeter:drift:frozen",
            f"((0 * {step('state')} + 1) and {worse})\nor {step('state')} > bool 0",
        ),
        state.report(
            PIPELINE,
            step("drop"),
            figures,
            active=f"({paging} or on ({PIPELINE}) ({step('state')} > 0))",
        ),
        record(
            "ragmeter:drift:change",
            # Every signal's change in the report's window, whether it fell or held.
            f"""
            max by ({PIPELINE}, metric) (
              (0 - {step("drop", measure="score")})
              and on ({PIPELINE}, window) {step("report")}
            )
            """,
        ),
    ]
