"""Counts spans by what they hold, so that retrievals which are not traced do not go unnoticed."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from ragmeter.decode.traces.otlp import KNOWN
from ragmeter.decode.traces.span import RETRIEVING, Span
from ragmeter.model.sink import Reading

log = logging.getLogger(__name__)

KINDS = ("retrieval", "model_call", "other")
CALLS_BEFORE_WARNING = 100
SECONDS_BETWEEN_WARNINGS = 3600


class Census:
    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._calls_since_retrieval = 0
        self._quiet_until = 0.0

    def add(self, spans: Sequence[Span]) -> None:
        roles: list[str] = [span.role for span in spans]
        retrievals, calls = sum(map(roles.count, RETRIEVING)), roles.count("llm")
        self._counts["retrieval"] += retrievals
        self._counts["model_call"] += calls
        self._counts["other"] += len(spans) - retrievals - calls
        if retrievals:
            self._calls_since_retrieval = 0
            self._quiet_until = time.monotonic() + SECONDS_BETWEEN_WARNINGS
            return
        self._calls_since_retrieval += calls
        if (
            self._calls_since_retrieval >= CALLS_BEFORE_WARNING
            and time.monotonic() >= self._quiet_until
        ):
            self._quiet_until = time.monotonic() + SECONDS_BETWEEN_WARNINGS
            facts = {"model_calls": self._calls_since_retrieval, "advice": KNOWN}
            log.warning("the traces hold model calls but no retrievals", extra=facts)

    def readings(self) -> Iterator[Reading]:
        for kind in KINDS:
            yield Reading("received_spans", self._counts[kind], {"kind": kind})
