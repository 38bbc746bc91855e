"""Chunks as objects, the way LangChain, LlamaIndex, Haystack and vector stores write them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ragmeter.decode.messages import getter, text_of
from ragmeter.decode.scalars import as_id, as_number, native

Getter = Callable[[str], object]

# Around the document: LlamaIndex, LangChain's dumps, and Azure AI Search's SDKs.
WRAPPERS = ("node", "kwargs", "document")
# Around the user's own fields: Qdrant, Elasticsearch, Pinecone's records, Weaviate and Milvus.
# The last holds the id and the score in Weaviate's GraphQL.
CONTAINERS = ("payload", "_source", "fields", "properties", "entity", "_additional")
NESTING = frozenset((*WRAPPERS, *CONTAINERS))
METADATA = ("metadata", "meta")
TEXTS = (
    *("page_content", "pageContent", "text", "content", "document.content", "text_resource"),
    *("chunk", "chunk_text", "passage", "body", "document"),
)
# The user's own id for a chunk wins over one that a store has given it.
OWN_ID = "chunk_id"
IDS = ("id", "id_", "node_id", "document.id", "_id", "uuid", "x-amz-bedrock-kb-chunk-id")
SCORES = (
    *("relevance_score", "@search.rerankerScore", "@search.reranker_score"),
    *("score", "_score", "@search.score", "document.score", "similarity", "distance"),
)


def is_pair(item: object) -> bool:
    """A document with its score."""
    return isinstance(item, (list, tuple)) and len(item) == 2 and _is_number(native(item[1]))


def text_and_id(document: object) -> tuple[object, object]:
    """Either may be None."""
    if isinstance(document, (list, tuple)):
        document = document[0] if is_pair(document) else None
    if isinstance(document, str):
        return document, None
    layers = _layers(document)
    return _text(layers), next(_ids(layers), None)


def texts_and_ids(documents: Sequence[object]) -> tuple[list[object] | None, list[object] | None]:
    """A rank must not move, so a missing text is empty, and ids count only if all are there."""
    pairs = [text_and_id(document) for document in documents]
    texts, ids = [text for text, _ in pairs], [chunk_id for _, chunk_id in pairs]
    any_text = any(text is not None for text in texts)
    return (
        ["" if text is None else text for text in texts] if any_text else None,
        None if any(chunk_id is None or chunk_id == "" for chunk_id in ids) else ids,
    )


def other_ids(documents: Sequence[object]) -> Iterator[Sequence[object]]:
    """Where each document has several ids: the list of their second ones, and so on."""
    every = zip(*(_ids(_layers(each)) for each in documents), strict=False)
    next(every, None)
    return every


def scores_of(documents: Sequence[Any]) -> list[object] | None:
    """None unless every document has one."""
    scores: list[object] = []
    for each in documents:
        found = [each[1]] if is_pair(each) else (first_of(get, SCORES) for get in _layers(each))
        if (score := next((as_number(s) for s in found if s is not None), None)) is None:
            return None
        scores.append(score)
    return scores


def first_of(get: Getter, keys: Sequence[str]) -> object:
    for key in keys:
        if (value := get(key)) is not None:
            return value
    return None


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _layers(document: Any) -> list[Getter]:
    """The places that may hold a document's text, id or score, the likeliest first."""
    if type(document) is dict and NESTING.isdisjoint(document):  # the usual case, in few steps
        metadata = document.get("metadata") or document.get("meta")
        return [document.get, getter(metadata)] if metadata else [document.get]
    layers = [getter(document[0] if is_pair(document) else document)]
    for key in WRAPPERS:
        if (inner := layers[0](key)) is not None and not isinstance(inner, str):
            layers.insert(0, getter(inner))
    if (inner := first_of(layers[0], CONTAINERS)) is not None:
        layers.append(getter(inner))
    return layers + [
        getter(inner) for get in layers if (inner := first_of(get, METADATA)) is not None
    ]


def _text(layers: list[Getter]) -> str | None:
    for get in layers:
        for key in TEXTS:
            value = get(key)
            if isinstance(value, str):
                return value
            # A number under `chunk` is its position.
            if value is not None and not _is_number(value) and (text := text_of(value)):
                return text
    return None


def _ids(layers: list[Getter]) -> Iterator[object]:
    for get in layers:
        if (found := get(OWN_ID)) is not None:
            # Under `fields`, Elasticsearch puts every value in a list.
            yield as_id(found[0] if isinstance(found, list) and len(found) == 1 else found)
    for get in layers:
        # In LangChain's dumps, the outer `id` is a list that names the class.
        if (found := first_of(get, IDS)) is not None and not isinstance(found, list):
            yield as_id(found)
