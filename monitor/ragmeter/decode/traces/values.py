"""The values of span attributes, which may be JSON, flattened lists, hidden or cut short."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec import Struct

from ragmeter.decode.events import unless_blank
from ragmeter.decode.json_text import parse_json
from ragmeter.model.event import InvalidEventError

HIDDEN = re.compile(r"\s*(?:__REDACTED__|[\[<]REDACTED[\]>]|\*{3,})\s*", re.IGNORECASE)
JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*["{\[\]])')
CUT = object()
"""Stands for JSON that a limit on the length of values has cut short."""


class Attributes(Struct, gc=False):
    """Decodes a value only when it is asked for, since most of a trace's text is not needed."""

    raw: Mapping[str, Any]
    decode: Callable[[Any], object]

    def get(self, key: str) -> object:
        return self.decode(self.raw[key]) if key in self.raw else None

    def first(self, keys: Iterable[str]) -> object:
        raw = self.raw
        for key in keys:
            if key in raw and (value := self.decode(raw[key])) is not None:
                return value
        return None

    def numbered(self, *prefixes: str) -> dict[int, dict[str, object]]:
        """`prefix.3.a.b` as {3: {"a.b": ...}} in order, for the first prefix that has any."""
        keys = [key for key in self.raw if key.startswith(prefixes)]
        for prefix in prefixes if keys else ():
            items: dict[int, dict[str, object]] = {}
            for key in keys:
                number, _, rest = key.removeprefix(prefix)[1:].partition(".")
                if key.startswith(prefix) and number.isdecimal() and len(number) < 10:
                    items.setdefault(int(number), {})[rest] = self.decode(self.raw[key])
            if items:
                return dict(sorted(items.items()))
        return {}


def plain(values: Mapping[str, object]) -> Attributes:
    return Attributes(values, lambda value: value)


def hidden(value: object) -> bool:
    return isinstance(value, str) and len(value) < 100 and HIDDEN.fullmatch(value) is not None


def visible(value: object) -> str | None:
    return unless_blank(value) if isinstance(value, str) and not hidden(value) else None


def structured(value: object) -> Any:
    """Some tracers write even a string as JSON."""
    if not isinstance(value, str):
        return value
    quoted = value[:1] == value[-1:] == '"'
    if not (quoted or JSON_START.match(value)):
        return value
    try:
        return parse_json(value)
    except InvalidEventError:
        return value if quoted else CUT


def text_under(value: object, keys: tuple[str, ...], depth: int = 6) -> object:
    """Follows the first of the keys at each level, or a list's first item, to a string."""
    if depth and isinstance(value, dict):
        found = (text_under(value[key], keys, depth - 1) for key in keys if key in value)
        return next(filter(None, found), None)
    if depth and isinstance(value, list):
        return next((item for item in value if isinstance(item, str)), None)
    return value if isinstance(value, str) or value is CUT else None
