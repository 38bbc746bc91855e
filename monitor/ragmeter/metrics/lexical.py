"""Which chunks hold the question's words, the long ones above all. See docs/metrics.md."""

from collections.abc import Sequence

from ragmeter.metrics.scorer import CheapScorer
from ragmeter.metrics.text.passages import passages_of, turn
from ragmeter.metrics.text.terms import shares
from ragmeter.model.event import Event
from ragmeter.model.metric import Metric, Skip, Verdicts
from ragmeter.settings import Settings

LEXICAL = Metric(
    name="lexical_context_relevance",
    side="question",
    needs=("retrieved_contexts", "user_input"),
    # Its level depends on the language, and on the length of questions and chunks.
    pass_mark=None,
    floor=None,
    sensitivity=0.15,
)

# Raise it whenever verdicts change, also through the spelling or the terms: it starts a new
# baseline.
VERSION = "1"


class LexicalScorer(CheapScorer):
    metrics = (LEXICAL,)

    @classmethod
    def baseline(cls, settings: Settings, metric: Metric) -> list[object]:
        return [VERSION]

    def verdicts(self, events: Sequence[Event]) -> list[Verdicts | Skip]:
        with turn():
            return list(map(_of_event, events))


def _of_event(event: Event) -> Verdicts | Skip:
    if not event.retrieved_contexts:
        return []
    return shares(event.user_input or "", passages_of(event)) or "nothing_to_match"
