"""Joins a retrieval and its answer that were sent as two records with one `event_id`."""

from ragmeter.decode.group import Arrival, Cause, Group, Outcomes, Readiness
from ragmeter.decode.join import Join
from ragmeter.model.event import DEFAULT_PIPELINE, Event

LENT_FIELDS = (
    *("user_input", "response", "reference", "reference_contexts", "reference_context_ids"),
    *("trace", "session_id", "feedback"),
)


def is_half(event: Event) -> bool:
    if not event.has_retrieval:
        return event.response is not None or event.feedback is None
    return event.response is None and event.event_id != str(event.source)


def add_half(join: Join, half: Event, position: int) -> Outcomes:
    return join.add(Halves, {str(half.event_id): [half]}, half.source, position)


class Halves(Group[Event]):
    """Each retrieval gives one event, with the answer if that comes in time.

    An answer stays after it was used. Otherwise a replay that starts between the two halves would
    give it to a later retrieval with the same id, and take that one for done.
    """

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self._retrievals: list[tuple[int, Event]] = []
        self._answer: tuple[int, Event] | None = None
        self._answer_used = False
        self._retrieval_bytes = 0

    @property
    def waiting(self) -> bool:
        return bool(self._retrievals)

    @property
    def expecting(self) -> bool:
        return self._answer is not None and not self._answer_used

    def add(self, items: list[Event], arrival: Arrival) -> Readiness:
        for half in items:
            if half.has_retrieval:
                self._retrievals.append((arrival.position, half))
                self._retrieval_bytes += half.footprint()
            else:
                self._answer, self._answer_used = (arrival.position, half), False
        # An answer that was given up for memory will not come again.
        return "certain" if self._retrievals and (self._answer or self.lost) else "open"

    def close(self, position: int, cause: Cause, replay: bool = False) -> Outcomes:
        due = [event for arrived, event in self._retrievals if arrived <= position]
        del self._retrievals[: len(due)]
        self._retrieval_bytes -= sum(map(Event.footprint, due))
        for event in due:
            if self._answer:
                _complete(event, self._answer[1])
                self._answer_used = True
            else:
                event.response_gap = "trace_memory" if self.lost else "answer_not_joined"
        return list(due)

    def forget(self, position: int) -> None:
        if self._answer and self._answer[0] <= position:
            self._answer = None

    def size(self) -> int:
        return self._retrieval_bytes + (self._answer[1].footprint() if self._answer else 0)


def _complete(event: Event, answer: Event) -> None:
    for field in LENT_FIELDS:
        if getattr(event, field) is None:
            setattr(event, field, getattr(answer, field))
    if event.pipeline == DEFAULT_PIPELINE:
        event.pipeline = answer.pipeline
    if answer.labels:
        event.labels = {**answer.labels, **(event.labels or {})}
