"""Relevance by the similarity of a chunk to some reference context."""

from collections.abc import Callable, Iterable, Sequence

from rapidfuzz import process
from rapidfuzz.distance import Hamming, Jaro, JaroWinkler, Levenshtein

from ragmeter.settings.scoring import SimilaritySettings

Similarity = Callable[[str, str], float]
"""From a chunk and a reference context to a number, 1 meaning the same."""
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
REMEMBERED = 80_000


def affordable(chunks: Sequence[str], references: Sequence[str]) -> bool:
    chunk_work = sum(map(len, chunks)) + PADDING * len(chunks)
    return chunk_work * (sum(map(len, references)) + PADDING * len(references)) <= MAX_WORK


class StringMatcher:
    def __init__(self, settings: SimilaritySettings, custom: Similarity | None = None) -> None:
        self._distance = DISTANCES[settings.distance].normalized_distance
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
        """All comparisons go to rapidfuzz in one call, which releases the interpreter lock."""
        found: list[list[int]] = []
        places: list[tuple[list[int], int, int]] = []
        lefts: list[str] = []
        rights: list[str] = []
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
                    places += [(row, rank, key)] * len(references)
                    lefts += [chunk] * len(references)
                    rights += references
        if places:
            for pair in self._similar(lefts, rights):
                row, rank, _ = places[pair]
                row[rank] = 1
            if len(self._known) > REMEMBERED:
                self._known.clear()
            self._known.update({key: row[rank] for row, rank, key in places})
        return found

    def _similar(self, lefts: list[str], rights: list[str]) -> Iterable[int]:
        """The indices of the pairs that reach the threshold."""
        # The cut-off only saves work. It is loose, so that rounding never decides a verdict.
        cutoff = min(1.0, 1 - self._threshold + 1e-6)
        distances = process.cpdist(
            lefts, rights, scorer=self._distance, score_cutoff=cutoff, dtype="float64"
        )
        return map(int, (1 - distances >= self._threshold).nonzero()[0])
