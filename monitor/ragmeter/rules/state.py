"""Recording rules that decide when a change begins and when it is over.

They read their own past and never the alerts, so an alert's hold time or switch changes nothing.
"""

from dataclasses import dataclass

from ragmeter.rules.history import MEMORY, STEP, History
from ragmeter.rules.options import Rule, labelled, record

EACH_WINDOW = "ignoring (window) group_left ()"
RECENT = 'window!="baseline"'


@dataclass(frozen=True)
class State:
    """Records `<name>:state`: 0, or during a change the size that began it.

    It reads `<name>:min_drop`, and by window `<name>:drop` and `<name>:detectable_drop`.
    """

    name: str
    history: History

    def series(self, step: str, *matchers: str, **labels: str) -> str:
        return self.history.o.series(f"{self.name}:{step}", *matchers, **labels)

    def exceeded(self, drop: str) -> list[Rule]:
        """Records the windows in which the drop is beyond its limit."""
        o, state = self.history.o, self.series("state")
        unchanged = {
            window: f"changes({state}[{o.time(minutes + STEP)}]) == 0"
            for window, minutes in self.history.windows.items()
        }
        return [
            # A window counts only if it began after the state last changed. Otherwise the healthy
            # hours before a drop would end it, and the bad hours before a fix would renew it.
            record(f"{self.name}:settled", labelled("window", unchanged)),
            record(
                f"{self.name}:exceeded",
                f"({drop} > {self.series('detectable_drop')}) and {self.series('settled')}",
            ),
        ]

    def rules(self, *, convincing: str, at_most: str, in_use: str) -> list[Rule]:
        """A change begins where `convincing` has a window, and lasts only while `in_use` has one.

        `at_most` is the largest drop that each window leaves possible.
        """
        least, state = self.series("min_drop"), self.series("state")
        before = f"last_over_time({state}[{self.history.o.time(MEMORY)}])"
        return [
            record(
                f"{self.name}:recovered",
                f"""
                count without (window) (
                  (
                    {at_most}
                    < {EACH_WINDOW} (({before} / 2 > 0.75 * {least}) or 0.75 * {least})
                  )
                  and {self.series("settled")}
                )
                """,
            ),
            record(
                f"{self.name}:lasting",
                f"""
                ((({before} > 0) and {least}) and ignoring (window) {in_use})
                unless {self.series("recovered")}
                """,
            ),
            record(
                f"{self.name}:state",
                f"""
                {self.series("lasting")}
                # What has just ended shows as 0 before it can begin again.
                or 0 * ({before} > 0)
                or max without (window) ({convincing})
                or 0 * {least}
                """,
            ),
        ]

    def report(self, by: str, drop: str, figures: dict[str, str], active: str) -> Rule:
        """The figures of each alert's clearest evidence, or of the last while there is none."""
        clarity = f"{drop} / {self.series('detectable_drop')} > 1"
        # Narrowed first, since labelling every window's figures costs more than the rest.
        narrowed = {
            name: f"({expr}) and ignoring (window) ({self.series('state')} > 0)"
            for name, expr in figures.items()
        }
        return record(
            f"{self.name}:report",
            f"""
            (
              (
                (
                  {labelled("figure", narrowed)}
                )
                and ignoring (figure) topk by ({by}) (
                  1, ({clarity}) and ignoring (window) {active}
                )
              )
              or on ({by}) {self.series("report")}
            )
            and on ({by}) {active}
            """,
        )
