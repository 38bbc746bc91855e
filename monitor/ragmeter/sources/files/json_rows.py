"""The rows of JSON Lines, of a JSON array, and of indented objects, one at a time."""

import re
from collections.abc import Collection, Iterable, Iterator
from io import StringIO, TextIOWrapper
from itertools import chain, islice
from typing import TextIO, cast

from ragmeter.decode.json_text import parse_json, too_large
from ragmeter.decode.layouts import unfold
from ragmeter.model.event import InvalidEventError, Position, Refusal
from ragmeter.sources.files.streams import BLOCK, UTF_8, Content

Rows = Iterator[tuple[Position, object] | Refusal]

START = re.compile(r"^[ \t]*+(?:\{|\[\s*+(?:[{\]]|\[\s*+\{))", re.MULTILINE)
# A string, which ends with its line at the latest; a comment; or a brace.
TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.?)*+"?|//.*+|[{}]')
REMARK = re.compile(r"(?://|#|```).*")
PUNCTUATION = "[], \t\n\ufeff"


def rows(text: TextIOWrapper, head: str, name: str, names: Collection[str]) -> Rows:
    """`head` begins at the first value. Rows are lines in JSON Lines, and items otherwise."""
    limit = cast(Content, text.buffer).limit
    values = _lines(text, limit) if _one_a_line(head) else enumerate(_objects(text, limit), 1)
    parsed = _parsed(values, name, limit)
    first = list(islice(parsed, 1))
    try:
        first += islice(parsed, 1)
    except (InvalidEventError, EOFError):
        yield from first
        raise
    if len(first) == 1 and not isinstance(first[0], Refusal):
        source, value = first[0]
        for row, record in enumerate(unfold(value, names), source.row or 1):
            yield Position(file=name, row=row), record
    else:
        yield from chain(first, parsed)


def _one_a_line(head: str) -> bool:
    first, _, rest = head.strip().partition("\n")
    if not first.startswith("{"):
        return not first
    glued = not rest and next(islice(_objects_in(first), 1, None), None)
    return not glued and (first.rstrip(", ").endswith("}") or rest.lstrip().startswith("{"))


def _objects_in(line: str) -> Iterator[str]:
    return (value for value in _objects(StringIO(line), len(line)) if value.startswith("{"))


def _parsed(values: Iterable[tuple[int, str | bytes]], name: str, limit: int) -> Rows:
    for row, value in values:
        source = Position(None, None, None, name, row)  # keywords take longer
        try:
            yield source, parse_json(value, limit)
        except InvalidEventError as error:
            yield error.at(source)


def _lines(text: TextIOWrapper, limit: int) -> Iterator[tuple[int, bytes]]:
    """Of a line over the limit, only enough is kept to refuse it."""

    def recoded(size: int) -> bytes:
        return text.readline(size).encode(errors="surrogateescape")

    # The parser wants UTF-8, and decoding it first would take as long as parsing.
    content = cast(Content, text.buffer)
    as_it_is = text.encoding == UTF_8 and b"\r{" not in content.head
    readline = content.readline if as_it_is else recoded
    row = 0
    while line := readline(limit + 1):
        row += 1
        if len(line) > limit:
            yield row, line
            while line and not line.endswith(b"\n"):
                line = readline(limit)
        elif line.startswith(b"{") and line.endswith(b"}\n"):
            yield row, line
        elif (value := line.strip().rstrip(b",")) and not _says_nothing(value):
            yield row, value


def _says_nothing(line: bytes) -> bool:
    start = line[:100].decode("utf-8-sig", "replace")
    return not start or REMARK.match(start) is not None


def _objects(text: TextIO, limit: int) -> Iterator[str]:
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
        if len(buffer) - start > limit:
            raise too_large(limit)


def _stray(gap: str) -> Iterator[str]:
    if stray := gap.strip(PUNCTUATION) and REMARK.sub("", gap).strip(PUNCTUATION):
        yield stray
