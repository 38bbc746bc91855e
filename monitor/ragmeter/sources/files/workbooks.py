"""The rows of an xlsx workbook: those of every visible sheet that has a header."""

import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from ragmeter.decode.layouts import in_pipeline
from ragmeter.decode.scalars import int_if_whole
from ragmeter.model.event import InvalidEventError, Refusal
from ragmeter.sources.files import tables
from ragmeter.sources.files.json_rows import Rows
from ragmeter.sources.files.streams import Content, check_ratio

MAX_UNPACKED_BYTES = 2**30
STRINGS = "sharedStrings.xml"
LAST_ROW = 2**20

# They are about styles and extensions, which say nothing of the values.
warnings.filterwarnings("ignore", module="openpyxl")


def rows(content: Content, name: str, names: Collection[str]) -> Rows:
    with content.seekable_copy() as copy:
        try:
            _check_size(copy, content.limit)
            with closing(openpyxl.load_workbook(copy, read_only=True, data_only=True)) as book:
                visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
                sheets = [sheet for sheet in visible if tables.has_header(_cells(sheet), names)]
                for number, sheet in enumerate(sheets):
                    place = f"{name}[{sheet.title}]" if number else name
                    for row in tables.rows(_cells(sheet), place, names):
                        if len(sheets) == 1 or isinstance(row, Refusal):
                            yield row
                        else:
                            yield row[0], in_pipeline(row[1], sheet.title)
        except InvalidEventError:
            raise
        except Exception:  # a damaged workbook raises nearly anything
            message = "the file is a zip archive, but not a readable xlsx workbook"
            raise InvalidEventError("bad_file", message) from None
    if not sheets:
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
        yield ["" if value is None else unescape(str(int_if_whole(value))) for value in row]
