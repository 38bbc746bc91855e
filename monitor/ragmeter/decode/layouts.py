"""The ways in which one JSON value holds a whole table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ragmeter.decode.names import RETRIEVAL, field_of
from ragmeter.model.event import InvalidEventError

# A row that names one of these is taken for an event.
IDENTIFYING_FIELDS = RETRIEVAL | {"user_input"}
MAX_DEPTH = 4

Path = tuple[str, ...]


def unfold(value: object, names: Collection[str]) -> Sequence[object]:
    """The rows that the value holds, or else itself. `names` are the user's own for fields.

    Several tables are several runs, so each one's key is the pipeline of rows that name none.
    """
    tables = dict(_tables(value, names, ()))
    if len(tables) < 2:
        return next(iter(tables.values()), [value])
    shared = frozenset.intersection(*map(frozenset, tables))
    return [
        in_pipeline(row, "/".join(key for key in path if key not in shared) or path[-1])
        for path, rows in tables.items()
        for row in rows
    ]


def in_pipeline(row: object, name: str) -> object:
    if isinstance(row, dict) and not any(field_of(k) == "pipeline" and v for k, v in row.items()):
        return type(row)(row, pipeline=name)
    return row


def _tables(
    value: object, names: Collection[str], path: Path
) -> Iterator[tuple[Path, list[object]]]:
    if isinstance(value, list) and any(_identifying(row, names) for row in value):
        if path:
            yield path, value
    elif not isinstance(value, Mapping) or "specversion" in value or len(path) > MAX_DEPTH:
        return
    elif columns := _identifying(value, names):
        if rows := _from_columns(value, columns):
            yield path, rows
    elif isinstance(header := value.get("columns"), list) and isinstance(value.get("data"), list):
        header, data = list(map(str, header)), value["data"]  # pandas: orient="split"
        yield path, [dict(zip(header, r, strict=False)) if isinstance(r, list) else r for r in data]
    else:  # under keys such as "data" or "goldens", or else keyed by row
        below = [each for k, v in value.items() for each in _tables(v, names, (*path, str(k)))]
        if below:
            yield from below
        elif value and all(_identifying(row, names) for row in value.values()):
            yield path, list(value.values())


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
