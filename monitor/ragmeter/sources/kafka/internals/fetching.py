"""Bounds the memory that fetching takes, and gets past records that aiokafka cannot read.

aiokafka has no options for this, so importing this module replaces some of its private parts.
"""

import asyncio
import io
import mmap
import struct
import threading
import weakref
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import cramjam
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition, conn
from aiokafka.consumer import fetcher
from aiokafka.errors import CorruptRecordException
from aiokafka.record import default_records
from aiokafka.record._crecords import default_records as compiled_records
from aiokafka.record.memory_records import MemoryRecords

from ragmeter.model.fields import MAX_BATCH_BYTES
from ragmeter.model.record import Oversized

FETCH_BYTES = 8 * 2**20
POLL_BYTES = 2**20
POLL_RECORDS = 250
# Enough for the fields that a fetch's reply has before, or after, one partition's records.
REPLY_EDGE = 2**20
BATCH_HEADER = 61
BATCH_PREFIX = struct.Struct(">qi")  # its first offset, and the length of the rest
SNAPPY_BLOCKS = b"\x82SNAPPY\0"

_room = ContextVar[float]("bytes left in this poll", default=float("inf"))


class BatchTooLargeError(Exception):
    pass


async def take(
    consumer: AIOKafkaConsumer, timeout_ms: int
) -> dict[TopicPartition, list[ConsumerRecord]]:
    """As `getmany`, but ends with the record that passes `POLL_BYTES`."""
    token = _room.set(POLL_BYTES)
    try:
        return dict(await consumer.getmany(timeout_ms=timeout_ms, max_records=POLL_RECORDS))
    finally:
        _room.reset(token)


class FetchResult(fetcher.FetchResult):  # type: ignore[misc]
    def calculate_backoff(self) -> float:
        """A broker is asked for more only once all of its last reply has been taken."""
        return 1

    def getall(self, max_records: int | None = None) -> list[ConsumerRecord]:
        room, taken = _room.get(), list[ConsumerRecord]()
        if room <= 0 or not self.check_assignment(self._topic_partition) or not self.has_more():
            return taken
        while room > 0 and len(taken) != max_records:
            if (record := next(self._partition_records, None)) is None:
                self._update_position()
                self._partition_records: Any = None
                break
            taken.append(record)
            room -= record.serialized_value_size + record.serialized_key_size
            for name, value in record.headers:
                room -= len(name) + len(value or b"") + 100
        else:
            self._update_position()
        _room.set(room)
        return taken


class PartitionRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    """aiokafka would raise at an unreadable batch, again at every start."""

    next_fetch_offset: int

    def _unpack_records(self) -> Iterator[ConsumerRecord]:
        while True:
            try:
                yield from super()._unpack_records()
                return
            except (UnicodeDecodeError, BatchTooLargeError, CorruptRecordException) as error:
                batch = self._current_batch()
                if isinstance(error, UnicodeDecodeError):
                    records = _with_any_header_names(batch)
                elif isinstance(error, BatchTooLargeError) or len(batch._buffer) == BATCH_HEADER:
                    records = _stand_ins(batch)
                else:
                    raise
            for record in records:
                if record.offset >= self.next_fetch_offset:
                    self.next_fetch_offset = record.offset + 1
                    yield self._consumer_record(self._tp, record)
            self.next_fetch_offset = batch.next_offset

    def _current_batch(self) -> Any:
        rest = memoryview(self._records.data)
        while True:
            end = BATCH_PREFIX.size + BATCH_PREFIX.unpack_from(rest)[1]
            batch = default_records._DefaultRecordBatchPy(rest[:end])
            if batch.next_offset > self.next_fetch_offset:
                return batch
            rest = rest[end:]


class _Fetched:
    """Takes the place of `MemoryRecords`, which does not give its bytes back."""

    def __init__(self, data: bytes) -> None:
        records = MemoryRecords(data)
        self.data = data
        self.has_next, self.next_batch = records.has_next, records.next_batch
        self.size_in_bytes = records.size_in_bytes


class _LenientBytes(bytearray):
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return _LenientBytes(found) if isinstance(index, slice) else found

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


def _with_any_header_names(batch: Any) -> Iterator[Any]:
    records: Iterator[Any] = iter(batch)
    batch._buffer = _LenientBytes(batch._buffer)
    return records


def _stand_ins(batch: Any) -> Iterator[Any]:
    for offset in range(batch.base_offset, batch.next_offset):
        yield default_records._DefaultRecordPy(
            offset, batch.max_timestamp, batch.timestamp_type, None, Oversized(), []
        )


@cache
def _scratch(thread: int) -> memoryview:
    """Only the pages that have been written take memory."""
    return memoryview(mmap.mmap(-1, MAX_BATCH_BYTES))


def _unpack(into: Callable[[Any, Any], int], packed: memoryview) -> bytes:
    scratch = _scratch(threading.get_ident())
    try:
        return bytes(scratch[: into(packed, scratch)])
    except cramjam.DecompressionError:  # the broker has checked that it is not damaged
        raise BatchTooLargeError from None


def _snappy_into(packed: memoryview, target: memoryview) -> int:
    """Java writes blocks after a header, each after its length. Other clients write one block."""
    if packed[: len(SNAPPY_BLOCKS)] != SNAPPY_BLOCKS:
        return cramjam.snappy.decompress_raw_into(packed, target)
    rest, size = packed[16:], 0
    while rest:
        end = 4 + int.from_bytes(rest[:4])
        size += cramjam.snappy.decompress_raw_into(rest[4:end], target[size:])
        rest = rest[end:]
    return size


class _ReplyHead(io.BytesIO):
    def read(self, size: int | None = -1) -> bytes:
        if size and size > MAX_BATCH_BYTES:
            raise BatchTooLargeError(self.tell(), size)
        return super().read(size)


async def _without_its_batch(reader: asyncio.StreamReader, size: int, request: Any) -> bytes:
    """A reply past our fetch size holds a single batch. Of that, only the header is kept."""
    head = await reader.readexactly(REPLY_EDGE)
    try:
        request.parse_response_header(reply := _ReplyHead(head))
        request.RESPONSE_TYPE.decode(reply)
    except BatchTooLargeError as error:
        start, length = error.args
    except ValueError:
        raise ConnectionError("the reply is too large, and is no fetch") from None
    for passed in range(len(head), start + length, REPLY_EDGE):
        await reader.readexactly(min(REPLY_EDGE, start + length - passed))
    first_offset, _ = BATCH_PREFIX.unpack_from(head, start)
    header = BATCH_PREFIX.pack(first_offset, BATCH_HEADER - BATCH_PREFIX.size)
    header += head[start + BATCH_PREFIX.size : start + BATCH_HEADER]
    tail = await reader.readexactly(size - start - length)
    return head[: start - 4] + len(header).to_bytes(4) + header + tail


async def _read_replies(connection: weakref.ref[Any]) -> None:
    """Holds the connection only while handling a reply, so that a forgotten one is closed."""
    if not (current := connection()):
        return
    reader, requests = current._reader, current._requests
    while current:
        del current
        size = int.from_bytes(await reader.readexactly(4), signed=True)
        if size > MAX_BATCH_BYTES + 2 * REPLY_EDGE and requests:
            reply = await _without_its_batch(reader, size, requests[0][1])
        else:
            reply = await reader.readexactly(size)
        if current := connection():
            current._handle_frame(reply)
        del reply


# At its default of 64 kB, the socket is paused and resumed many times for each fetch.
conn.READER_LIMIT = FETCH_BYTES
conn.AIOKafkaConnection._read = staticmethod(_read_replies)
fetcher.FetchResult = FetchResult
fetcher.PartitionRecords = PartitionRecords
fetcher.MemoryRecords = _Fetched
for _module in (default_records, compiled_records):
    _module.gzip_decode = partial(_unpack, cramjam.gzip.decompress_into)
    _module.lz4_decode = partial(_unpack, cramjam.lz4.decompress_into)
    _module.zstd_decode = partial(_unpack, cramjam.zstd.decompress_into)
    _module.snappy_decode = partial(_unpack, _snappy_into)
# Each reply is copied a few times, and glibc would give every copy back to the kernel and fault it
# in again, at up to a third of the speed. Once a block this large was freed, it keeps them instead.
bytes(3 * FETCH_BYTES)
