"""The metrics whose verdicts come from a language model."""

from ragmeter.judge import prompt
from ragmeter.judge.judge import Judge
from ragmeter.metrics import overlap
from ragmeter.model.metric import Metric, Side
from ragmeter.settings import Settings


def _judged(name: str, side: Side, target: str, *other_names: str) -> Metric:
    needs = ("retrieved_contexts", target)
    return Metric(name=name, side=side, needs=needs, sampled_by="judge", other_names=other_names)


# The other names are Ragas's.
PRECISION = _judged(
    "context_precision", "reference", "reference", "llm_context_precision_with_reference"
)
UTILIZATION = _judged(
    "context_utilization", "answer", "response", "llm_context_precision_without_reference"
)
RELEVANCE = _judged("context_relevance", "question", "user_input")


class JudgedScorer(Judge):
    metrics = (PRECISION, UTILIZATION, RELEVANCE)

    @classmethod
    def baseline(cls, settings: Settings, metric: Metric) -> list[object]:
        judge, listed = settings.judge, settings.scoring.metrics
        return [
            judge.model,
            prompt.instructions(judge),
            judge.chunks_per_call,
            *(pattern.pattern for pattern in judge.redact),
            # The combined estimate leans on the overlap score.
            overlap.VERSION,
            not listed or overlap.OVERLAP.name in listed,
            # These decide which events the metric covers.
            sorted(judge.labels.items()),
            metric.name in (listed or ()),
        ]
