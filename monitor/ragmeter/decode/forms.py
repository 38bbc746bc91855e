"""From the forms that other tools give an event to our own. Plain events never come here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from ragmeter.decode import cells
from ragmeter.decode.documents import as_id, check_count, native, texts_and_ids, whole
from ragmeter.decode.names import RETRIEVAL, folded, meaning
from ragmeter.model.event import InvalidEventError

DEEPEVAL_SOURCE = re.compile(r"\Adeepeval_source=.*?,deepeval_context=")
DEEPEVAL_NAMES = frozenset({"actualoutput", "expectedoutput", "retrievalcontext"})
NAMES = ("event_id", "pipeline")  # NA may be North America
TEXTS = ("user_input", "response", "reference")
IDS_OF = {
    "retrieved_contexts": "retrieved_context_ids",
    "reference_contexts": "reference_context_ids",
}
LISTS = (*IDS_OF, *IDS_OF.values())
SHAPES: dict[str, Any] = {**dict.fromkeys(LISTS, list), "labels": dict, "traceparent": str}


class Row(dict[str, Any]):
    """A row of a table, where text stands for every type."""


def tidy(record: object) -> dict[str, Any]:
    """The record's fields under our names. Their types are still to be checked."""
    named = sorted(
        ((*found, key, value) for key, value in _items(record) if (found := meaning(key))),
        key=lambda entry: entry[1],
    )
    retrievals = {folded(key) for field, _, key, _ in named if field in RETRIEVAL}
    deepeval = any(folded(key) in DEEPEVAL_NAMES for _, _, key, _ in named)
    fields: dict[str, Any] = {}
    for field, rank, key, value in named:
        if fields.get(field) not in (None, []):
            continue
        name, value = folded(key) if rank else "", native(value)
        if name == "context":
            field, value = _context(value, isinstance(record, Row), retrievals, deepeval)
        if isinstance(value, str):
            value = _from_text(field, name, value, isinstance(record, Row))
        value = _plain(field, value)
        if name == "retrievalcontext" and isinstance(value, list):
            value = [DEEPEVAL_SOURCE.sub("", c) if isinstance(c, str) else c for c in value]
        if rank:
            value = _if_it_fits(field, value)
        if value is not None:
            fields[field] = value
    _split_documents(fields)
    return fields


def _items(record: Any) -> Iterable[tuple[object, object]]:
    if hasattr(record, "items"):
        return list(record.items())
    if hasattr(record, "__dict__"):  # a sample of Ragas, or a test case of DeepEval
        return list(vars(record).items())
    kind = {list: "a list", str: "a string", type(None): "null"}.get(type(record), "a value")
    raise InvalidEventError("wrong_type", f"expected an object, got {kind}")


def _context(
    value: object, in_table: bool, retrievals: set[str], deepeval: bool
) -> tuple[str, object]:
    """DeepEval's reference contexts, or LangChain's retrieved documents, or neither."""
    if isinstance(value, str) and cells.is_list(value) and (in_table or not retrievals):
        value = cells.literal(value, "context")
    if isinstance(value, list | tuple) and not all(isinstance(item, str) for item in value):
        return "retrieved_contexts", None if retrievals else value
    if isinstance(value, str):
        if "retrievalcontext" in retrievals:
            value = _from_text("reference_contexts", "retrievalcontext", value, in_table)
        elif retrievals or not in_table:
            value = None  # probably the chunks, joined for a prompt
    if value == [] and not retrievals:
        return "retrieved_contexts", value
    return "reference_contexts", value if deepeval else None


def _from_text(field: str, name: str, text: str, in_table: bool) -> object:
    bare = text.strip()
    if not text and name == "retrievalcontext" and not in_table:
        return []  # DeepEval joined no chunks; it writes null for absent
    if not bare or (in_table and bare in (cells.NULLS if field in NAMES else cells.NOT_AVAILABLE)):
        return None
    if field in LISTS:
        return _list_from_text(field, name, text, in_table)
    if in_table and field == "labels":
        with suppress(InvalidEventError):
            if isinstance(labels := cells.literal(bare, field), dict):
                return {str(key): value for key, value in labels.items()}
        return None
    if in_table and name == "groundtruths" and cells.is_list(bare):
        return cells.literal(bare, field)
    return bare if in_table and field not in TEXTS else text


def _list_from_text(field: str, name: str, text: str, in_table: bool) -> object:
    if in_table and text.strip() in cells.MISSING:
        return None
    if in_table:
        text = cells.as_list(text, field)
    if field not in IDS_OF and (in_table or text.lstrip().startswith("[")):
        return cells.ids(text, field)
    if cells.is_list(text):
        return cells.literal(text, field)
    if name == "retrievalcontext":
        return cells.piped(text, field)
    if in_table and field in RETRIEVAL:
        message = f"{field} could be one chunk or several; {cells.AS_A_LIST}"
        raise InvalidEventError("bad_cell", message)
    return [text] if in_table else text


def _plain(field: str, value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, str):  # Python strings can hold half of an emoji, which JSON cannot
        return value if value.isascii() else value.encode(errors="replace").decode()
    if field in LISTS and isinstance(value, Sequence) and not isinstance(value, bytes):
        check_count(value, field)
        return list(value)
    if field == "labels" and isinstance(value, Mapping):
        return dict(value)
    return as_id(value) if field in ("event_id", "session_id") else whole(value)


def _if_it_fits(field: str, value: object) -> object:
    """A common word such as `input` may hold anything, and is then just an unknown field."""
    if field == "reference" and isinstance(value, list):  # old Ragas had several
        return "\n".join(item for item in value if isinstance(item, str)) or None
    if field in SHAPES:
        return value if isinstance(value, SHAPES[field]) else None
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value if isinstance(value, int) and field not in TEXTS else str(value)
    return value if isinstance(value, str) else None


def _split_documents(fields: dict[str, Any]) -> None:
    for texts_field, ids_field in IDS_OF.items():
        texts, ids = fields.get(texts_field), fields.get(ids_field)
        if texts_field not in RETRIEVAL:  # references have no ranks to keep
            texts, ids = _present(texts), _present(ids)
        elif isinstance(ids, list):
            ids = list(map(as_id, ids))
            ids = None if texts and None in ids else ids
        if isinstance(texts, list) and not all(isinstance(item, str) for item in texts):
            documents, (texts, own_ids) = texts, texts_and_ids(texts)
            ids = ids or own_ids
            numbers = any(isinstance(whole(item), int | float) for item in documents)
            if numbers or (texts is None and not ids):
                message = f"{texts_field} holds neither strings nor objects with a text or an id"
                raise InvalidEventError("wrong_type", message)
        for field, value in ((texts_field, texts), (ids_field, ids)):
            fields.pop(field, None)
            if value is not None:
                fields[field] = value


def _present(items: object) -> object:
    if isinstance(items, list):
        return [item for item in map(as_id, items) if item is not None]
    return items
