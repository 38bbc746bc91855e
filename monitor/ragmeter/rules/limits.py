"""Recording rules for how far each score has dropped, and how far it may while nothing is wrong."""

from ragmeter.rules import noise, sides
from ragmeter.rules.estimate import SHORTEST, history
from ragmeter.rules.history import MIN_COUNT, SLICE, SLICE_MINUTES, STEP
from ragmeter.rules.options import Options, Rule, labelled, record
from ragmeter.rules.state import EACH_WINDOW, RECENT, State

# Standard errors that show a drop. Every window is tested each minute, so this is far above the 2
# that would do for a single look.
DETECT_Z = 4.2
# The lexical score's limit is this much wider. Its tail is long, and it shows some harmless swings
# more fully than it shows real misses.
LEXICAL_MARGIN = 1.25
# Below this baseline the minimum drop shrinks in proportion, so that low scores can drift too.
LOW_SCORE = 0.25
# The inflation that is assumed with one slice in the baseline. It falls towards 1 with more, and
# weighs as much as this many minutes of evidence.
FIRST_INFLATION, ASSUMPTION_MINUTES = 4, 15
# It may grow by this factor a minute: too slowly for a drop to raise its own limit.
INFLATION_GROWTH = 1.005
# Reading counters over STEP minutes leaves a 5-minute mean this much of its variance.
SMOOTHING = 0.85
# No minute counts for more than a deviation of three standard errors.
LARGEST_SQUARE = 9
NOISE = "ragmeter:drift:noise"


def score(o: Options, name: str, window: str = "", *matchers: str) -> str:
    """One window's figure, or that of all but the baseline."""
    which = f'window="{window}"' if window else RECENT
    return o.imported(f"ragmeter:score:{name}", which, *matchers)


def state_of(o: Options) -> State:
    return State("ragmeter:drift", history(o))


def _inflation(o: Options) -> str:
    squares, minutes = (o.series(NOISE, term=term) for term in ["squares", "minutes"])
    slices = f"{o.series('ragmeter:baseline:seconds')} / {SLICE_MINUTES * 60}"
    assumed = f"(1 + {FIRST_INFLATION - 1} / ({slices}))"
    learned = f"""
        ({squares} + ignoring (term) {ASSUMPTION_MINUTES} * {assumed})
        / ignoring (term) ({minutes} + {ASSUMPTION_MINUTES})
        or {assumed}
        """
    most = f"{INFLATION_GROWTH} * {o.series('ragmeter:drift:inflation')} and {assumed}"
    choices = labelled("choice", {"learned": learned, "most": most})
    return f"clamp_min(min without (choice) (\n{choices}\n), 1)"


def _inflation_terms(o: Options) -> dict[str, str]:
    """How far the last 5 minutes are from the last 30, in squared standard errors."""
    apart, inflation = "ignoring (window)", o.series("ragmeter:drift:inflation")
    short, long = score(o, "count", SHORTEST), score(o, "count", "30m")
    square = f"""(
        ({score(o, "estimate", SHORTEST)} - {apart} {score(o, "estimate", "30m")}) ^ 2
        / {apart} ({score(o, "variance", "baseline")} > 0.0001)
        / {apart} ({SMOOTHING} / ({short} >= 2))
        / ((1 - {short} / {apart} {long}) > 0.5)
    )"""
    return {
        "squares": f"{inflation} * clamp_max({square} / {inflation}, {LARGEST_SQUARE})",
        "minutes": f"{square} >= bool 0",
    }


def rules(o: Options) -> list[Rule]:
    step = state_of(o).series

    def scale(*matchers: str) -> str:
        usual = score(o, "estimate", "baseline", *matchers)
        return f"sum without (window) (clamp_max({usual} / {LOW_SCORE}, 1))"

    seconds = o.imported("ragmeter:sums:window", window="baseline", term="seconds")
    count, usual_count = score(o, "count"), score(o, "count", "baseline")
    terms = _inflation_terms(o) | noise.swing_terms(
        step("drop", window=SLICE), step("stderr", window=SLICE), score(o, "count", SLICE)
    )
    calm = f"max_over_time({step('frozen')}[{o.time(30 + STEP)}]) == 0"
    return [
        record("ragmeter:baseline:seconds", f"sum without (window, term) ({seconds})"),
        record(
            "ragmeter:drift:drop",
            f"-{score(o, 'estimate')} + {EACH_WINDOW} {score(o, 'estimate', 'baseline')}",
        ),
        record("ragmeter:drift:min_drop", sides.least_drop(o, scale)),
        record("ragmeter:drift:inflation", _inflation(o)),
        record(
            "ragmeter:drift:stderr",
            f"""
            sqrt(
              {noise.larger(score(o, "variance"), score(o, "variance", "baseline"), EACH_WINDOW)}
              / ({count} >= {MIN_COUNT}) * {EACH_WINDOW} {step("inflation")}
            )
            """,
        ),
        noise.remembered(o, NOISE, terms, calm, step("min_drop")),
        record("ragmeter:drift:swing", f"{noise.swing(o, NOISE)}\nor 0 * {step('min_drop')}"),
        record(
            "ragmeter:drift:detectable_drop",
            # They combine, as otherwise noise on top of a harmless swing would pass each of them.
            f"""
            sqrt(
              ({DETECT_Z} * {step("stderr")}) ^ 2
              * (1 + {count} / {EACH_WINDOW} ({usual_count} >= {MIN_COUNT}))
              + {EACH_WINDOW} (({noise.SWING_Z} * {step("swing")}) ^ 2 + {step("min_drop")} ^ 2)
            )
            * {EACH_WINDOW} (
              0 * {step("min_drop", sides.lexical())} + {LEXICAL_MARGIN}
              or 0 * {step("min_drop")} + 1
            )
            """,
        ),
    ]
