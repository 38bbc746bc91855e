"""Finds an event's fields in records of the user's own shape."""

from collections.abc import Iterator, Mapping
from typing import Any

import jmespath

from ragmeter.decode.forms import Row
from ragmeter.decode.names import field_of
from ragmeter.model.event import InvalidEventError

# These may be read from a label, which then stays a label too.
NAMING_FIELDS = frozenset({"event_id", "pipeline", "session_id"})


class FieldMapping:
    def __init__(self, paths: Mapping[str, str | None], setting: str = "events.mapping") -> None:
        self._setting = setting
        self._mapped = frozenset(paths)
        self._paths = {field: jmespath.compile(path) for field, path in paths.items() if path}
        self.keys = frozenset(key for path in self._paths.values() for key in _keys(path.parsed))
        """The keys that the paths read."""
        readers = {field for field, path in self._paths.items() if "labels" in _keys(path.parsed)}
        self._keeps_labels = bool(readers) and readers <= NAMING_FIELDS and "labels" not in paths

    def apply(self, record: object) -> object:
        """A field that is not mapped keeps its usual names, unless a path reads that key."""
        if not isinstance(record, dict | Mapping):
            return record
        fields: dict[str, Any] = Row() if isinstance(record, Row) else {}
        for key, value in record.items():
            if key not in self.keys and field_of(key) not in self._mapped:
                fields[key] = value
        if self._keeps_labels and isinstance(labels := record.get("labels"), dict):
            fields["labels"] = labels
        for field, path in self._paths.items():
            try:
                fields[field] = path.search(record)
            except (ValueError, TypeError, ArithmeticError, RecursionError):
                message = f"{self._setting}.{field} met a value of the wrong type"
                raise InvalidEventError("wrong_type", message) from None
        return fields


def _keys(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if node["type"] == "field":
            yield node["value"]
        below = node["children"]
        # Further along a path, keys belong to inner objects.
        leads = node["type"] in ("subexpression", "pipe") or node["type"].endswith("projection")
        for child in below[:1] if leads else below:
            yield from _keys(child)
