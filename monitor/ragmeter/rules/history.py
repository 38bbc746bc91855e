"""Recording rules from exported sums to their totals over recent windows and the healthy past.

The baseline is one more value of the `window` label, so later rules describe it like any window.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ragmeter.rules.options import HOUR, WEEK, Options, Rule, labelled, record

# The minutes over which the counters are read: enough for two scrapes a minute apart.
STEP = 3
# The window whose sums are set aside, end to end, to make up the baseline.
SLICE, SLICE_MINUTES = "15m", 15
# How long a frozen baseline and a state outlast a stopped Prometheus.
MEMORY = 2 * HOUR
# Fewer effective scores than this say too little about their own variance.
MIN_COUNT = 30
# The minutes that a baseline leaves out, and the age from which it can afford to. A drop that
# takes a while to show would otherwise lower the baseline that it is compared with.
GAPS = {6 * HOUR: 12 * HOUR, HOUR: 105, 30: 60}
# A slice waits this long to be set aside, so that an alarm about its last minutes keeps it out.
WAIT = 5


def increase(o: Options, counter: str) -> str:
    # increase() stretches each term of a new series by a different factor, which skews their
    # ratios. So a series counts only once it is older than the range.
    return f"(increase({counter}[{o.time(STEP)}]) and {counter} offset {o.time(STEP)})"


@dataclass(frozen=True)
class History:
    """Records `<name>:per_minute`, `<name>:window` and `<name>:healthy`, all with a `term`."""

    o: Options
    name: str
    by: str
    """The labels that tell one watched quantity from another."""
    windows: Mapping[str, int]
    alarm: str
    """A series with those labels. While it is above 0, the baseline is frozen."""
    alarm_offset: str = ""

    def total(self, term: str, *matchers: str, **labels: str) -> str:
        return self.o.series(f"{self.name}:window", *matchers, term=term, **labels)

    def replaced(self, without_method: str) -> str:
        """The windows of a method that has stopped while another goes on."""
        running = self.o.series(f"{self.name}:per_minute", term="n")
        return f"""(
          ({self.total("n")} and on ({without_method}) {running})
          unless on ({self.by}) {running}
        )"""

    def rules(self, increases: str) -> list[Rule]:
        o = self.o
        per_minute = o.series(f"{self.name}:per_minute")
        windows = {
            # Half a step short, as Prometheus 2 includes a range's left edge and 3 does not.
            window: f"sum_over_time({per_minute}[{o.time(minutes - 0.5)}])"
            for window, minutes in self.windows.items()
        }
        return [
            record(
                f"{self.name}:per_minute", f"sum by ({self.by}, term) (\n{increases}\n) / {STEP}"
            ),
            *(record(f"{self.name}:window", expr, window=name) for name, expr in windows.items()),
            self._healthy(),
            self._baseline(),
        ]

    def _alarmed(self, function: str, minutes: float) -> str:
        return f"{function}({self.alarm}[{self.o.time(minutes)}]{self.alarm_offset}) > 0"

    def _healthy(self) -> Rule:
        o, on = self.o, f"on ({self.by})"
        waited = f"offset {o.time(WAIT)}"
        n = f"{self.total('n', window=SLICE)} {waited}"
        stored = o.series(f"{self.name}:healthy", term="n")
        return record(
            f"{self.name}:healthy",
            f"""
            sum without (window) (
              (
                {o.series(f"{self.name}:window", window=SLICE)} {waited}
                or {labelled("term", {"seconds": f"0 * {n} + {SLICE_MINUTES * 60}"})}
              )
              and {on} (
                (
                  ({n} > 0)
                  unless {on} present_over_time({stored}[{o.time(SLICE_MINUTES - 0.5)}])
                )
                unless {on} ({self._alarmed("max_over_time", WAIT + SLICE_MINUTES + STEP)})
              )
            )
            """,
        )

    def _baseline(self) -> Rule:
        o = self.o
        healthy, stored = o.series(f"{self.name}:healthy"), f"{self.name}:healthy"
        previous = o.series(f"{self.name}:window", window="baseline")
        choices, span = [], WEEK
        for gap, age in GAPS.items():
            choices.append(f"""or (
              sum_over_time({healthy}[{o.time(span)}] offset {o.time(gap - WAIT)})
              and ignoring (term) present_over_time(
                {o.series(stored, term="n")}[{o.time(span)}] offset {o.time(age - WAIT)}
              )
            )""")
            span = age
        past = "\n".join(choices)
        return record(
            f"{self.name}:window",
            f"""
            # Frozen during an alarm.
            (
              sum without (window) (last_over_time({previous}[{o.time(MEMORY)}]))
              and on ({self.by}) ({self._alarmed("last_over_time", MEMORY)})
            )
            # Otherwise the past week, less a gap that grows with the pipeline's age.
            {past}
            or sum_over_time({healthy}[{o.time(span)}])
            """,
            window="baseline",
        )
