"""An event's chunks, respelled once for all the scorers that compare wording."""

import os
import threading
from collections.abc import Iterable
from functools import cache

from ragmeter.metrics.text.spelling import respell
from ragmeter.model.event import Event


def respell_all(chunks: Iterable[str]) -> list[bytes]:
    return [respell(chunk, spaces=False) for chunk in chunks]


def passages_of(event: Event) -> list[bytes]:
    if event.respelled_contexts is None:
        event.respelled_contexts = respell_all(event.retrieved_contexts or ())
    return event.respelled_contexts


def turn() -> threading.Lock:
    """Held while a batch is scored by its wording, which takes many short NumPy calls.

    Threads that made them side by side would swap the interpreter lock at each one, and be slower
    than one thread.
    """
    return _lock_of(os.getpid())


@cache
def _lock_of(process: int) -> threading.Lock:
    return threading.Lock()  # a fork needs a lock of its own
