"""The rows of an xlsx workbook: those of every visible sheet that has a header."""

import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from ragmeter.decode.documents import whole
from ragmeter.model.event import InvalidEventError
from ragmeter.sources.files import tables
from ragmeter.sources.files.json_rows import Rows
from ragmeter.sources.files.streams import Content, check_ratio

MAX_UNPACKED_BYTES = 2**30
STRINGS = "sharedStrings.xml"
LAST_ROW = 2**20

# They are about styles and extensions, which say nothing of the values.
warnings.filterwarnings("ignore", module="openpyxl")


def rows(content: Content, name: str, names: Collection[str]) -> Rows:
    found = False
    with tempfile.TemporaryFile() as copy:  # a zip is read from its end
        shutil.copyfileobj(content, copy)
        try:
            _check_size(copy, content.limit)
            with closing(openpyxl.load_workbook(copy, read_only=True, data_only=True)) as book:
                for sheet in (s for s in book.worksheets if s.sheet_state == "visible"):
                    place = f"{name}[{sheet.title}]" if found else name
                    with suppress(tables.NoHeaderError):
                        yield from tables.rows(_cells(sheet), place, names)
                        found = True
        except InvalidEventError:
            raise
        except Exception:  # a damaged workbook raises nearly anything
            message = "the file is a zip archive, but not a readable xlsx workbook"
            raise InvalidEventError("bad_file", message) from None
    if not found:
        raise InvalidEventError("bad_file", f"no sheet has a header: {tables.NO_HEADER}")


def _check_size(file: IO[bytes], limit: int) -> None:
    packed = file.tell()
    with zipfile.ZipFile(file) as archive:  # it reads no more than these sizes
        unpacked = sum(member.file_size for member in archive.infolist())
        strings = sum(m.file_size for m in archive.infolist() if m.filename.endswith(STRINGS))
    check_ratio(unpacked, packed)
    if unpacked > MAX_UNPACKED_BYTES:
        raise InvalidEventError("too_large", "the workbook unpacks to over the limit of 1 GiB")
    if strings > 4 * limit:  # they are all held in memory
        message = f"the workbook's texts are over the limit of {4 * limit >> 20} MiB; use CSV"
        raise InvalidEventError("too_large", message)


def _cells(sheet: Any) -> Iterator[tables.Cells]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for row in islice(sheet.iter_rows(values_only=True), LAST_ROW):
        yield ["" if value is None else unescape(str(whole(value))) for value in row]
