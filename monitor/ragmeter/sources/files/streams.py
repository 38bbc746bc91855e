"""A file's bytes and text, unpacked, with a look ahead that also works on a pipe."""

import gzip
import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO

from ragmeter.model.event import InvalidEventError

UTF_8 = "utf-8-sig"
HEAD_BYTES = 2**20
BLOCK = 2**16
# Text packs about 4 to 1, one line repeated 300 to 1, and a bomb 1,000 to 1.
MAX_RATIO = 500
ANY_RATIO_BYTES = 8 * 2**20


def check_ratio(unpacked: int, packed: int) -> None:
    if unpacked > max(ANY_RATIO_BYTES, packed * MAX_RATIO):
        message = f"the file unpacks to over the limit of {MAX_RATIO} times its size"
        raise InvalidEventError("too_large", message)


class _Peeked(io.RawIOBase):
    """Reads `head` at once, and gives it again. A fault is kept until its place is reached."""

    def __init__(self, stream: Any, size: int, packed: "_Peeked | None" = None) -> None:
        self.given = 0
        self._read = getattr(stream, "read1", stream.read)
        self._packed = packed
        self._fault: EOFError | None = None
        head = bytearray()
        try:
            while len(head) < size and (block := self._read(size - len(head))):
                head += block
        except EOFError as fault:
            self._fault = fault
        self.head = bytes(head)
        if packed:
            check_ratio(len(head), packed.given)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self.head[self.given : self.given + len(buffer)]
        if not block and self._fault:
            raise self._fault
        block = block or self._read(len(buffer))
        buffer[: len(block)] = block
        self.given += len(block)
        if self._packed:
            check_ratio(self.given, self._packed.given)
        return len(block)


class Content(io.BufferedReader):
    """`limit` is the most bytes in a row, or in a JSON object that holds the table."""

    def __init__(self, file: BinaryIO, limit: int) -> None:
        self.limit = limit
        raw = _Peeked(file, HEAD_BYTES)
        if raw.head.startswith(b"\x1f\x8b"):
            unpacked = gzip.GzipFile(fileobj=io.BufferedReader(raw))
            raw = _Peeked(unpacked, ANY_RATIO_BYTES + 1, raw)  # a bomb shows before it is parsed
        super().__init__(raw, BLOCK)
        self.head = raw.head[:HEAD_BYTES]

    @contextmanager
    def seekable_copy(self) -> Iterator[IO[bytes]]:
        """For a format that is read from its end."""
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self, copy)
            copy.flush()
            yield copy

    def text(self) -> tuple[str, io.TextIOWrapper]:
        """The beginning, and the whole. Bytes that are no text become lone surrogates."""
        encoding = _encoding(self.head)
        errors = (
            "replace" if encoding.lower().startswith(("utf-16", "utf-32")) else "surrogateescape"
        )
        head = io.TextIOWrapper(io.BytesIO(self.head), encoding, "replace").read()
        return head, io.TextIOWrapper(self, encoding, errors)


def _encoding(head: bytes) -> str:
    # A few damaged bytes in UTF-8 must cost their rows, and not garble all the others.
    text = head.decode(errors="replace")
    non_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if b"\0" not in head[:4] and 2 * text.count("\ufffd") <= non_ascii:
        return UTF_8
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(head, encoding_era=era, max_bytes=HEAD_BYTES, prefer_superset=True)
    return found["encoding"] or UTF_8
