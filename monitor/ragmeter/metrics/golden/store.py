"""Holds references in bounded memory, however large the golden set is."""

import sqlite3
import threading
from functools import cached_property
from typing import NamedTuple

import msgspec

from ragmeter.model.event import InvalidEventError

MEMORY_BYTES = 16 * 2**20
DISK_BYTES = 2**30
ROW_OVERHEAD = 400
TEXT_OVERHEAD = 60
# Each event gets its own copy of a row on disk, and over a thousand events can be in flight.
DISK_ROW_BYTES = 100_000


class References(NamedTuple):
    answer: str | None
    contexts: list[str] | None
    ids: list[str] | None

    def same_as(self, other: "References") -> bool:
        """References have no order."""
        lists = zip(self[1:], other[1:], strict=True)
        return self.answer == other.answer and all(set(a or ()) == set(b or ()) for a, b in lists)


class Store:
    """The first rows stay in memory, and the rest go to a temporary file. Threads may share it."""

    def __init__(self) -> None:
        self._in_memory: dict[str, References] = {}
        self._rows_on_disk = 0
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._in_memory) + self._rows_on_disk

    def get(self, key: str) -> References | None:
        if (found := self._in_memory.get(key)) or not self._rows_on_disk:
            return found
        with self._lock:
            row = self._disk.execute("SELECT value FROM golden WHERE key = ?", [key]).fetchone()
        return References(*msgspec.msgpack.decode(row[0])) if row else None

    def add(self, key: str, references: References) -> None:
        """The key must be new."""
        packed = msgspec.msgpack.encode(references)
        texts = len(references.contexts or ()) + len(references.ids or ())
        size = ROW_OVERHEAD + TEXT_OVERHEAD * texts + 2 * len(key) + len(packed)
        if self._bytes + size <= MEMORY_BYTES:
            self._in_memory[key] = references
        elif size > DISK_ROW_BYTES:
            message = "past a golden set's first 16 MiB, a row is limited to 100 kB"
            raise InvalidEventError("too_large", message)
        elif self._bytes + size > DISK_BYTES:
            raise InvalidEventError("too_large", "the golden set is over the limit of 1 GiB")
        else:
            self._disk.execute("INSERT INTO golden VALUES (?, ?)", [key, packed])
            self._rows_on_disk += 1
        self._bytes += size

    @cached_property
    def _disk(self) -> sqlite3.Connection:
        self._lock = threading.Lock()
        # Without a name, SQLite makes a temporary file and deletes it with the connection.
        disk = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        disk.execute("PRAGMA journal_mode = OFF")
        disk.execute("CREATE TABLE golden (key TEXT PRIMARY KEY, value BLOB)")
        return disk
