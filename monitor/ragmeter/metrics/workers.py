"""Spreads scoring over threads, in batches."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from more_itertools import constrained_batches

from ragmeter.metrics.cheap import CheapScoring
from ragmeter.model.event import Event
from ragmeter.model.result import Scored

T = TypeVar("T")

BATCH_EVENTS = 250
BATCH_CHARACTERS = 2_000_000
# String matching runs in parallel and the rest does not, so further threads would only wait.
MAX_THREADS = 4


@cache
def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(MAX_THREADS, cores or 1)


def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix="scoring")


def batches(events: Iterable[Event]) -> Iterator[Sequence[Event]]:
    return constrained_batches(events, BATCH_CHARACTERS, BATCH_EVENTS, Event.size, strict=False)


def in_order(futures: Iterable[Future[T]], ahead: int) -> Iterator[T]:
    """The results of lazily started futures, with up to `ahead` more of them running."""
    running: deque[Future[T]] = deque()
    try:
        for future in futures:
            running.append(future)
            while running and (len(running) > ahead or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def score_all(scoring: CheapScoring, events: Iterable[Event]) -> Iterator[Scored]:
    """In order, holding only a few batches in memory."""
    with thread_pool() as pool:
        futures = (pool.submit(scoring.score, batch) for batch in batches(events))
        for scored in in_order(futures, thread_count()):
            yield from scored
