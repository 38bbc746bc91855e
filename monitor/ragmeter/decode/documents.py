"""Chunks as objects, the way LangChain, LlamaIndex, Haystack and vector stores write them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import MAX_CHUNKS

WRAPPERS = ("node", "kwargs", "document")
TEXTS = ("page_content", "pageContent", "text", "content", "document.content")
IDS = ("id", "id_", "node_id", "chunk_id", "document.id", "_id")
LAST_EXACT_FLOAT = 2**53


def check_count(items: Sequence[object], field: str) -> None:
    if len(items) > MAX_CHUNKS:
        raise too_many(field)


def too_many(field: str) -> InvalidEventError:
    return InvalidEventError("too_large", f"{field} is over the limit of {MAX_CHUNKS:,} items")


def whole(value: object) -> object:
    """pandas turns integers into floats beside a missing value, which it writes as NaN."""
    if isinstance(value, float):
        if value != value:
            return None
        if value.is_integer() and abs(value) < LAST_EXACT_FLOAT:
            return int(value)
    return value


def as_id(value: object) -> object:
    value = whole(native(value))
    return str(value) if type(value).__name__ == "UUID" else value


def native(value: Any) -> object:
    """NumPy's arrays and scalars, and pandas's missing values, as Python's own."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value.tolist() if hasattr(value, "tolist") else value


def text_and_id(document: object) -> tuple[object, object]:
    """Either may be None."""
    if isinstance(document, str):
        return document, None
    if isinstance(document, list | tuple) and len(document) == 2:
        document = document[0] if isinstance(document[1], float | int) else None  # with its score
    get = _getter(document)
    for wrapper in WRAPPERS:
        if (inner := get(wrapper)) is not None and not isinstance(inner, str):
            get = _getter(inner)
    text = first_of(get, TEXTS)
    if text is None and (resource := get("text_resource")):
        text = _getter(resource)("text")
    if text is None and isinstance(stored := get("document"), str):
        text = stored
    chunk_id = first_of(get, IDS)
    if chunk_id is None and (metadata := get("metadata")) is not None:
        chunk_id = first_of(_getter(metadata), IDS)
    return text, None if chunk_id is None else as_id(chunk_id)


def texts_and_ids(documents: Sequence[object]) -> tuple[list[object] | None, list[object] | None]:
    """A rank must not move, so a missing text is empty, and ids count only if all are there."""
    pairs = [text_and_id(document) for document in documents]
    texts, ids = [text for text, _ in pairs], [chunk_id for _, chunk_id in pairs]
    any_text = any(text is not None for text in texts)
    return (
        ["" if text is None else text for text in texts] if any_text else None,
        None if any(chunk_id is None or chunk_id == "" for chunk_id in ids) else ids,
    )


def _getter(document: object) -> Callable[[str], object]:
    if isinstance(document, (dict, Mapping)):  # the first is far quicker to test
        return document.get
    return lambda key: getattr(document, key, None)


def first_of(get: Callable[[str], object], keys: Sequence[str]) -> object:
    for key in keys:
        if (value := get(key)) is not None:
            return value
    return None
