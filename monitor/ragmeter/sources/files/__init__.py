"""The one reader of files, for `score`, `calibrate` and the golden set.

The format is told from the content, so that standard input and a misnamed file work too.
"""

import zlib
from collections.abc import Callable, Collection, Iterator
from gzip import BadGzipFile
from typing import BinaryIO

from ragmeter.decode.decoder import Decoder
from ragmeter.decode.names import RETRIEVAL
from ragmeter.decode.rows import events_of
from ragmeter.model.event import Event, InvalidEventError, Position, Refusal
from ragmeter.model.fields import MAX_FILE_ROW_BYTES
from ragmeter.settings.events import EventSettings
from ragmeter.sources.files import chunk_rows, json_rows, parquet, tables, trec
from ragmeter.sources.files.json_rows import Rows
from ragmeter.sources.files.streams import Content

PARQUET = b"PAR1"
ZIP = b"PK\x03\x04"
UNSUPPORTED = {
    b"ARROW1": "Arrow",
    b"Obj\x01": "Avro",
    b"%PDF-": "a PDF",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"\x1f\x8b": "gzipped twice",
}


def read_events(
    file: BinaryIO, name: str, settings: EventSettings, watch: Callable[[Rows], Rows] = iter
) -> Iterator[Event | Refusal]:
    """`watch` may look at the rows on their way."""
    decoder = Decoder(settings)
    rows = read_rows(file, name, decoder.names)
    if RETRIEVAL.isdisjoint(settings.mapping):
        rows = chunk_rows.gathered(rows, decoder.names)
    return events_of(watch(rows), decoder)


def read_rows(
    file: BinaryIO, name: str, names: Collection[str] = (), limit: int = MAX_FILE_ROW_BYTES
) -> Rows:
    """Each row, parsed but not yet checked. `names` are the user's own for fields."""
    last: tuple[Position, object] | Refusal = Position(row=0), None
    try:
        for last in _rows(Content(file, limit), name, names):
            yield last
        return
    except InvalidEventError as error:
        fault = error
    except (BadGzipFile, EOFError, zlib.error):
        fault = InvalidEventError("bad_file", "the gzip is damaged or cut short")
    row = (last.source if isinstance(last, Refusal) else last[0]).row or 0
    yield fault.at(Position(file=name, row=row + 1))


def _rows(content: Content, name: str, names: Collection[str]) -> Rows:
    for mark, kind in UNSUPPORTED.items():
        if content.head.startswith(mark):
            message = f"the file is {kind}; save it as JSON Lines, JSON, CSV, Parquet or xlsx"
            raise InvalidEventError("bad_file", message)
    if content.head.startswith(ZIP):
        from ragmeter.sources.files import workbooks

        return workbooks.rows(content, name, names)
    if content.head.startswith(PARQUET):
        return parquet.rows(content, name)
    head, text = content.text()
    if form := trec.form_of(head):
        return trec.rows(text, form, name)
    start = json_rows.START.search(head)
    if not (start and start.start() == 0) and (separator := tables.separator(head, names)):
        return tables.rows(tables.split(text, separator, content.limit), name, names)
    if start or not head.strip():
        return json_rows.rows(text, head[start.start() :] if start else "", name, names)
    raise InvalidEventError("bad_file", f"the file is not JSON, and {tables.no_header(head)}")
