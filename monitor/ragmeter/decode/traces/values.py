"""The values of span attributes, which may be JSON, flattened lists, hidden or cut short."""

import re
from collections.abc import Mapping
from typing import Any

from ragmeter.decode.documents import first_of
from ragmeter.decode.events import unless_blank
from ragmeter.decode.json_text import parse_json
from ragmeter.model.event import InvalidEventError

Attributes = Mapping[str, object]

OUTPUTS = ("output.value", "traceloop.entity.output", "gen_ai.task.output")
HIDDEN = re.compile(r"\s*(?:__REDACTED__|[\[<]REDACTED[\]>]|\*{3,})\s*", re.IGNORECASE)
JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*["{\]])')
CUT = object()
"""Stands for JSON that a limit on the length of values has cut short."""


def hidden(value: object) -> bool:
    return isinstance(value, str) and HIDDEN.fullmatch(value) is not None


def visible(value: object) -> str | None:
    return unless_blank(value) if isinstance(value, str) and not hidden(value) else None


def first(attributes: Attributes, *keys: str) -> object:
    return first_of(attributes.get, keys)


def structured(value: object) -> Any:
    if not (isinstance(value, str) and JSON_START.match(value)):
        return value
    try:
        return parse_json(value)
    except InvalidEventError:
        return CUT


def flattened(attributes: Attributes, prefix: str) -> dict[int, dict[str, object]]:
    """`prefix.3.a.b` as {3: {"a.b": ...}}, in the order of the numbers."""
    items: dict[int, dict[str, object]] = {}
    for key in attributes:
        if key.startswith(prefix):
            number, _, rest = key[len(prefix) + 1 :].partition(".")
            if number.isdecimal() and len(number) < 10:
                items.setdefault(int(number), {})[rest] = attributes[key]
    return dict(sorted(items.items()))


def text_under(value: object, keys: tuple[str, ...], depth: int = 6) -> object:
    """Follows the first of the keys at each level to a string."""
    if depth and isinstance(value, dict):
        found = (text_under(value[key], keys, depth - 1) for key in keys if key in value)
        return next(filter(None, found), None)
    return value if isinstance(value, str) or value is CUT else None
