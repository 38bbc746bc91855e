"""Says how much of a new observation each event is.

Nothing here reads a clock, so a replay gives the same weights. Memory is bounded, and what was
forgotten counts as new.
"""

from collections import OrderedDict
from typing import NamedTuple

from ragmeter.model.event import Event
from ragmeter.model.metric import Metric

# For each pipeline, questions and sessions; for all together, event ids.
REMEMBERED, REMEMBERED_IDS = 1000, 25_000
# A question counts in full again after this many observations, or fewer if few questions are known.
SPACING = 200
# Real traffic has at least this many questions and sessions. Fewer are probes, even if they are
# all that a monitor has seen since it started.
LEAST_VARIETY = 25


class Recent(OrderedDict[int, float]):
    """A number for each of the keys that were set last. Keys are hashes, to save room."""

    def put(self, key: int, value: float) -> None:
        self[key] = value
        self.move_to_end(key)
        if len(self) > REMEMBERED:
            self.popitem(last=False)


class Repeats:
    """Weighs the events of one pipeline, from 0 for a mere repeat to 1 for a new question.

    Traffic of only a few questions or clients counts if it has `least_variety` of them.
    """

    def __init__(self, least_variety: int = LEAST_VARIETY) -> None:
        self._least_variety = least_variety
        self._observations = 0.0
        self._last_asked = Recent()
        self._turns = Recent()

    def weigh(self, event: Event) -> float:
        weight = self._question(event.user_input) if event.user_input else 1.0
        self._observations += weight
        return weight if event.session_id is None else weight * self._turn(event.session_id)

    def _question(self, text: str) -> float:
        """A question that is asked alone soon weighs nothing, however long that goes on."""
        key = hash(text.strip().casefold())
        last = self._last_asked.get(key)
        self._last_asked.put(key, self._observations)
        if last is None:
            return 1.0
        spacing = min(SPACING, max(self._least_variety, len(self._last_asked) // 4))
        if spacing == 1:
            return 1.0
        return min(1.0, (self._observations - last) / spacing)

    def _turn(self, session: str) -> float:
        """The nth turn weighs 1/n, but no less than its part among the known sessions."""
        key = hash(session)
        turn = self._turns.get(key, 0) + 1
        self._turns.put(key, turn)
        return 1 / min(turn, max(self._least_variety, len(self._turns)))


class Weights(NamedTuple):
    """What an event counts for among all of its pipeline's events, and among those with references.

    A golden set may be small, and may be all that is asked at night. It is meant to recur.
    """

    overall: float
    labelled: float

    def of(self, metric: Metric) -> float:
        return self.labelled if metric.side == "reference" else self.overall


FULL, COPY = Weights(1, 1), Weights(0, 0)


class PipelineRepeats:
    def __init__(self) -> None:
        self._overall, self._labelled = Repeats(), Repeats(least_variety=1)

    def weigh(self, event: Event) -> Weights:
        if event.user_input is None and event.session_id is None:
            return FULL
        labelled = self._labelled.weigh(event) if event.has_references else 1
        return Weights(self._overall.weigh(event), labelled)


class Copies:
    """Recognises an event that was delivered before, among the last 25,000 at least."""

    def __init__(self) -> None:
        # Every event comes here, and two sets that take turns are the quickest bounded memory.
        self._newer, self._older = set[int](), set[int]()

    def is_copy(self, event: Event) -> bool:
        # With some of the content, since a producer's ids may be constant or start again.
        chunks = event.retrieved_context_ids or event.retrieved_contexts or ()
        key = hash((event.pipeline, event.event_id, event.user_input, *chunks[:1]))
        if key in self._newer or key in self._older:
            return True
        if len(self._newer) >= REMEMBERED_IDS:
            self._newer, self._older = set(), self._newer
        self._newer.add(key)
        return False
