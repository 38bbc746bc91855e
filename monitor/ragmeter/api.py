"""Scoring from Python, in a notebook or a test."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from ragmeter.analysis.compare import compare, suite_for
from ragmeter.analysis.report import Comparison
from ragmeter.analysis.sample import Sample
from ragmeter.decode.decoder import Decoder
from ragmeter.decode.layouts import unfold
from ragmeter.decode.rows import events_of
from ragmeter.metrics.registry import settings_of
from ragmeter.metrics.suite import Suite
from ragmeter.metrics.workers import score_all
from ragmeter.model import record
from ragmeter.model.event import Event, InvalidEventError, Position, Refusal
from ragmeter.model.fields import EventFields
from ragmeter.model.result import Result, Score, Scored
from ragmeter.settings.base import SettingsError
from ragmeter.settings.hooks import Client, Hooks, Similarity
from ragmeter.settings.reranker import RerankerSettings
from ragmeter.settings.scoring import Distance

__all__ = [
    "Comparison",
    "EventFields",
    "InvalidEventError",
    "Meter",
    "Result",
    "Score",
    "SettingsError",
]

DEFAULT_RERANKER = RerankerSettings().model

Record = EventFields | Mapping[str, Any]
# Also a mapping of columns, a DataFrame, or OTLP JSON.
Records = Iterable[Record] | Mapping[str, Any]


class Meter:
    """Scores events, given as mappings with the fields of `EventFields` or their other names.

    Every event gets every metric, with no sampling or budget. A bad event raises
    `InvalidEventError`, and a bad argument `SettingsError`.

    `mapping` gives the JMESPath to each field in records of your own shape, and
    `golden_mapping` in the rows of the golden set.
    `similarity` names a distance, or is your own function of a chunk and a reference context.
    `judge` is a model name, or a mapping of `judge.*` settings. `client` replaces litellm with
    your own function, sync or async, from chat messages to the reply's text.
    `reranker` is a fetched model's name or a folder. Scoring uses it only if `metrics` lists it.
    Neither a settings file nor the RAGMETER_ environment is read.
    """

    def __init__(
        self,
        metrics: Sequence[str] | None = None,
        *,
        top_k: int | None = None,
        pass_marks: Mapping[str, float | None] | None = None,
        similarity: Distance | Similarity = "levenshtein",
        similarity_threshold: float = 0.5,
        golden_set: Path | str | None = None,
        mapping: Mapping[str, str | None] | None = None,
        judge: str | Mapping[str, Any] | None = None,
        client: Client | None = None,
        reranker: Path | str | None = DEFAULT_RERANKER,
        golden_mapping: Mapping[str, str | None] | None = None,
        declining_patterns: Sequence[str] | None = None,
    ) -> None:
        distance = {} if callable(similarity) else {"distance": similarity}
        scoring = {
            "metrics": metrics,
            "top_k": top_k,
            "thresholds": {name: {"pass_mark": mark} for name, mark in (pass_marks or {}).items()},
            "similarity": {**distance, "threshold": similarity_threshold},
            "golden_set": golden_set,
            "golden_mapping": golden_mapping or {},
            "declining_patterns": declining_patterns,
        }
        settings = settings_of(
            {"scoring": scoring, "judge": {"model": "client" if client else None}},
            {"reranker": {"model": reranker and str(reranker)}},
            {"events": {"mapping": mapping or {}}},
            {"judge": {"model": judge} if isinstance(judge, str) else judge or {}},
        )
        hooks = Hooks(similarity if callable(similarity) else None, client)
        self._suite = Suite(settings, hooks)
        self._comparing = cache(partial(suite_for, settings, hooks))  # it may load the reranker
        self._decoder = Decoder(settings.events)

    def score(self, event: Record) -> Result:
        score = self._suite.results if self._suite.sampled else self._suite.cheap.score
        [(_, result)] = score([self._checked_one(event)])
        return result

    def score_many(self, events: Records) -> list[Result]:
        """One result per event, in order. `InvalidEventError` names the first bad event."""
        checked = self._checked(events)
        # With a judge, a bad event must come to light before money is spent.
        results = self._suite.results(list(checked) if self._suite.sampled else checked)
        return [result for _, result in results]

    def compare(self, before: Records, after: Records) -> Comparison:
        """Whether retrieval got worse, by how much and why, as `ragmeter compare` says it.

        The reranker, if its model is there, and the judge read a sample of each side.
        """
        samples = Sample(self._comparing()), Sample(self._comparing())
        for sample, events in zip(samples, (before, after), strict=True):
            sample.add(self._checked(events))
        for sample in samples:  # only now, so that a bad event costs no money
            sample.complete()
        return Comparison({each.pipeline: each.report for each in compare(*samples)})

    async def ascore(self, event: Record) -> Result:
        scored = await asyncio.to_thread(self._suite.cheap.score, [self._checked_one(event)])
        return (await self._completed(scored))[0]

    async def ascore_many(self, events: Records) -> list[Result]:
        scored = score_all(self._suite.cheap, self._checked(events))
        return await self._completed(await asyncio.to_thread(list, scored))

    async def _completed(self, scored: list[Scored]) -> list[Result]:
        remaining = enumerate(scored if self._suite.sampled else ())

        async def work() -> None:
            for index, pair in remaining:
                scored[index] = await self._suite.complete(pair)

        await asyncio.gather(*(work() for _ in range(self._suite.concurrency)))
        return [result for _, result in scored]

    def _checked_one(self, event: Record) -> Event:
        decoded = self._decoder.decode(record.Record(Position(row=1), event))
        if not isinstance(decoded, Event):
            raise InvalidEventError("no_retrieval", "the record holds spans; use score_many")
        return decoded

    def _checked(self, records: Any) -> Iterator[Event]:
        if hasattr(records, "columns") and hasattr(records, "to_dict"):
            records = records.to_dict("records")
        elif isinstance(records, Mapping):
            records = unfold(records, self._decoder.names)
        rows = ((Position(row=row), each) for row, each in enumerate(records, 1))
        for item in events_of(rows, self._decoder):
            if isinstance(item, Refusal):
                raise InvalidEventError(item.reason, f"event {item.source}: {item.message}")
            yield item
