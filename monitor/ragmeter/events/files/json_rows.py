"""The rows of JSON Lines, of a JSON array, and of indented objects, one at a time."""

import re
from collections.abc import Collection, Iterable, Iterator
from io import StringIO
from itertools import chain, islice
from typing import TextIO

from ragmeter.events.decode import check_size, parse_json
from ragmeter.events.event import InvalidEventError, Refusal, Source
from ragmeter.events.fields import MAX_RECORD_BYTES
from ragmeter.events.files.streams import BLOCK
from ragmeter.events.layouts import unfold

Rows = Iterator[tuple[Source, object] | Refusal]

START = re.compile(r"^[ \t]*+(?:\{|\[\s*+(?:[{\]]|\[\s*+\{))", re.MULTILINE)
# A string, which ends with its line at the latest; a comment; or a brace.
TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.?)*+"?|//.*+|[{}]')
REMARK = re.compile(r"(?://|#|```).*")
PUNCTUATION = "[], \t\n\ufeff"


def rows(text: TextIO, head: str, name: str, names: Collection[str]) -> Rows:
    """`head` begins at the first value. Rows are lines in JSON Lines, and items otherwise."""
    parsed = _parsed(_lines(text) if _one_a_line(head) else enumerate(_objects(text), 1), name)
    first = list(islice(parsed, 1))
    try:
        first += islice(parsed, 1)
    except (InvalidEventError, EOFError):
        yield from first
        raise
    if len(first) == 1 and not isinstance(first[0], Refusal):
        source, value = first[0]
        for row, record in enumerate(unfold(value, names), source.row or 1):
            yield Source(file=name, row=row), record
    else:
        yield from chain(first, parsed)


def _one_a_line(head: str) -> bool:
    first, _, rest = head.strip().partition("\n")
    if not first.startswith("{"):
        return not first
    glued = not rest and next(islice(_objects_in(first), 1, None), None)
    return not glued and (first.rstrip(", ").endswith("}") or rest.lstrip().startswith("{"))


def _objects_in(line: str) -> Iterator[str]:
    return (value for value in _objects(StringIO(line)) if value.startswith("{"))


def _parsed(values: Iterable[tuple[int, str]], name: str) -> Rows:
    for row, value in values:
        source = Source(file=name, row=row)
        try:
            yield source, parse_json(value)
        except InvalidEventError as error:
            yield error.at(source)


def _lines(text: TextIO) -> Iterator[tuple[int, str]]:
    """Of a line over the limit, only enough is kept to refuse it."""
    row = 0
    while line := text.readline(MAX_RECORD_BYTES + 1):
        row += 1
        if (line[0] == "{" and line[-2:] == "}\n") or len(line) > MAX_RECORD_BYTES:
            yield row, line
        elif (value := line.strip().strip(",\ufeff")) and not REMARK.match(value):
            yield row, value
        while line and line[-1] != "\n":
            line = text.readline(MAX_RECORD_BYTES)


def _objects(text: TextIO) -> Iterator[str]:
    """Each outermost object, and any stray text between two. A fault inside one stays there."""
    buffer, start, scanned, depth = "", 0, 0, 0
    while True:
        more = text.read(max(BLOCK, len(buffer) - start))
        buffer, scanned, start = buffer[start:] + more, scanned - start, 0
        for token in TOKEN.finditer(buffer, scanned):
            if more and token.end() == len(buffer):
                break  # it may go on
            scanned = token.end()
            mark = buffer[token.start()]
            if mark == "{":
                if not depth:
                    yield from _stray(buffer[start : token.start()])
                    start = token.start()
                depth += 1
            elif mark == "}" and depth:
                depth -= 1
                if not depth:
                    yield buffer[start:scanned]
                    start = scanned
        if not more:
            yield from [buffer[start:]] if depth else _stray(buffer[start:])
            return
        check_size(len(buffer) - start)


def _stray(gap: str) -> Iterator[str]:
    if stray := gap.strip(PUNCTUATION) and REMARK.sub("", gap).strip(PUNCTUATION):
        yield stray
