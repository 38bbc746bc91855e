"""Scoring from Python, in a notebook or a test."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ragmeter.engine import Engine
from ragmeter.events.event import Event, InvalidEventError, Refusal, Source
from ragmeter.events.layouts import unfold
from ragmeter.events.reader import Reader, events_of
from ragmeter.fields import EventFields
from ragmeter.judge.model import Client
from ragmeter.scoring.result import Result, Score
from ragmeter.scoring.scorer import Scored
from ragmeter.scoring.strings import Similarity
from ragmeter.scoring.workers import score_all
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError
from ragmeter.settings.scoring import Distance

__all__ = ["EventFields", "InvalidEventError", "Meter", "Result", "Score", "SettingsError"]

Record = EventFields | Mapping[str, Any]
# Also a mapping of columns, a DataFrame, or OTLP JSON.
Records = Iterable[Record] | Mapping[str, Any]


class Meter:
    """Scores events, given as mappings with the fields of `EventFields` or their other names.

    `mapping` gives the JMESPath to each field in records of your own shape.
    `similarity` names a distance, or is your own function of a chunk and a reference context.
    `judge` is a model name, or a mapping of `judge.*` settings. `client` replaces litellm with
    your own function, sync or async, from chat messages to the reply's text.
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
    ) -> None:
        distance = {} if callable(similarity) else {"distance": similarity}
        scoring = {
            "metrics": metrics,
            "top_k": top_k,
            "thresholds": {name: {"pass_mark": mark} for name, mark in (pass_marks or {}).items()},
            "similarity": {**distance, "threshold": similarity_threshold},
            "golden_set": golden_set,
        }
        settings = Settings.of(
            {"scoring": scoring, "judge": {"model": "client" if client else None}},
            {"events": {"mapping": mapping or {}}},
            {"judge": {"model": judge} if isinstance(judge, str) else judge or {}},
        )
        self._engine = Engine(settings, similarity if callable(similarity) else None, client)
        self._reader = Reader(settings.events)

    def score(self, event: Record) -> Result:
        checked = [self._reader.event(event, Source(row=1))]
        if self._engine.judge:
            [(_, result)] = self._engine.results(checked)
            return result
        return self._engine.scorer.score(checked)[0][1]

    def score_many(self, events: Records) -> list[Result]:
        """One result per event, in order. `InvalidEventError` names the first bad event."""
        checked = self._checked(events)
        # With a judge, a bad event must come to light before money is spent.
        results = self._engine.results(list(checked) if self._engine.judge else checked)
        return [result for _, result in results]

    async def ascore(self, event: Record) -> Result:
        checked = [self._reader.event(event, Source(row=1))]
        scored = await asyncio.to_thread(self._engine.scorer.score, checked)
        return (await self._judged(scored))[0]

    async def ascore_many(self, events: Records) -> list[Result]:
        scored = score_all(self._engine.scorer, self._checked(events))
        return await self._judged(await asyncio.to_thread(list, scored))

    async def _judged(self, scored: list[Scored]) -> list[Result]:
        results = [result for _, result in scored]
        if judge := self._engine.judge:
            remaining = enumerate(scored)

            async def work() -> None:
                for index, (event, result) in remaining:
                    results[index] = result.including((await judge.judge(event, result)).judged)

            await asyncio.gather(*(work() for _ in range(judge.settings.concurrency)))
        return results

    def _checked(self, records: Any) -> Iterator[Event]:
        if hasattr(records, "columns") and hasattr(records, "to_dict"):
            records = records.to_dict("records")
        elif isinstance(records, Mapping):
            records = unfold(records, self._reader.names)
        rows = ((Source(row=row), record) for row, record in enumerate(records, 1))
        for item in events_of(rows, self._reader):
            if isinstance(item, Refusal):
                raise InvalidEventError(item.reason, f"event {item.source}: {item.message}")
            yield item
