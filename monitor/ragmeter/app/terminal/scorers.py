"""What the commands that score files say about the scorers' costs and failures."""

from collections.abc import Iterator, Mapping

from ragmeter.app.terminal.text import say
from ragmeter.judge.judge import Judge
from ragmeter.metrics.suite import Suite


def say_cost(suite: Suite, events: int) -> None:
    for judge in suite.sampled:
        if isinstance(judge, Judge):
            usd = suite.costs[judge.name]
            cost = f"the judge cost ${usd:.4f}, ${usd / max(1, events):.6f} an event"
            say(cost if judge.model.price else f"{cost}, at an assumed price")


def scoring_faults(suite: Suite, failures: Mapping[str, int]) -> Iterator[str]:
    """`failures` counts the scores that each sampled scorer failed to give."""
    for scorer, count in failures.items():
        yield f"the {scorer} failed on {count:,} scores"
    if refused := suite.cheap.golden_set.refused:
        yield f"{refused:,} rows of the golden set were refused"
