"""Caps the label values that events can create."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from cachetools import LRUCache

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

ESTABLISHED = 10
IDLE_SECONDS = 86_400
REMEMBERED = 10_000


@dataclass(slots=True)
class Slot(Generic[V]):
    value: V
    uses: int
    last_used: float


class Slots(Generic[K, V]):
    """Holds a value for each of the first `cap` keys.

    When all are taken, a key that keeps coming displaces one that never did or has been idle for
    a day. So a flood of one-off keys can neither evict a steady key nor lock it out.
    """

    def __init__(
        self, cap: int, create: Callable[[K], V], evicted: Callable[[V], None] = lambda _: None
    ) -> None:
        self._cap = cap
        self._create = create
        self._evicted = evicted
        self._slots: dict[K, Slot[V]] = {}
        # By hash, so that long keys take no room.
        self._turned_away = LRUCache[int, int](REMEMBERED)

    def __iter__(self) -> Iterator[V]:
        return (slot.value for slot in self._slots.values())

    def peek(self, key: K) -> V | None:
        return slot.value if (slot := self._slots.get(key)) else None

    def use(self, key: K, now: float) -> V | None:
        """The key's value, or None if there is no room for it."""
        if slot := self._slots.get(key):
            slot.uses += 1
            slot.last_used = now
            return slot.value
        uses = 1
        if len(self._slots) >= self._cap:
            uses += self._turned_away.pop(hash(key), 0)
            if uses < ESTABLISHED:
                self._turned_away[hash(key)] = uses
                return None
            if not self._make_room(now):
                return None
        self._slots[key] = slot = Slot(self._create(key), uses, now)
        return slot.value

    def _make_room(self, now: float) -> bool:
        for key, slot in self._slots.items():
            if slot.uses < ESTABLISHED or now - slot.last_used > IDLE_SECONDS:
                self._evicted(self._slots.pop(key).value)
                return True
        return False
