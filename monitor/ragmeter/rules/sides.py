"""What the rules know about each metric: its side, and how much of a true drop it shows."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ragmeter.metrics.registry import metrics
from ragmeter.model.metric import Metric
from ragmeter.rules.options import Options


def metrics_of(side: str) -> list[str]:
    return [metric.name for metric in metrics().values() if metric.side == side]


def _matcher(wanted: Callable[[Metric], bool], operator: str = "=~") -> str:
    return _among((metric.name for metric in metrics().values() if wanted(metric)), operator)


def _among(names: Iterable[str], operator: str = "=~") -> str:
    return f'metric{operator}"{"|".join(sorted(names))}"'


def question_side() -> str:
    return _matcher(lambda metric: metric.side == "question")


def answer_side(operator: str = "=~") -> str:
    """Signals that a new generator or prompt also moves: all but the other two sides."""
    return _matcher(lambda metric: metric.side not in ("reference", "question"), operator)


def lexical() -> str:
    """Signals that compare words, and so fall when a better retriever stops matching words."""
    return _matcher(lambda metric: metric.side == "question" and not metric.sampled_by)


def reranker() -> str:
    return _matcher(lambda metric: metric.sampled_by == "reranker")


def least_drop(o: Options, scale: Callable[..., str]) -> str:
    """`min_drop` as each metric shows it, times `scale(*matchers)`."""
    by_sensitivity = defaultdict(list)
    for metric in metrics().values():
        if metric.sensitivity != 1:
            by_sensitivity[metric.sensitivity].append(metric.name)
    partial = [
        f"{sensitivity} * {scale(_among(names))}"
        for sensitivity, names in sorted(by_sensitivity.items())
    ]
    return "{} * (\n{}\n)".format(o.min_drop, "\nor ".join([*partial, scale()]))
