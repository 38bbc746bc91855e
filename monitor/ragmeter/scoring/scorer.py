"""Runs the cheap metrics. No I/O happens here."""

import os
import threading
from collections.abc import Sequence
from functools import cache

from ragmeter import metrics
from ragmeter.events.event import Event
from ragmeter.metrics import ID_AP, ID_PRECISION, OVERLAP, STRING_AP, MetricName
from ragmeter.scoring import ids, overlap, strings
from ragmeter.scoring.golden import GoldenSet
from ragmeter.scoring.ranking import average_precision
from ragmeter.scoring.result import ROUNDING, Result, Score
from ragmeter.settings.scoring import ScoringSettings

Scored = tuple[Event, Result]


@cache
def _overlap_turn(process: int) -> threading.Lock:
    """Overlap makes many short NumPy calls. Threads that made them side by side would swap the
    interpreter lock at each one, and be slower than one thread. A fork needs a lock of its own.
    """
    return threading.Lock()


class Scorer:
    """Safe to use from several threads."""

    def __init__(
        self, settings: ScoringSettings, similarity: strings.Similarity | None = None
    ) -> None:
        self.settings = settings
        self.golden_set = GoldenSet()
        self._metrics = frozenset(settings.metrics or metrics.ALL)
        self._id_metrics = [metric for metric in (ID_PRECISION, ID_AP) if metric in self._metrics]
        self._matcher = strings.StringMatcher(settings.similarity, similarity)
        self._default_marks = self._marks_of(None)
        self._marks = {pipeline: self._marks_of(pipeline) for pipeline in settings.pipelines}

    def _marks_of(self, pipeline: str | None) -> dict[MetricName, float | None]:
        return {m: self.settings.thresholds_of(m, pipeline).pass_mark for m in metrics.ALL}

    def score(self, events: Sequence[Event]) -> list[Scored]:
        """Also cuts each event to `top_k` and completes it from the golden set."""
        scored = [(event, self._prepare(event)) for event in events]
        if self._id_metrics:
            for event, result in scored:
                self._by_ids(event, result)
        if STRING_AP in self._metrics:
            self._by_strings(scored)
        if OVERLAP in self._metrics:
            with _overlap_turn(os.getpid()):
                for event, result in scored:
                    self._by_overlap(event, result)
        return scored

    def record(
        self,
        result: Result,
        metric: MetricName,
        verdicts: Sequence[float],
        reasons: Sequence[str] | None = None,
        value: float | None = None,
    ) -> None:
        """Adds a score to the result. Its value is the verdicts' average precision by default."""
        if value is None:
            value = average_precision(verdicts)
        mark = self._marks.get(result.pipeline, self._default_marks)[metric]
        passed = None if mark is None else value >= mark - ROUNDING
        result.scores[metric] = Score(value, passed, verdicts, reasons)

    def _prepare(self, event: Event) -> Result:
        if top_k := self.settings.top_k:
            for ranking in (event.retrieved_contexts, event.retrieved_context_ids):
                if ranking:
                    del ranking[top_k:]
        if self.golden_set:
            self.golden_set.complete(event)
        return Result(
            event_id=event.event_id,
            pipeline=event.pipeline,
            kind="scored",
            scores={},
            skipped={},
            source=event.source,
            trace_id=event.trace.trace_id if event.trace else None,
            chunk_ids=event.retrieved_context_ids,
        )

    def _by_ids(self, event: Event, result: Result) -> None:
        retrieved, references = event.retrieved_context_ids, event.reference_context_ids
        if not references or retrieved is None:
            for metric in self._id_metrics:
                result.skipped[metric] = "no_ids" if references else "no_reference"
            return
        verdicts = ids.verdicts(retrieved, references)
        for metric in self._id_metrics:
            if metric == ID_AP:
                self.record(result, metric, verdicts)
            elif retrieved:
                self.record(result, metric, verdicts, value=sum(verdicts) / len(set(retrieved)))
            else:
                result.skipped[metric] = "empty_retrieval"

    def _by_strings(self, scored: list[Scored]) -> None:
        results, cases = [], []
        for event, result in scored:
            chunks, references = event.retrieved_contexts, event.reference_contexts
            if not references:
                result.skipped[STRING_AP] = "no_reference"
            elif chunks is None:
                result.skipped[STRING_AP] = event.text_gap
            elif not strings.affordable(chunks, references):
                result.skipped[STRING_AP] = "too_much_text"
            else:
                results.append(result)
                cases.append((chunks, references))
        for result, verdicts in zip(results, self._matcher.verdicts(cases), strict=True):
            self.record(result, STRING_AP, verdicts)

    def _by_overlap(self, event: Event, result: Result) -> None:
        chunks = event.retrieved_contexts
        if chunks is None:
            result.skipped[OVERLAP] = event.text_gap
        elif not event.response:
            result.skipped[OVERLAP] = event.response_gap
        elif not chunks:
            self.record(result, OVERLAP, [])
        elif verdicts := overlap.verdicts(event.response, chunks, event.user_input):
            self.record(result, OVERLAP, verdicts)
        else:
            result.skipped[OVERLAP] = "nothing_to_match"
