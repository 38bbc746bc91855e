"""What an installation may choose, and the PromQL fragments that depend on it."""

from dataclasses import dataclass

# Replicas add up within these labels. Where there is no namespace label, it is simply empty.
INSTALL = "namespace, job"
PIPELINE = f"{INSTALL}, pipeline"
METRIC = f"{PIPELINE}, metric"
SCORE = f"{METRIC}, measure, method"

HOUR = 60
DAY = 24 * HOUR
WEEK = 7 * DAY

# In minutes. A group reads another group's series this far back, where every rule of that group
# has finished. So nothing depends on which group runs first.
HANDOVER = 1 / 3

Rule = dict[str, object]


@dataclass(frozen=True)
class Options:
    selector: str = 'job="ragmeter"'
    min_drop: str = "0.05"
    grafana_url: str = "http://localhost:3000"
    runbook_url: str = "docs/runbook.md"
    datasource_uid: str = "prometheus"
    # Starts the names of rule groups and the uids of Grafana's rules.
    name: str = "ragmeter"
    # Makes time pass faster, for tests: at 60, every minute in the rules lasts a second.
    speed: int = 1

    def series(self, name: str, *matchers: str, **labels: str) -> str:
        equalities = (f'{label}="{value}"' for label, value in labels.items())
        return f"{name}{{{', '.join([self.selector, *equalities, *matchers])}}}"

    def imported(self, name: str, *matchers: str, **labels: str) -> str:
        """A series that another group records."""
        return f"{self.series(name, *matchers, **labels)} {self.handover}"

    @property
    def handover(self) -> str:
        return f"offset {self.time(HANDOVER)}"

    def time(self, minutes: float) -> str:
        milliseconds = round(minutes * 60_000 / self.speed)
        units = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
        unit = next(unit for unit, size in units.items() if milliseconds % size == 0)
        return f"{milliseconds // units[unit]}{unit}" if milliseconds else "0s"


def tidy(expr: str) -> str:
    """The expression, with its lines indented by their depth in parentheses."""
    lines, depth = [], 0
    for line in map(str.strip, expr.strip().splitlines()):
        lines.append("  " * (depth - line.startswith(")")) + line)
        depth += line.count("(") - line.count(")")
    return "\n".join(lines)


def record(name: str, expr: str, **labels: str) -> Rule:
    return {"record": name, "expr": tidy(expr)} | ({"labels": labels} if labels else {})


def labelled(label: str, exprs: dict[str, str]) -> str:
    """The union of the expressions, told apart by a new label."""
    return "\nor ".join(
        f'label_replace({expr}, "{label}", "{value}", "", "")' for value, expr in exprs.items()
    )
