"""Relevance by the similarity of a chunk to some reference context."""

from collections.abc import Callable, Iterable, Sequence

from rapidfuzz import process
from rapidfuzz.distance import Hamming, Jaro, JaroWinkler, Levenshtein

from ragmeter.settings.scoring import SimilaritySettings

Similarity = Callable[[str, str], float]
"""From a chunk and a reference context to a number, 1 meaning the same."""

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


def affordable(chunks: Sequence[str], references: Sequence[str]) -> bool:
    chunk_work = sum(map(len, chunks)) + PADDING * len(chunks)
    return chunk_work * (sum(map(len, references)) + PADDING * len(references)) <= MAX_WORK


class StringMatcher:
    def __init__(self, settings: SimilaritySettings, custom: Similarity | None = None) -> None:
        self._distance = DISTANCES[settings.distance].normalized_distance
        self._threshold = settings.threshold
        self._custom = custom

    def verdicts(self, cases: Iterable[tuple[Sequence[str], Sequence[str]]]) -> list[list[int]]:
        """The verdicts for each case of chunks and references.

        All comparisons go to rapidfuzz in one call, which releases the interpreter lock.
        """
        found: list[list[int]] = []
        places: list[tuple[list[int], int]] = []
        lefts: list[str] = []
        rights: list[str] = []
        for chunks, references in cases:
            row = [0] * len(chunks)
            found.append(row)
            for rank, chunk in enumerate(chunks):
                if not self._custom and chunk in references:
                    row[rank] = 1
                else:
                    places += [(row, rank)] * len(references)
                    lefts += [chunk] * len(references)
                    rights += references
        for pair in self._similar(lefts, rights) if places else ():
            row, rank = places[pair]
            row[rank] = 1
        return found

    def _similar(self, lefts: list[str], rights: list[str]) -> list[int]:
        """The indices of the pairs that reach the threshold."""
        if self._custom:
            similarities = enumerate(map(self._custom, lefts, rights))
            return [pair for pair, similarity in similarities if similarity >= self._threshold]
        # The cut-off only saves work. It is loose, so that rounding never decides a verdict.
        cutoff = min(1.0, 1 - self._threshold + 1e-6)
        distances = process.cpdist(
            lefts, rights, scorer=self._distance, score_cutoff=cutoff, dtype="float64"
        )
        return list((1 - distances >= self._threshold).nonzero()[0])
