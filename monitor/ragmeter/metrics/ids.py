"""Relevance by chunk id."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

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


def _recall(verdicts: Verdicts, event: Event) -> float:
    return sum(verdicts) / len(set(event.reference_context_ids or ()))


def _hit(verdicts: Verdicts, event: Event) -> float:
    return float(any(verdicts))


ID_RECALL = replace(ID_PRECISION, name="id_based_context_recall", value=_recall, use="on_request")
ID_HIT_RATE = replace(ID_RECALL, name="id_based_hit_rate", value=_hit)


class IdScorer(CheapScorer):
    """A reference id is relevant at its first occurrence."""

    metrics = (ID_PRECISION, ID_AP, ID_RECALL, ID_HIT_RATE)

    def verdicts(self, events: Sequence[Event]) -> Iterator[Verdicts]:
        for event in events:
            unseen, found = set(event.reference_context_ids or ()), []
            for chunk_id in event.retrieved_context_ids or ():
                found.append(1 if chunk_id in unseen else 0)
                unseen.discard(chunk_id)
            yield found
