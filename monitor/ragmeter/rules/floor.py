"""The recording rule that decides when a mean is below its floor, beyond sampling noise."""

from ragmeter.rules.estimate import LONGEST, events
from ragmeter.rules.history import MIN_COUNT
from ragmeter.rules.options import METRIC, SCORE, Options, Rule, labelled, record

# Standard errors. The mean is tested each minute, so this is far above the 2 of a single look.
FLOOR_Z = 4


def rules(o: Options) -> list[Rule]:
    def score(name: str, windows: str = f"30m|{LONGEST}") -> str:
        return o.imported(f"ragmeter:score:{name}", f'window=~"{windows}"', measure="score")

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
