"""Relevance by the similarity of a chunk to some reference context."""

from collections.abc import Iterable, Sequence
from itertools import compress, starmap

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz import process
from rapidfuzz.distance import Hamming, Jaro, JaroWinkler, Levenshtein

from ragmeter.metrics.scorer import CheapScorer
from ragmeter.model.event import Event
from ragmeter.model.metric import Metric, Skip, Verdicts
from ragmeter.settings import Settings
from ragmeter.settings.hooks import Hooks, Similarity
from ragmeter.settings.scoring import SimilaritySettings

STRING_AP = Metric(
    name="non_llm_context_precision_with_reference",
    side="reference",
    needs=("reference_contexts", "retrieved_contexts"),
)

Case = tuple[Sequence[str], Sequence[str]]

DISTANCES = {
    "levenshtein": Levenshtein,
    "hamming": Hamming,
    "jaro": Jaro,
    "jaro_winkler": JaroWinkler,
}
# Work is counted in pairs of characters. The budget holds 200 chunks against 5 references, all of
# 20,000 characters. Each text is padded, so that a flood of short ones is bounded too.
PADDING = 1_000
MAX_WORK = 5 * 10**11
PAIRS_PER_CALL = 20_000
REMEMBERED = 80_000
PROBE = 64


class SimilarityScorer(CheapScorer):
    metrics = (STRING_AP,)

    def __init__(self, settings: Settings, hooks: Hooks) -> None:
        self._matcher = StringMatcher(settings.scoring.similarity, hooks.similarity)

    @classmethod
    def baseline(cls, settings: Settings, metric: Metric) -> list[object]:
        return [settings.scoring.similarity.distance, settings.scoring.similarity.threshold]

    def verdicts(self, events: Sequence[Event]) -> list[Verdicts | Skip]:
        cases = [(each.retrieved_contexts or (), each.reference_contexts or ()) for each in events]
        allowed = list(starmap(affordable, cases))
        found = iter(self._matcher.verdicts(compress(cases, allowed)))
        return [next(found) if each else "too_much_text" for each in allowed]


class Undecided(Struct, gc=False):
    chunk: str
    references: Sequence[str]
    row: list[int]
    rank: int
    """Its verdict goes to this place in the row."""
    key: int


def affordable(chunks: Sequence[str], references: Sequence[str]) -> bool:
    chunk_work = sum(map(len, chunks)) + PADDING * len(chunks)
    return chunk_work * (sum(map(len, references)) + PADDING * len(references)) <= MAX_WORK


class StringMatcher:
    def __init__(self, settings: SimilaritySettings, custom: Similarity | None = None) -> None:
        self._distance = DISTANCES[settings.distance].normalized_distance
        self._quadratic = settings.distance != "hamming"
        self._threshold = settings.threshold
        self._custom = custom
        # Popular questions recur. Keys are 64-bit hashes, so the texts are not kept; a plain
        # dictionary is safe across threads, and several times faster than a locked LRU cache.
        self._known: dict[int, int] = {}

    def verdicts(self, cases: Iterable[Case]) -> list[list[int]]:
        """The verdicts for each case of chunks and references."""
        if not (custom := self._custom):
            return self._by_distance(cases)
        return [
            [int(any(custom(c, r) >= self._threshold for r in references)) for c in chunks]
            for chunks, references in cases
        ]

    def _by_distance(self, cases: Iterable[Case]) -> list[list[int]]:
        found: list[list[int]] = []
        undecided: list[Undecided] = []
        pairs = 0
        for chunks, references in cases:
            row = [0] * len(chunks)
            found.append(row)
            references_key = hash(tuple(references))
            for rank, chunk in enumerate(chunks):
                if chunk in references:
                    row[rank] = 1
                elif (known := self._known.get(key := hash(chunk) ^ references_key)) is not None:
                    row[rank] = known
                else:
                    undecided.append(Undecided(chunk, references, row, rank, key))
                    if (pairs := pairs + len(references)) >= PAIRS_PER_CALL:
                        self._decide(undecided)
                        undecided, pairs = [], 0
        self._decide(undecided)
        return found

    def _decide(self, undecided: list[Undecided]) -> None:
        # A relevant chunk is usually a reference that was cut differently. Trying that one first
        # spares the others.
        likely = [
            replace(each, references=[source])
            for each in (undecided if self._quadratic else ())
            if len(each.references) > 1 and (source := _likely_source(each.chunk, each.references))
        ]
        self._compare(likely, expected=0)
        self._compare([each for each in undecided if not each.row[each.rank]])
        if len(self._known) > REMEMBERED:
            self._known.clear()
        for each in undecided:
            self._known[each.key] = each.row[each.rank]

    def _compare(self, undecided: list[Undecided], expected: float | None = None) -> None:
        """All the pairs go to rapidfuzz in one call, which releases the interpreter lock."""
        if not undecided:
            return
        lefts: list[str] = []
        rights: list[str] = []
        starts = []
        for each in undecided:
            starts.append(len(lefts))
            lefts += [each.chunk] * len(each.references)
            rights += each.references
        # These two only save work. The cut-off is loose, so that rounding never decides a verdict.
        distances = process.cpdist(
            lefts,
            rights,
            scorer=self._distance,
            score_cutoff=min(1.0, 1 - self._threshold + 1e-6),
            score_hint=expected,
            dtype=np.float64,
        )
        relevant = 1 - np.minimum.reduceat(distances, starts) >= self._threshold
        for each, verdict in zip(undecided, relevant.tobytes(), strict=True):
            each.row[each.rank] = verdict


def _likely_source(chunk: str, references: Sequence[str]) -> str | None:
    """The first reference that holds the middle of the chunk. Short texts compare quickly."""
    if len(chunk) > 4 * PROBE:
        middle = chunk[len(chunk) // 2 : len(chunk) // 2 + PROBE]
        for reference in references:
            if middle in reference:
                return reference
    return None
