"""Sums of the shape of one pipeline's retrievals."""

from collections import defaultdict
from dataclasses import asdict
from hashlib import blake2b
from heapq import nlargest
from random import random

from ragmeter.model.event import Event
from ragmeter.model.shape import chunk_keys, shape_of
from ragmeter_exporters.prometheus.families import Scrape
from ragmeter_exporters.prometheus.sums import ScoreSums

# The most frequent chunk is chosen over about this many questions.
QUESTIONS = 100
CHUNKS_KEPT = 100
# Beyond its allowance for the second, a pipeline has this share of its events measured.
SHARE_BEYOND = 1 / 100


class Leader:
    """Follows the chunk that the most questions have got lately."""

    def __init__(self) -> None:
        self._questions = 0.0
        self._counts = dict[int, float]()
        self._leader = 0

    def is_among(self, chunks: set[int], weight: float) -> bool:
        """Whether these chunks include the leader of the earlier questions. Then it counts them."""
        found, counts = self._leader in chunks, self._counts
        for chunk in chunks:
            counts[chunk] = counts.get(chunk, 0) + weight
            if counts[chunk] > counts.get(self._leader, 0):
                self._leader = chunk
        self._questions += weight
        if self._questions >= QUESTIONS or len(counts) > 20 * CHUNKS_KEPT:
            self._questions /= 2
            self._counts = {
                key: counts[key] / 2 for key in nlargest(CHUNKS_KEPT, counts, counts.__getitem__)
            }
        return found


class ShapeSeries:
    def __init__(self, pipeline: str, baseline: str) -> None:
        method = blake2b(baseline.encode(), digest_size=4).hexdigest()
        self._labels = {"pipeline": pipeline, "method": method}
        self._sums = defaultdict[str, ScoreSums](ScoreSums)
        # A counter may not fall, so what is below zero is summed apart.
        self._negative_scores = 0.0
        self._leader = Leader()
        self._second = self._events_in_second = 0

    def add(self, event: Event, weight: float, second: int, allowance: int) -> None:
        """Measures the first `allowance` events of each second, and few of the rest."""
        if second != self._second:
            self._second, self._events_in_second = second, 0
        self._events_in_second += 1
        if self._events_in_second > allowance and random() > SHARE_BEYOND:
            return
        for measure, value in shape_of(event).items():
            if value < 0:
                self._negative_scores -= weight * value
                self._sums[measure].add(0, weight)
                self._sums[measure].yy += weight * value * value
            else:
                self._sums[measure].add(value, weight)
        if chunks := chunk_keys(event):
            self._sums["dominant_chunk_share"].add(self._leader.is_among(chunks, weight), weight)

    def add_answer(self, declined: bool, weight: float) -> None:
        self._sums["declined_share"].add(declined, weight)

    def report(self, scrape: Scrape) -> None:
        for measure, sums in self._sums.items():
            terms = asdict(sums)
            if measure == "top_score":
                terms["y_negative"] = self._negative_scores
            scrape.add_each("shape_sums", terms, "term", measure=measure, **self._labels)
