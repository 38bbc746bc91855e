"""Relevance by chunk id."""

from collections.abc import Iterator, Sequence

from ragmeter.metrics.scorer import CheapScorer
from ragmeter.model.event import Event
from ragmeter.model.metric import Metric, Skip, Verdicts

NEEDS = ("reference_context_ids", "retrieved_context_ids")


def _set_precision(verdicts: Verdicts, event: Event) -> float | Skip:
    retrieved = event.retrieved_context_ids
    return sum(verdicts) / len(set(retrieved)) if retrieved else "empty_retrieval"


ID_PRECISION = Metric(
    name="id_based_context_precision",
    side="reference",
    needs=NEEDS,
    value=_set_precision,
    # It cannot exceed references / k, so no threshold fits every user.
    pass_mark=None,
    floor=None,
    # It is itself a share of relevant chunks, and its ranks are those of ID_AP.
    ranked=False,
)
ID_AP = Metric(name="id_based_average_precision", side="reference", needs=NEEDS)


class IdScorer(CheapScorer):
    """A reference id is relevant at its first occurrence."""

    metrics = (ID_PRECISION, ID_AP)

    def verdicts(self, events: Sequence[Event]) -> Iterator[Verdicts]:
        for event in events:
            unseen, found = set(event.reference_context_ids or ()), []
            for chunk_id in event.retrieved_context_ids or ():
                found.append(1 if chunk_id in unseen else 0)
                unseen.discard(chunk_id)
            yield found
