"""The one reader of files, for `score`, `calibrate` and the golden set."""

from collections.abc import Iterator
from typing import BinaryIO

from ragmeter.events.decode import parse_json, to_event
from ragmeter.events.event import Event, InvalidEventError, Refusal, Source
from ragmeter.events.fields import MAX_RECORD_BYTES


def read_rows(file: BinaryIO, name: str) -> Iterator[tuple[Source, object] | Refusal]:
    """Each row of a JSON Lines file, parsed but not yet checked."""
    for row, line in enumerate(_lines(file), 1):
        if line.isspace():
            continue
        source = Source(file=name, row=row)
        try:
            yield source, parse_json(line)
        except InvalidEventError as error:
            yield Refusal(source, error.reason, error.message)


def read_events(file: BinaryIO, name: str) -> Iterator[Event | Refusal]:
    for row in read_rows(file, name):
        if isinstance(row, Refusal):
            yield row
            continue
        source, record = row
        try:
            yield to_event(record, source)
        except InvalidEventError as error:
            yield Refusal(source, error.reason, error.message)


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Of a line over the limit, only enough is kept to refuse it."""
    while line := file.readline(MAX_RECORD_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = file.readline(MAX_RECORD_BYTES)
