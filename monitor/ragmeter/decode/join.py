"""Holds what arrives in several records until it is whole, within limits of time and memory.

A later reader must be able to tell which outcomes were given. A group that a record makes certain
is closed there and then, and is so again in a replay. All other waiting ends in the order of the
records, so one offset each says how far: `expired_to` for the deadline and for lack of memory, and
`settled_to` for the groups that were likely to be whole.
"""

import re
from collections import OrderedDict, deque
from collections.abc import Mapping
from typing import Any, NamedTuple

from ragmeter.decode.group import Arrival, Cause, Group, Item, Outcomes
from ragmeter.decode.lost_keys import LostKeys
from ragmeter.model.event import Position
from ragmeter.model.record import Checkpoint

# Longer than the five seconds between the exports of an OpenTelemetry SDK.
SETTLE_SECONDS = 6
# In a file or a bulk load, where no time passes, a group is quiet after this many other parts.
QUIET_PARTS = 1_000
PART_BYTES, GROUP_BYTES = 500, 300
NOTE = re.compile(
    r"ragmeter read_to=(\d{1,19}) expired_to=(\d{1,19})"
    r"(?: settled_to=(\d{1,19}) v1_to=(\d{1,19}))?"
)


class _Held:
    __slots__ = ("group", "idle_bytes", "last_position", "parts", "size", "time")

    def __init__(self, group: Group[Any]) -> None:
        self.group = group
        self.parts: list[int] = []
        self.size = self.idle_bytes = 0
        self.last_position = -1
        self.time = 0.0


class _Part(NamedTuple):
    """What one record brought to a group that is waiting or expecting."""

    held: _Held
    position: int
    time: float


class _Ready(NamedTuple):
    """The groups that one record made ready."""

    groups: list[_Held]
    position: int
    due: float


class Join:
    """The groups of one partition or file. `note` is from the checkpoint where reading starts."""

    def __init__(self, wait: float, megabytes: float, note: str = "") -> None:
        numbers = match.groups() if (match := NOTE.fullmatch(note)) else ("0",) * 4
        self.read_to = int(numbers[0])
        """Records before this one are a replay."""
        self._expired_to, self._settled_to = int(numbers[1]), int(numbers[2] or 0)
        self._v1_to = int(numbers[3] or self.read_to)
        self._wait, self._now = wait, 0.0
        self._lost = LostKeys(int(megabytes * 2**20) // 16)
        self._limit = megabytes * 2**20 - self._lost.size
        self._bytes = self._idle_bytes = self._serial = 0
        self._groups: dict[tuple[type, str], _Held] = {}
        self._idle = OrderedDict[_Held, None]()
        """Groups that owe nothing, such as unrelated traces. They are the first to go."""
        self._ready = deque[_Ready]()
        # Each is oldest first, by serial number. Parts are kept for twice the wait, since an
        # answer from another service can arrive before its retrieval.
        self._kept, self._unexpired, self._needed = (OrderedDict[int, _Part]() for _ in range(3))

    def __bool__(self) -> bool:
        return bool(self._groups)

    def add(
        self,
        kind: type[Group[Item]],
        items: Mapping[str, list[Item]],
        source: Position,
        position: int,
    ) -> Outcomes:
        """Takes one record's items by their keys. No outcome is one that was given before."""
        arrival = Arrival(source, position, position < self._v1_to)
        closed_to = {"likely": self._settled_to, "certain": self.read_to}
        ready, outcomes = [], Outcomes()
        for key, arrived in items.items():
            held = self._groups.get((kind, key)) or self._open(kind, key)
            group, held.time = held.group, self._now
            readiness = group.add(arrived, arrival)
            # A group that is whole in one record has nothing to wait for, or to replay.
            if readiness == "certain" and held.last_position < 0:
                held.last_position = position
            elif group.waiting or group.expecting:
                self._add_part(held, position)
            if position < self._expired_to:
                group.close(position, "deadline", replay=True)
            elif readiness != "open" and position < closed_to[readiness]:
                group.close(position, readiness, replay=True)
            elif readiness == "certain":
                outcomes += group.close(position, readiness)
            elif readiness == "likely":
                ready.append(held)
            self._measure(held)
        if ready:
            self._ready.append(_Ready(ready, position, self._now + SETTLE_SECONDS))
        return outcomes + self._make_room(replaying=position < self.read_to)

    def advance(self, now: float, position: int) -> Outcomes:
        """Follows the records' time, so that a backlog is joined as it would have been live."""
        self._now = max(self._now, now)
        # What a replay finds waiting was in time when it was first read.
        return self.idle(0) if position >= self.read_to else []

    def idle(self, seconds: float) -> Outcomes:
        """Lets time pass without a record."""
        self._now += seconds
        outcomes = self._settle()
        while self._unexpired and self._oldest_record_is_due():
            outcomes += self._expire_record("deadline")
        long_ago = self._now - 2 * self._wait
        while self._kept and _first(self._kept).time <= long_ago:
            self._forget_oldest()
        while self._idle and (held := next(iter(self._idle))).time <= long_ago:
            self._drop(held)
        return outcomes

    def finish(self) -> Outcomes:
        """At the end of the input: all that is still waiting."""
        outcomes: Outcomes = []
        while self._unexpired:
            outcomes += self._expire_record("deadline")
        return outcomes

    def progress(self, next_position: int) -> Checkpoint:
        """Where a replay must start to rebuild every group that is not done."""
        while self._unexpired:
            group = _first(self._unexpired).held.group
            if group.waiting or group.expecting:
                break
            self._unexpired.popitem(last=False)
        done_to = _first(self._unexpired).position if self._unexpired else next_position
        while self._needed and _first(self._needed).held.last_position < done_to:
            self._needed.popitem(last=False)
        start = _first(self._needed).position if self._needed else next_position
        if start >= (read_to := max(self.read_to, next_position)):
            return Checkpoint(start)
        note = f"ragmeter read_to={read_to} expired_to={max(self._expired_to, done_to)}"
        return Checkpoint(start, f"{note} settled_to={self._settled_to} v1_to={self._v1_to}")

    def _open(self, kind: type[Group[Any]], key: str) -> _Held:
        held = self._groups[kind, key] = _Held(kind(key))
        held.group.lost = key in self._lost
        return held

    def _add_part(self, held: _Held, position: int) -> None:
        self._serial += 1
        held.parts.append(self._serial)
        held.last_position = position
        part = _Part(held, position, self._now)
        self._kept[self._serial] = self._unexpired[self._serial] = self._needed[self._serial] = part

    def _measure(self, held: _Held) -> None:
        size = GROUP_BYTES + PART_BYTES * len(held.parts) + held.group.size()
        idle_bytes = 0 if held.group.waiting else size
        self._bytes += size - held.size
        self._idle_bytes += idle_bytes - held.idle_bytes
        held.size, held.idle_bytes = size, idle_bytes
        if idle_bytes:
            self._idle[held] = None
            self._idle.move_to_end(held)
        else:
            self._idle.pop(held, None)

    def _close(self, held: _Held, position: int, cause: Cause) -> Outcomes:
        if not held.group.waiting:
            return []
        outcomes = held.group.close(position, cause)
        self._measure(held)
        return outcomes

    def _settle(self) -> Outcomes:
        outcomes: Outcomes = []
        while self._ready and self._ready[0].due <= self._now:
            groups, position, _ = self._ready.popleft()
            self._settled_to = position + 1
            for held in groups:
                outcomes += self._close(held, position, "likely")
        return outcomes

    def _oldest_record_is_due(self) -> bool:
        oldest = _first(self._unexpired)
        if self._now - oldest.time >= self._wait:
            return True
        for held, position, _ in self._unexpired.values():
            if position != oldest.position:
                break
            group = held.group
            if self._now - held.time < SETTLE_SECONDS:
                return False
            if (group.waiting or group.expecting) and not group.looks_whole():
                return False
        return True

    def _expire_record(self, cause: Cause) -> Outcomes:
        outcomes: Outcomes = []
        position = _first(self._unexpired).position
        while self._unexpired and _first(self._unexpired).position == position:
            held = self._unexpired.popitem(last=False)[1].held
            quiet = self._now - held.time >= SETTLE_SECONDS
            quiet = quiet or self._serial - held.parts[-1] >= QUIET_PARTS
            if cause == "deadline" or held.group.can_close_early(quiet):
                outcomes += self._close(held, position, "deadline")
            elif held.group.waiting:
                held.group.lost = True
                outcomes += self._close(held, position, "memory")
                held.group.forget(position)
                self._measure(held)
        self._expired_to = max(self._expired_to, position + 1)
        while self._ready and self._ready[0].position <= position:
            self._ready.popleft()
        return outcomes

    def _make_room(self, replaying: bool) -> Outcomes:
        # What a replay gives up may be reported twice, so it is allowed some more.
        limit, outcomes = self._limit * (2 if replaying else 1), []
        while self._bytes > limit or self._idle_bytes > limit / 4:
            if self._idle:
                held = next(iter(self._idle))
                if held.last_position >= 0 or held.group.is_needed_later():
                    self._lost.add(held.group.key)
                self._drop(held)
            elif self._unexpired:
                outcomes += self._expire_record("memory")
            else:
                break
        return outcomes

    def _forget_oldest(self) -> None:
        serial, (held, position, _) = self._kept.popitem(last=False)
        self._needed.pop(serial, None)
        del held.parts[0]
        held.group.forget(position)
        if held.parts or held.time > self._now - 2 * self._wait:
            self._measure(held)
        else:
            self._drop(held)

    def _drop(self, held: _Held) -> None:
        del self._groups[type(held.group), held.group.key]
        self._idle.pop(held, None)
        self._bytes -= held.size
        self._idle_bytes -= held.idle_bytes
        for serial in held.parts:
            for parts in (self._kept, self._unexpired, self._needed):
                parts.pop(serial, None)


def _first(parts: OrderedDict[int, _Part]) -> _Part:
    return next(iter(parts.values()))
