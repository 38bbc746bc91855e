"""An event's lists of chunks and ids, from text, from a list around them, and from documents."""

from collections.abc import Callable, Sequence
from typing import Any

from ragmeter.decode import cells
from ragmeter.decode.documents import is_pair, other_ids, scores_of, texts_and_ids
from ragmeter.decode.names import RETRIEVAL
from ragmeter.decode.scalars import as_id, int_if_whole, native
from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import MAX_CHUNKS

IDS_OF = {
    "retrieved_contexts": "retrieved_context_ids",
    "reference_contexts": "reference_context_ids",
}
LISTS = (*IDS_OF, *IDS_OF.values())

ListReader = Callable[[str, str], object]


def checked(field: str, items: Any) -> list[object]:
    if len(items) > MAX_CHUNKS:
        raise cells.too_many(field)
    return list(items)


def may_hold_a_list(*lists: Sequence[object] | None) -> bool:
    """Whether the only item of any of these may itself be a list that was saved as text."""
    for items in lists:
        if items and len(items) == 1 and isinstance(items[0], str) and cells.is_list(items[0]):
            return True
    return False


def list_from_text(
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


def unwrapped(field: str, value: object, read_list: ListReader) -> object:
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
        is_list = isinstance(inner, list) and (not inner or texts_and_ids(inner)[0] is not None)
        return checked(field, inner) if is_list else value  # or a chunk that happens to be JSON
    is_list = isinstance(inner, list) and not (field in IDS_OF and is_pair(inner))
    return checked(field, inner) if is_list else value


def split_documents(fields: dict[str, Any]) -> None:
    """Replaces each list of documents by their texts, and adds their ids and scores."""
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
            numbers = any(isinstance(int_if_whole(item), int | float) for item in documents)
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
