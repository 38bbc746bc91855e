"""The ways in which one JSON value holds a whole table."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ragmeter.decode.names import RETRIEVAL, field_of
from ragmeter.model.event import InvalidEventError

# A row that names one of these is taken for an event.
IDENTIFYING_FIELDS = RETRIEVAL | {"user_input"}


def unfold(value: object, names: Collection[str]) -> Sequence[object]:
    """The rows that the value holds, or else itself. `names` are the user's own for fields."""
    if not isinstance(value, Mapping) or "specversion" in value:
        return [value]
    if columns := _identifying(value, names):
        return _from_columns(value, columns) or [value]
    match value:
        case {"columns": list(header), "data": list(rows)}:  # pandas: orient="split"
            header = list(map(str, header))
            return [dict(zip(header, r, strict=False)) if isinstance(r, list) else r for r in rows]
    if value and all(_identifying(row, names) for row in value.values()):  # keyed by row
        return list(value.values())
    # Under a key such as "data", "samples" or "goldens".
    lists = (rows for rows in value.values() if isinstance(rows, list))
    found = [row for rows in lists if any(_identifying(r, names) for r in rows) for row in rows]
    return found or [value]


def _identifying(record: object, names: Collection[str]) -> list[str]:
    keys = record if isinstance(record, Mapping) else ()
    return [key for key in keys if key in names or field_of(key) in IDENTIFYING_FIELDS]


def _from_columns(table: Mapping[str, Any], identifying: list[str]) -> list[object] | None:
    """Hugging Face writes a column as a list, and pandas as an object keyed by the index."""
    columns = {
        key: dict(enumerate(column)) if isinstance(column, list) else column
        for key, column in table.items()
        if isinstance(column, list | dict)
    }
    if not all(key in columns for key in identifying):
        return None
    index = columns[identifying[0]].keys()
    cells = [(field_of(key), cell) for key in identifying for cell in columns[key].values()]
    questions = any(field == "user_input" and isinstance(cell, str) for field, cell in cells)
    nested = any(isinstance(cell, list) for _, cell in cells)
    known = {key: column for key, column in columns.items() if key in identifying or field_of(key)}
    even = all(column.keys() == index for column in known.values())
    if nested and not even:
        raise InvalidEventError("bad_file", "the columns have different lengths")
    if not (nested or (questions and even)):
        return None  # one event, whose lists are its chunks
    constants = {key: v for key, v in table.items() if key not in columns and field_of(key)}
    return [constants | {key: column[row] for key, column in known.items()} for row in index]
