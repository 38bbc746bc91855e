"""The user's own verdict on an event."""

from collections.abc import Iterator, Sequence

from ragmeter.metrics.scorer import CheapScorer
from ragmeter.model.event import Event
from ragmeter.model.metric import Metric, Verdicts

USER_FEEDBACK = Metric(
    name="user_feedback",
    side="user",
    needs=("feedback",),
    value=lambda _, event: event.feedback or 0.0,
    # Who gives feedback, and when, differs too much between products for a level to mean anything.
    pass_mark=None,
    floor=None,
    ranked=False,
)


class FeedbackScorer(CheapScorer):
    """Feedback is about the whole event, so no chunk gets a verdict."""

    metrics = (USER_FEEDBACK,)

    def verdicts(self, events: Sequence[Event]) -> Iterator[Verdicts]:
        return ([] for _ in events)
