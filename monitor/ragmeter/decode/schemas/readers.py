"""From a schema to the function that reads a payload written with it."""

import base64
import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

import fastavro
from confluent_kafka.schema_registry import protobuf  # noqa: F401  (loads the built-in imports)
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.json_format import MessageToDict

from ragmeter.decode.json_text import too_large
from ragmeter.decode.names import field_of
from ragmeter.decode.schemas.registry import Reader
from ragmeter.model.event import InvalidEventError

# A value can take one byte here, against three in JSON.
MAX_PAYLOAD_BYTES = 4 * 2**20
MAX_VALUES = 500_000
# No feedback can be read from this, so it is counted as `bad_feedback`.
ONLY_LIKES = "not declared optional"

Resolve = Callable[[Any], Any]
"""Gives the schema that a reference names."""


class SchemaError(Exception):
    """Asking again would not help. The message continues "schema 7 ..."."""


def reader_of(schema: Any, resolve: Resolve) -> Reader:
    """The kind is told from the text too, since some registries call every schema Avro."""
    text = schema.schema_str.lstrip() if schema.schema_str else ""
    try:
        if not text.startswith(("{", "[", '"')):
            return partial(_read, "Protobuf", partial(_protobuf, _proto_file(schema, resolve)))
        if schema.schema_type == "JSON" or _is_json_schema(json.loads(text)):
            return bytes
        return partial(_read, "Avro", partial(_avro, _avro_schema(schema, resolve, {}, set())))
    except (OSError, SchemaError):
        raise
    except Exception as error:  # each parser has its own kinds
        raise SchemaError(f"cannot be parsed ({type(error).__name__})") from None


def _is_json_schema(document: object) -> bool:
    return isinstance(document, dict) and document.get("type", "object") == "object"


def _read(kind: str, read: Reader, payload: bytes) -> object:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise too_large(MAX_PAYLOAD_BYTES)
    try:
        return read(payload)
    except InvalidEventError:
        raise
    except Exception:  # damaged bytes raise nearly anything
        raise InvalidEventError(
            "bad_payload", f"the record does not fit its {kind} schema"
        ) from None


def _count(values: Iterator[int]) -> None:
    if next(values) > MAX_VALUES:
        raise InvalidEventError("too_large", f"over the limit of {MAX_VALUES:,} values")


def _avro_schema(schema: Any, resolve: Resolve, named: dict[str, Any], seen: set[str]) -> Any:
    for reference in schema.references or ():
        if reference.name not in seen:
            seen.add(reference.name)
            _avro_schema(resolve(reference), resolve, named, seen)
    return fastavro.parse_schema(json.loads(schema.schema_str), named)


class _CountedReads(io.BytesIO):
    def __init__(self, payload: bytes) -> None:
        super().__init__(payload)
        self._reads = count()

    def read(self, size: int | None = -1) -> bytes:
        if size == 1:  # a length, a number or the branch of a union
            _count(self._reads)
        return super().read(size)


def _avro(schema: Any, payload: bytes) -> object:
    stream = _CountedReads(payload) if len(payload) > MAX_VALUES else io.BytesIO(payload)
    return fastavro.schemaless_reader(stream, schema, handle_unicode_errors="replace")


def _proto_file(schema: Any, resolve: Resolve) -> Any:
    pool, added = descriptor_pool.DescriptorPool(), set[str]()

    def add(name: str, file: FileDescriptorProto, references: Any) -> None:
        added.add(name)
        by_name = {reference.name: reference for reference in references or ()}
        for needed in (each for each in file.dependency if each not in added):
            if needed in by_name:
                inner = resolve(by_name[needed])
                add(needed, _descriptor(inner), inner.references)
            else:  # such as google/protobuf/timestamp.proto, which nobody registers
                built_in = descriptor_pool.Default().FindFileByName(needed)
                add(needed, FileDescriptorProto.FromString(built_in.serialized_pb), ())
        file.name = name
        pool.Add(file)

    add("root", root := _descriptor(schema), schema.references)
    return pool, root


def _descriptor(schema: Any) -> FileDescriptorProto:
    if ";" in schema.schema_str:
        raise SchemaError("came as .proto text; the registry must support format=serialized")
    return FileDescriptorProto.FromString(base64.b64decode(schema.schema_str))


def _protobuf(file: tuple[Any, FileDescriptorProto], payload: bytes) -> object:
    """The payload begins with the path to its message type in the file, as Avro's integers."""
    pool, root = file
    stream = io.BytesIO(payload)
    number: Any = partial(fastavro.schemaless_reader, stream, "int")
    names, types = [root.package], root.message_type
    for index in [number() for _ in range(number())] or [0]:
        names.append(types[index].name)
        types = types[index].nested_type
    kind = message_factory.GetMessageClass(
        pool.FindMessageTypeByName(".".join(filter(None, names)))
    )
    return _plain(kind.FromString(stream.read()), count())


def _plain(value: Any, values: Iterator[int], enum: Any = None) -> object:
    """Unlike Protobuf's own JSON, this keeps integers, and an empty list: an empty retrieval."""
    _count(values)
    if enum and value in enum.values_by_number:
        return enum.values_by_number[value].name
    if not hasattr(value, "DESCRIPTOR"):
        return value
    if value.DESCRIPTOR.full_name.startswith("google.protobuf."):
        return MessageToDict(value)
    fields: dict[str, object] = {}
    for field in value.DESCRIPTOR.fields:
        inner = getattr(value, field.name)
        if field.is_repeated:
            _count(values)
            if hasattr(inner, "items"):
                fields[field.name] = {str(k): _plain(v, values) for k, v in inner.items()}
            else:
                fields[field.name] = [_plain(each, values, field.enum_type) for each in inner]
        elif value.HasField(field.name) if field.has_presence else inner:
            lossy = not field.has_presence and _loses_dislikes(field)
            fields[field.name] = ONLY_LIKES if lossy else _plain(inner, values, field.enum_type)
    return fields


def _loses_dislikes(field: Any) -> bool:
    """Protobuf writes no false or 0 unless a field is `optional`, so its mean would always be 1."""
    is_word = field.type in (field.TYPE_STRING, field.TYPE_ENUM)
    return not is_word and field_of(field.name) == "feedback"
