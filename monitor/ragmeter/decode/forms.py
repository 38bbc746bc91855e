"""From the forms that other tools give an event to our own. Plain events never come here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from ragmeter.decode import cells, messages
from ragmeter.decode.documents import texts_and_ids
from ragmeter.decode.lists import (
    LISTS,
    ListReader,
    checked,
    list_from_text,
    split_documents,
    unwrapped,
)
from ragmeter.decode.names import ONLY_DOCUMENTS, RETRIEVAL, folded, meaning
from ragmeter.decode.scalars import as_id, int_if_whole, native
from ragmeter.model.event import InvalidEventError

DEEPEVAL_SOURCE = re.compile(r"\Adeepeval_source=.*?,deepeval_context=")
MESSAGE_CELL = re.compile(r"""\[?\{\s*['"](?:role|content)['"]\s*:|\w*Message\(content=""")
DEEPEVAL_NAMES = frozenset({"actualoutput", "expectedoutput", "retrievalcontext"})
NAMES = ("event_id", "pipeline")  # NA may be North America
TEXTS = {"user_input": messages.USER, "response": messages.MODEL, "reference": messages.MODEL}
SHAPES: dict[str, Any] = {
    **dict.fromkeys((*LISTS, "retrieved_scores"), list),
    "labels": dict,
    "feedback": object,
    "traceparent": str,
}


class Row(dict[str, Any]):
    """A row of a table, where text stands for every type."""


def tidy(record: object, streamed: bool = False) -> dict[str, Any]:
    """The record's fields under our names. Their types are still to be checked."""
    named = sorted(
        ((*found, folded(key), value) for key, value in _items(record) if (found := meaning(key))),
        key=lambda entry: entry[1],
    )
    retrievals = {name for field, _, name, _ in named if field in RETRIEVAL} - ONLY_DOCUMENTS
    deepeval = any(name in DEEPEVAL_NAMES for _, _, name, _ in named)
    in_table, read_list = isinstance(record, Row), cells.json_list if streamed else cells.literal
    fields: dict[str, Any] = {}
    for field, rank, name, value in named:
        if fields.get(field) not in (None, []):
            continue
        value = native(value)
        if name == "context" and deepeval and retrievals:
            name = "retrievalcontext" if "retrievalcontext" in retrievals else name
            value = _deepevals_context(value, name, in_table)
        elif name == "context" or name in ONLY_DOCUMENTS:
            field = "retrieved_contexts"
            value = None if retrievals else _documents(value, read_list)
        if isinstance(value, str) and field in LISTS:
            value = list_from_text(field, name, value, in_table, read_list)
        elif isinstance(value, str):
            value = _from_text(field, name, value, in_table)
        value = _plain(field, value)
        if field in LISTS:
            value = unwrapped(field, value, read_list)
        if name == "retrievalcontext" and isinstance(value, list):
            value = [DEEPEVAL_SOURCE.sub("", c) if isinstance(c, str) else c for c in value]
        if rank:
            value = _if_it_fits(field, value)
        if value is not None:
            fields[field] = value
    split_documents(fields)
    return fields


def _items(record: Any) -> Iterable[tuple[object, object]]:
    if hasattr(record, "items"):
        return list(record.items())
    if hasattr(record, "__dict__"):  # a sample of Ragas, or a test case of DeepEval
        return list(vars(record).items())
    kind = {list: "a list", str: "a string", type(None): "null"}.get(type(record), "a value")
    raise InvalidEventError("wrong_type", f"expected an object, got {kind}")


def _documents(value: object, read_list: ListReader) -> object:
    """The value if it is a list of objects, as a LangChain chain's `context` is, or else None."""
    if isinstance(value, str) and cells.is_list(value):
        value = read_list(value, "retrieved_contexts")
    if isinstance(value, list | tuple) and (not value or any(texts_and_ids(value))):
        return None if value and all(isinstance(each, str) for each in value) else value
    return None


def _deepevals_context(value: object, name: str, in_table: bool) -> object:
    if isinstance(value, str):  # unless DeepEval saved it, probably the chunks joined for a prompt
        return value if name == "retrievalcontext" or (in_table and cells.is_list(value)) else None
    texts = isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)
    return value if texts else None


def _from_text(field: str, name: str, text: str, in_table: bool) -> object:
    bare = text.strip()
    if not bare or (in_table and bare in (cells.NULLS if field in NAMES else cells.NOT_AVAILABLE)):
        return None
    if field == "retrieved_scores":
        return cells.numbers(bare)
    if in_table and field == "labels":
        with suppress(InvalidEventError):
            if isinstance(labels := cells.literal(bare, field), dict):
                return {str(key): value for key, value in labels.items()}
        return None
    if in_table and name == "groundtruths" and cells.is_list(bare):
        return cells.literal(bare, field)
    if in_table and field in TEXTS and MESSAGE_CELL.match(bare):
        with suppress(InvalidEventError):
            return messages.text_of(cells.literal(bare, field), TEXTS[field]) or text
    return bare if in_table and field not in TEXTS else text


def _plain(field: str, value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, str):  # Python strings can hold half of an emoji, which JSON cannot
        return value if value.isascii() else value.encode(errors="replace").decode()
    if field in TEXTS:
        return _text(field, int_if_whole(value))
    if field == "retrieved_scores" and isinstance(value, list | tuple):
        return list(map(native, value))
    if field in LISTS and isinstance(value, Sequence) and not isinstance(value, bytes):
        return checked(field, value)
    if field == "labels" and isinstance(value, Mapping):
        return dict(value)
    return as_id(value) if field in ("event_id", "session_id") else int_if_whole(value)


def _text(field: str, value: object) -> object:
    """A number, a message or a list of gold answers as text. Anything else is left to fail."""
    if isinstance(value, list | tuple):
        if field == "reference" and not value:
            return None
        if field != "reference" and any(isinstance(each, str | int | float) for each in value):
            return value
    if isinstance(value, bool) and field != "reference":
        return value
    text = messages.text_of(value, TEXTS[field])
    return value if text is None else _plain(field, text)


def _if_it_fits(field: str, value: object) -> object:
    """A common word such as `input` may hold anything, and is then just an unknown field."""
    if field in SHAPES:
        return value if isinstance(value, SHAPES[field]) else None
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value if isinstance(value, int) else str(value)
    return value if isinstance(value, str) else None
