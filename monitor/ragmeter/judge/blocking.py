"""Judges every event for callers that are not async, even inside a notebook's running loop."""

import asyncio
import functools
import os
import threading
from collections.abc import Iterable, Iterator

from ragmeter.judge.judge import Judge, Judgement
from ragmeter.scoring.scorer import Scored
from ragmeter.scoring.workers import in_order


@functools.cache
def _background_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a thread does not survive a fork."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="judge", daemon=True).start()
    return loop


def judge_all(judge: Judge, scored: Iterable[Scored]) -> Iterator[Judgement]:
    loop = _background_loop(os.getpid())
    futures = (asyncio.run_coroutine_threadsafe(judge.judge(*pair), loop) for pair in scored)
    return in_order(futures, ahead=2 * judge.settings.concurrency)
