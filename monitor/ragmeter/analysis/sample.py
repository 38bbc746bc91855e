"""One side of a comparison: a fair sample of its events, in bounded memory."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Generic, TypeVar

from cachetools import LRUCache
from msgspec import Struct

from ragmeter.analysis.excerpt import MAX_CHUNKS, Excerpt, excerpt_of, question_key
from ragmeter.metrics import registry
from ragmeter.metrics.suite import Suite
from ragmeter.metrics.workers import score_all
from ragmeter.model.event import DEFAULT_PIPELINE, Event
from ragmeter.model.result import Result
from ragmeter.model.shape import shape_of

T = TypeVar("T")

MAX_BYTES = 128 * 2**20
# The text that the reranker or the judge reads. It is no time limit, so that the same files always
# give the same answer.
COSTLY_CHARACTERS = 4_000_000
CHARACTERS_PER_CHUNK = 250  # what a chunk costs however short it is
MAX_PIPELINES = 100
MAX_FEEDBACK = 20_000
_ROW_BYTES = 1_000
_QUESTIONS_COUNTED = 50_000


class Row(Struct, gc=False):
    """One event of a sample. The numbers that stand for texts hold only within one process."""

    excerpt: Excerpt
    question: int
    conversation: int | None
    chunks: tuple[int, ...]
    shape: dict[str, float]
    time: float | None = None
    weight: float = 1

    @classmethod
    def of(cls, event: Event, result: Result, time: float | None = None) -> "Row":
        chunks = event.retrieved_contexts or event.retrieved_context_ids or []
        return cls(
            excerpt_of(event, result),
            hash(question_key(event)),
            None if event.session_id is None else hash(event.session_id),
            tuple(map(hash, chunks[:MAX_CHUNKS])),
            shape_of(event),
            time,
        )

    @classmethod
    def of_result(cls, result: Result) -> "Row":
        """For a score that came without its event."""
        excerpt = Excerpt(
            event_id=result.event_id,
            pipeline=result.pipeline,
            source=result.source,
            labels={},
            chunks=[],
            chunk_count=0,
            scores={},
        )
        excerpt.add_scores(result)
        return cls(
            excerpt, hash(result.source), None, (), {}, None, 1 / (result.sample_chance or 1)
        )

    def score(self, metric: str) -> float | None:
        score = self.excerpt.scores.get(metric)
        return score.value if score else None

    def measured(self, metric: str, measure: Callable[[Sequence[float]], float]) -> float | None:
        """A measure of the metric's verdicts, or None if there are none."""
        score = self.excerpt.scores.get(metric)
        return measure(score.verdicts) if score and score.verdicts else None


def lead_of_first(verdicts: Sequence[float]) -> float:
    """How much more relevant the first chunk is than the average one."""
    return verdicts[0] - fmean(verdicts)


class Reservoir(Generic[T]):
    """Keeps the items with the lowest draws that a budget allows, shared evenly by pipelines."""

    def __init__(self, budget: float) -> None:
        self._budget = budget
        self._heaps = defaultdict[str, list[tuple[float, int, int, T]]](list)
        self._limits: dict[str, float] = {}
        self._spent = Counter[str]()
        self._added = 0

    def wants(self, pipeline: str, draw: float) -> bool:
        return draw < self._limits.get(pipeline, 1)

    def add(self, pipeline: str, draw: float, cost: int, item: T) -> None:
        # A single huge item would push out all the others.
        if not self.wants(pipeline, draw) or cost > self._budget / 10:
            return
        self._added += 1
        heapq.heappush(self._heaps[pipeline], (-draw, self._added, cost, item))
        self._spent[pipeline] += cost
        while self._spent.total() > self._budget:
            [(largest, _)] = self._spent.most_common(1)
            highest, _, freed, _ = heapq.heappop(self._heaps[largest])
            self._limits[largest] = -highest
            self._spent[largest] -= freed

    def items(self, pipeline: str) -> list[T]:
        """In the order in which they were added."""
        return [entry[-1] for entry in sorted(self._heaps[pipeline], key=lambda entry: entry[1])]


class Sample:
    """Holds every event while they fit, and after that a random part of them.

    The suite's sampled scorers get a smaller part. An event's draw follows from its question, so
    two samples tend to choose the same questions, which can then be paired.
    """

    def __init__(self, suite: Suite, share: float = 1, costly: bool = True) -> None:
        """`share` scales the limits on memory and on costly scoring."""
        self.seen = Counter[str]()
        """The events of each pipeline, whether or not they are held."""
        self.past_the_cap = 0
        """The events of pipelines beyond `MAX_PIPELINES`."""
        self.failures = Counter[str]()
        """The scores that each sampled scorer failed to give."""
        self.loose = defaultdict[str, list[Row]](list)
        """By pipeline, the scores that came apart from their events, which it may not hold."""
        self._suite = suite
        self._rows = Reservoir[Row](share * MAX_BYTES)
        characters = share * COSTLY_CHARACTERS if costly and suite.sampled else 0
        self._costly = Reservoir[tuple[Event, Row]](characters)
        self._feedback = Reservoir[Result](share * MAX_FEEDBACK)
        self._old_names: dict[str, str] = {}
        self._repeats = LRUCache[int, int](_QUESTIONS_COUNTED)

    def add(self, events: Iterable[Event]) -> None:
        for event, result in score_all(self._suite.cheap, events):
            self._add(event, result, event.timestamp)

    def add_timed(self, events: Sequence[tuple[Event, float]]) -> None:
        """For a few events, each with the time of its record."""
        scored = self._suite.cheap.score([event for event, _ in events])
        for (event, result), (_, time) in zip(scored, events, strict=True):
            self._add(event, result, time)

    def _add(self, event: Event, result: Result, time: float | None) -> None:
        pipeline = event.pipeline
        if event.feedback_only:
            self._feedback.add("", self._draw(event), 1, result)
            return
        if pipeline not in self.seen and len(self.seen) >= MAX_PIPELINES:
            self.past_the_cap += 1
            return
        self.seen[pipeline] += 1
        if self._rows.wants(pipeline, draw := self._draw(event)):
            row = Row.of(event, result, time)
            self._rows.add(pipeline, draw, row.excerpt.size() + _ROW_BYTES, row)
            cost = event.size() + CHARACTERS_PER_CHUNK * row.excerpt.chunk_count
            self._costly.add(pipeline, draw, cost, (event, row))

    def complete(self, published: Iterable[Result] = ()) -> int:
        """Runs the sampled scorers, and takes in published results and later feedback.

        Returns how many events those scorers got.
        """
        chosen = [pair for pipeline in self.seen for pair in self._costly.items(pipeline)]
        results = self._suite.results(event for event, _ in chosen)
        for (_, row), (_, result) in zip(chosen, results, strict=True):
            row.excerpt.add_scores(result)
            for name, reason in result.skipped.items():
                if (metric := registry.metrics()[name]).is_failure(reason):
                    self.failures[metric.sampled_by or name] += 1
        self._costly = Reservoir(0)
        by_id = {str(row.excerpt.event_id): row for name in self.seen for row in self.rows(name)}
        for result in [*published, *self._feedback.items("")]:
            pipeline, own = result.pipeline, by_id.get(str(result.event_id))
            # Feedback need not name its event's pipeline.
            if own and pipeline in (own.excerpt.pipeline, DEFAULT_PIPELINE):
                own.excerpt.add_scores(result)
                pipeline = own.excerpt.pipeline
            self.loose[pipeline].append(Row.of_result(result))
        return len(chosen)

    def rows(self, pipeline: str) -> list[Row]:
        return self._rows.items(self._old_names.get(pipeline, pipeline))

    def rename(self, old: str, new: str) -> None:
        """Only after `complete`."""
        self._old_names[new] = old
        self.seen[new] = self.seen.pop(old)
        self.loose[new] = self.loose[old]

    def _draw(self, event: Event) -> float:
        question = question_key(event)
        key = hash((event.pipeline, question))
        repeats = self._repeats[key] = self._repeats.get(key, 0) + 1
        digest = hashlib.blake2b(f"{repeats} {question}".encode(errors="replace"), digest_size=6)
        return int.from_bytes(digest.digest()) / 2**48
