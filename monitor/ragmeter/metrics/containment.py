"""Relevance by the wording that a chunk shares with a reference context, wherever either is cut."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ragmeter.metrics.scorer import CheapScorer
from ragmeter.metrics.similarity import affordable
from ragmeter.metrics.text.spelling import contains_whole, respell
from ragmeter.model.event import Event
from ragmeter.model.metric import Metric, Skip, Verdicts
from ragmeter.settings import Settings

CONTAINMENT = Metric(
    name="overlap_context_precision_with_reference",
    side="reference",
    needs=("reference_contexts", "retrieved_contexts"),
    use="on_request",
)

# Raise it whenever verdicts change, also through the spelling: it starts a new baseline.
VERSION = "1"
# In respelled bytes: about three words, which unrelated texts seldom share.
GRAM = 16
SHARED_PART = 0.5
# A text with fewer n-grams could share most of them by chance, and must be found whole.
FEWEST_GRAMS = 32

Grams = NDArray[np.bytes_]


class ContainmentScorer(CheapScorer):
    """A chunk is relevant if it and a reference context share most of the shorter one."""

    metrics = (CONTAINMENT,)

    @classmethod
    def baseline(cls, settings: Settings, metric: Metric) -> list[object]:
        return [VERSION]

    def verdicts(self, events: Sequence[Event]) -> Iterator[Verdicts | Skip]:
        for event in events:
            chunks, references = event.retrieved_contexts or (), event.reference_contexts or ()
            if not affordable(chunks, references):
                yield "too_much_text"
                continue
            wanted = list(map(_Text, references))
            yield [int(any(map(_Text(chunk).matches, wanted))) for chunk in chunks]


class _Text:
    def __init__(self, text: str) -> None:
        self.words = b" ".join(respell(text).split())
        letters = self.words.replace(b" ", b"")
        self.grams: Grams = np.empty(0, f"S{GRAM}")
        if len(letters) >= GRAM:
            self.grams = np.unique(np.ndarray(len(letters) - GRAM + 1, f"S{GRAM}", letters, 0, 1))

    def matches(self, reference: "_Text") -> bool:
        shorter, longer = sorted((self, reference), key=lambda text: len(text.words))
        if len(shorter.grams) < FEWEST_GRAMS:
            # A heading or a stray word lies within a reference without being any of its content.
            fragment = shorter is self and len(self.words) < min(GRAM, len(reference.words))
            return (
                bool(shorter.words) and not fragment and contains_whole(longer.words, shorter.words)
            )
        shared = np.intersect1d(shorter.grams, longer.grams, assume_unique=True)
        return len(shared) > SHARED_PART * len(shorter.grams)
