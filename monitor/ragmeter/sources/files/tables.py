"""The rows of CSV, TSV and worksheets, below a header that may not be the first row."""

import csv
import io
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, repeat
from typing import TextIO

from ragmeter.decode.advice import is_name, listed
from ragmeter.decode.forms import Row
from ragmeter.decode.json_text import too_large
from ragmeter.decode.layouts import IDENTIFYING_FIELDS
from ragmeter.decode.names import field_of
from ragmeter.model.event import InvalidEventError, Position, Refusal
from ragmeter.model.fields import MAX_FILE_ROW_BYTES
from ragmeter.sources.files import chunk_rows
from ragmeter.sources.files.json_rows import Rows

Cells = list[str] | InvalidEventError

SEPARATORS = ",;\t|"
HEADER_ROWS = 50
MAX_HEADER = 100_000
SPAN_COLUMNS = frozenset({"context.span_id", "context.trace_id"})  # of Phoenix's table
NO_HEADER = f"none of its first {HEADER_ROWS} rows names a column such as user_input"

csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_ROW_BYTES))


def no_header(head: str) -> str:
    """Why a text is no table, with the names in its first line if they may be a header."""
    line = head.lstrip()[:MAX_HEADER].partition("\n")[0]
    columns = [cell.strip('" ') for cell in line.split(max(SEPARATORS, key=line.count))]
    if len(columns) < 2 or not all(is_name(column) for column in columns if column):
        return NO_HEADER
    example = "such as events.mapping.user_input=COLUMN, or scoring.golden_mapping for a golden set"
    return f"{NO_HEADER}; it begins with {listed(columns)}; name yours with a setting {example}"


def separator(head: str, names: Collection[str]) -> str | None:
    """The one that shows the most known columns. Guessing from the cells fails on lists."""
    lines = [
        line[:MAX_HEADER]
        for line in islice(io.StringIO(head), HEADER_ROWS)
        if not line.lstrip().startswith("{")
    ]

    def known(mark: str) -> int:
        split = (next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in lines)
        return max((_known(cells, names) for cells in split), default=0)

    best = max(SEPARATORS, key=known)
    return best if known(best) else None


def split(text: TextIO, mark: str, limit: int) -> Iterator[Cells]:
    """After a quote that never closes, the lines that it swallowed get a second reading."""
    again, taken = deque[str](), list[str]()

    def lines() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else text.readline(limit + 1):
            size = size + len(line) if taken else len(line)
            if size > limit:
                raise too_large(limit)
            taken.append(line)
            yield line

    while True:
        fresh = not again
        try:
            for cells in csv.reader(lines(), delimiter=mark, skipinitialspace=True, strict=True):
                yield cells
                taken.clear()
                fresh = not again
            return
        except csv.Error:
            yield InvalidEventError("bad_row", "a quote is not closed, or not doubled in its cell")
            again.extendleft(reversed(taken[1:] if fresh else taken[1:][-1:]))
            taken.clear()


def rows(table: Iterable[Cells], name: str, names: Collection[str]) -> Rows:
    """Rows are numbered as a spreadsheet would."""
    numbered = enumerate(table, 1)
    number, header, below = _header(numbered, names)
    known = Counter(key for key in header if key in names or field_of(key))
    if twice := next((key for key, count in known.items() if count > 1), None):
        message = f"two columns have the same name, for {field_of(twice) or 'a mapped field'}"
        yield Refusal(Position(file=name, row=number), "bad_file", message)
        return
    for number, cells in chain(below, numbered):
        source = Position(file=name, row=number)
        if isinstance(cells, InvalidEventError):
            yield cells.at(source)
        elif "".join(cells).strip() in ("", "```") or list(map(_key, cells)) == header:
            continue  # blank, or the header again where files were joined
        elif "".join(cells[len(header) :]).strip():
            message = f"{len(cells)} cells for {len(header)} columns; is a quote missing?"
            yield Refusal(source, "bad_row", message)
        elif not _is_text("".join(cells)):
            yield Refusal(source, "bad_row", "not in the encoding of the rest; save it as UTF-8")
        else:
            yield source, Row(zip(header, chain(cells, repeat("")), strict=False))


def has_header(table: Iterable[Cells], names: Collection[str]) -> bool:
    return any(isinstance(row, list) and _known(row, names) for row in islice(table, HEADER_ROWS))


def _header(
    numbered: Iterator[tuple[int, Cells]], names: Collection[str]
) -> tuple[int, list[str], list[tuple[int, Cells]]]:
    """The first row that names two fields, or else one; and the rows read beyond it."""
    seen: list[tuple[int, Cells]] = []
    for number, cells in islice(numbered, HEADER_ROWS):
        if isinstance(cells, list) and _known(cells, names) > 1:
            return number, list(map(_key, cells)), []
        if seen or (isinstance(cells, list) and _known(cells, names)):
            seen.append((number, cells))
    if seen and isinstance(first := seen[0][1], list):
        return seen[0][0], list(map(_key, first)), seen[1:]
    raise InvalidEventError("bad_file", f"the table has no header: {NO_HEADER}")


def _key(cell: str) -> str:
    return cell.strip().lstrip("\ufeff")


def _known(cells: list[str], names: Collection[str]) -> int:
    """How many fields the cells name, if they name a question or a retrieval at all."""
    keys = set(map(_key, cells))
    fields, own = set(map(field_of, keys)) - {None}, keys.intersection(names)
    own |= keys & SPAN_COLUMNS | chunk_rows.columns_in(keys)
    return len(fields | own) if own or fields & IDENTIFYING_FIELDS else 0


def _is_text(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
