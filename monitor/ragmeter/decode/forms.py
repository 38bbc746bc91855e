"""From the forms that other tools give an event to our own. Plain events never come here."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from ragmeter.decode import cells, messages
from ragmeter.decode.documents import (
    as_id,
    check_count,
    is_pair,
    native,
    other_ids,
    scores_of,
    texts_and_ids,
    whole,
)
from ragmeter.decode.names import ONLY_DOCUMENTS, RETRIEVAL, folded, meaning
from ragmeter.model.event import InvalidEventError

DEEPEVAL_SOURCE = re.compile(r"\Adeepeval_source=.*?,deepeval_context=")
MESSAGE_CELL = re.compile(r"""\[?\{\s*['"](?:role|content)['"]\s*:|\w*Message\(content=""")
DEEPEVAL_NAMES = frozenset({"actualoutput", "expectedoutput", "retrievalcontext"})
NAMES = ("event_id", "pipeline")  # NA may be North America
TEXTS = {"user_input": messages.USER, "response": messages.MODEL, "reference": messages.MODEL}
IDS_OF = {
    "retrieved_contexts": "retrieved_context_ids",
    "reference_contexts": "reference_context_ids",
}
LISTS = (*IDS_OF, *IDS_OF.values())
SHAPES: dict[str, Any] = {
    **dict.fromkeys((*LISTS, "retrieved_scores"), list),
    "labels": dict,
    "feedback": object,
    "traceparent": str,
}

ListReader = Callable[[str, str], object]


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
            field, value = (
                "retrieved_contexts",
                None if retrievals else _documents(value, read_list),
            )
        if isinstance(value, str) and field in LISTS:
            value = _list_from_text(field, name, value, in_table, read_list)
        elif isinstance(value, str):
            value = _from_text(field, name, value, in_table)
        value = _plain(field, value)
        if field in LISTS:
            value = _unwrapped(field, value, read_list)
        if name == "retrievalcontext" and isinstance(value, list):
            value = [DEEPEVAL_SOURCE.sub("", c) if isinstance(c, str) else c for c in value]
        if rank:
            value = _if_it_fits(field, value)
        if value is not None:
            fields[field] = value
    _split_documents(fields)
    return fields


def may_hold_a_list(items: Sequence[object] | None) -> bool:
    """Whether the only item of a list may itself be a list that was saved as text."""
    if not items or len(items) > 1:
        return False
    return isinstance(items[0], str) and cells.is_list(items[0])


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


def _list_from_text(
    field: str, name: str, text: str, in_table: bool, read_list: ListReader
) -> object:
    if not text and name == "retrievalcontext" and not in_table:
        return []  # DeepEval joined no chunks; it writes null for absent
    if text.strip() in (cells.MISSING if in_table else ("",)):
        return None
    if in_table:
        text = cells.as_list(text, field)
    if cells.is_list(text):
        return read_list(text, field)
    is_reference = field not in RETRIEVAL
    if field not in IDS_OF and (in_table or is_reference or text.lstrip().startswith("[")):
        return cells.ids(text, field)
    if name == "retrievalcontext":
        return cells.piped(text, field)
    if in_table and not is_reference:
        message = f"{field} could be one chunk or several; {cells.AS_A_LIST}"
        raise InvalidEventError("bad_cell", message)
    return [text] if is_reference else text


def _unwrapped(field: str, value: object, read_list: ListReader) -> object:
    """Takes a list out of a list of one, where Chroma and careless saving put it."""
    if field not in RETRIEVAL and type(value) in (int, dict):
        return [value] if type(value) is int or texts_and_ids([value])[0] else value
    if not isinstance(value, list) or len(value) != 1:
        return value
    inner = native(value[0])
    if may_hold_a_list(value):
        try:
            inner = read_list(value[0], field)
        except InvalidEventError:
            if value[0].startswith(("['", "[Document(")):
                raise
        is_list = isinstance(inner, list) and (not inner or any(texts_and_ids(inner)))
        return _plain(field, inner) if is_list else value  # or a chunk that happens to be JSON
    is_list = isinstance(inner, list) and not (field in IDS_OF and is_pair(inner))
    return _plain(field, inner) if is_list else value


def _plain(field: str, value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, str):  # Python strings can hold half of an emoji, which JSON cannot
        return value if value.isascii() else value.encode(errors="replace").decode()
    if field in TEXTS:
        return _text(field, whole(value))
    if field == "retrieved_scores" and isinstance(value, list | tuple):
        return list(map(native, value))
    if field in LISTS and isinstance(value, Sequence) and not isinstance(value, bytes):
        check_count(value, field)
        return list(value)
    if field == "labels" and isinstance(value, Mapping):
        return dict(value)
    return as_id(value) if field in ("event_id", "session_id") else whole(value)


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


def _split_documents(fields: dict[str, Any]) -> None:
    for texts_field, ids_field in reversed(IDS_OF.items()):  # the references first
        texts, ids = fields.get(texts_field), fields.get(ids_field)
        if texts_field not in RETRIEVAL:  # references have no ranks to keep
            texts, ids = _present(texts), _present(ids)
        elif isinstance(ids, list):
            ids = list(map(as_id, ids))
            ids = None if texts and None in ids else ids
        if isinstance(texts, list) and not all(isinstance(item, str) for item in texts):
            documents, (texts, own_ids) = texts, texts_and_ids(texts)
            if texts_field in RETRIEVAL:
                own_ids = own_ids and _like_the_references(documents, own_ids, fields)
                fields["retrieved_scores"] = fields.get("retrieved_scores") or scores_of(documents)
            ids = ids or own_ids
            numbers = any(isinstance(whole(item), int | float) for item in documents)
            if numbers or (texts is None and not ids):
                message = f"{texts_field} holds neither strings nor objects with a text or an id"
                raise InvalidEventError("wrong_type", message)
        for field, value in ((texts_field, texts), (ids_field, ids)):
            fields.pop(field, None)
            if value is not None:
                fields[field] = value


def _like_the_references(
    documents: list[object], ids: list[object], fields: dict[str, Any]
) -> list[object]:
    """Of a document's several ids, such as the user's and the store's, the kind that is named."""
    references = fields.get("reference_context_ids")
    named = set(map(str, references)) if isinstance(references, list) else set()
    if named and named.isdisjoint(map(str, ids)):
        for others in other_ids(documents):
            if not named.isdisjoint(map(str, others)):
                return list(others)
    return ids


def _present(items: object) -> object:
    if isinstance(items, list):
        return [item for item in map(as_id, items) if item is not None]
    return items
