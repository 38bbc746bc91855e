"""The chunks that a span holds, or why it holds none."""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from itertools import repeat

from msgspec.structs import replace

from ragmeter.decode import cells
from ragmeter.decode.documents import scores_of, text_and_id
from ragmeter.decode.traces import conventions
from ragmeter.decode.traces.conventions import genai, openinference, openllmetry
from ragmeter.decode.traces.span import Chunk, Role, Unread
from ragmeter.decode.traces.values import CUT, Attributes, hidden, structured
from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import MAX_CHUNKS

LISTS = ("documents", "docs", "nodes", "artifact")
WRAPPERS = ("output", "outputs", "data", "kwargs", "results")
PLACES = (*LISTS, *WRAPPERS)
WHOLE_LISTS = (*conventions.DOCUMENTS, *conventions.OUTPUTS)
SCOPES_WITH_IDS = ("llama_index", "llamaindex", "haystack")
FILTER_NAME = re.compile(r"postprocess|filter|cutoff|threshold|rank|joiner|fusion", re.IGNORECASE)
# How OpenInference shows the documents of Haystack and LlamaIndex outside a retriever.
ID_IN_REPR = re.compile(r"(?:Document\(id|<NodeWithScore\(node=\w+\(id_)=([^,)]+)")
DOCUMENT_IN_TEXT = re.compile(r"page_?[cC]ontent|Document\(|NodeWithScore")
TEXT_IN_REPR = re.compile(r"""page_content=('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")

ChunksAndGap = tuple[list[Chunk] | None, str]
"""The chunks, and why they have no texts if they have none."""


def of_retrieval(role: Role, unread: Unread) -> ChunksAndGap:
    """Of a retriever, a reranker or a vector store."""
    attributes, raw = unread.attributes, unread.attributes.raw
    prefix = "reranker.output_documents" if role == "reranker" else "retrieval.documents"
    # The whole list in one attribute outlives a limit on their number, and may add the ids.
    output = attributes.first(WHOLE_LISTS)
    whole = _list_in(structured(output))
    count = str(attributes.get(genai.DOCUMENT_COUNT))
    whole = [] if count == "0" and whole is None else whole
    listed = _chunks(whole) if isinstance(whole, list) else None
    if listed is not None and count.isdecimal() and count != str(len(listed)):
        return None, "truncated_span"
    # Beside numbered documents, strings are the reprs of objects.
    objects = listed if isinstance(whole, list) and not _strings(whole) else None
    if objects and not unread.hits and objects[0].text and _repeats(raw, prefix, len(objects)):
        return _visible(objects)
    numbered = attributes.numbered(prefix)
    cut = unread.cut or max(numbered, default=-1) + 1 != len(numbered)
    chunks = _chunks(list(numbered.values()) or openllmetry.documents(unread.hits))
    others = objects if chunks else listed
    if others is not None and len(others) >= len(chunks):
        if cut or not any(chunk.text for chunk in chunks):
            return _visible(others)
        if len(others) == len(chunks) and chunks[0].id is None:
            chunks = [replace(a, id=b.id) for a, b in zip(chunks, others, strict=True)]
    if cut or (whole is CUT and not chunks):
        return None, "truncated_span"
    return _visible(chunks) if chunks else (None, "redacted" if hidden(whole) else "no_text")


def _repeats(names: Container[str], prefix: str, count: int) -> bool:
    """Whether any numbered documents say no more than a list of that length does."""
    first = f"{prefix}.0.document"
    if f"{first}.id" in names or f"{first}.score" in names:
        return False
    last, beyond = (f"{prefix}.{number}.document.content" for number in (count - 1, count))
    return f"{first}.content" not in names or (last in names and beyond not in names)


def recorded(unread: Unread) -> tuple[bool, bool]:
    """Whether the tracer records texts, and whether ids, when there are chunks.

    An empty retrieval gets only those lists. Otherwise a metric that needs the other one would be
    scored on empty retrievals alone.
    """
    names = unread.attributes.raw
    with_texts = "gen_ai.retrieval.documents" not in names or any(
        name in names for name in (openinference.CONVENTION.kind, genai.DOCUMENT_COUNT)
    )
    with_ids = "haystack.component.type" in names or any(n in unread.scope for n in SCOPES_WITH_IDS)
    return with_texts, with_ids or not with_texts


def candidates(attributes: Attributes) -> list[Chunk]:
    """What a reranker chose from."""
    if numbered := attributes.numbered("reranker.input_documents"):
        return _chunks(list(numbered.values()))
    items = _list_in(
        structured(attributes.first(("reranker.input_documents", *conventions.INPUTS)))
    )
    return _chunks(items) if isinstance(items, list) else []


def of_tool(attributes: Attributes) -> list[Chunk] | None:
    """None unless the tool returned documents."""
    output = structured(attributes.first(conventions.OUTPUTS))
    if isinstance(output, str) and (artifact := output.partition(" artifact=[Document(")[2]):
        with suppress(InvalidEventError):
            texts = TEXT_IN_REPR.findall(artifact)[: MAX_CHUNKS + 1]
            return [Chunk(cells.literal(text, "a document"), None) for text in texts] or None
    items = _list_in(output)
    if items == []:
        return [] if _names_documents(output) else None
    return _chunks(items) if isinstance(items, list) and all(map(_is_document, items)) else None


def kept(
    output: object, name: str, attributes: Attributes
) -> tuple[list[tuple[int, str]] | None, bool]:
    """The documents that a chain returned, and whether it is surely a filter or a joiner."""
    items = _list_in(output)
    if not isinstance(items, list):
        return None, False
    name = str(attributes.get("haystack.component.type") or name)
    filters = _names_documents(output) or bool(FILTER_NAME.search(name))
    if not items and not filters and (arguments := attributes.first(conventions.INPUTS)):
        # What it was given tells an emptied list of documents from any other empty list.
        filters = bool(DOCUMENT_IN_TEXT.search(str(arguments)))
        return [] if filters else None, filters
    if _strings(items):
        reprs = [ID_IN_REPR.match(str(item)) for item in items]
        return [(0, each[1]) for each in reprs if each] if all(reprs) else None, filters
    if not all(map(_is_document, items)):
        return None, False
    return [(chunk.key, str(chunk.id or "")) for chunk in _chunks(items)], filters


def _list_in(value: object, depth: int = 4) -> object:
    if depth and isinstance(value, dict):
        for key in PLACES:
            if key in value and (found := _list_in(value[key], depth - 1)) is not None:
                return found
        return None
    return openllmetry.nodes(value) if isinstance(value, list) else value


def _names_documents(value: object, depth: int = 4) -> bool:
    return bool(depth and isinstance(value, dict)) and any(
        key in LISTS or (key in WRAPPERS and _names_documents(inner, depth - 1))
        for key, inner in value.items()  # type: ignore[attr-defined]
    )


def _strings(items: Sequence[object]) -> bool:
    return str in map(type, items)


def _is_document(item: object) -> bool:
    """Messages and their parts have text too, but a role or a type, and nothing to find it by."""
    if isinstance(item, list) and len(item) == 2:
        item = item[0]  # with its score
    if isinstance(item, dict):
        item = item.get("kwargs") or item
    if not isinstance(item, dict):
        return False
    if item.keys() & {"page_content", "pageContent", "node"}:
        return True
    found_by = item.keys() & {"id", "score", "metadata", "chunk_id"}
    message = item.keys() & {"role", "type"}
    return bool(found_by) and not message and isinstance(text_and_id(item)[0], str)


def _chunks(documents: Sequence[object]) -> list[Chunk]:
    if not (documents := documents[: MAX_CHUNKS + 1]):  # enough to be refused
        return []
    first, scores = documents[0], scores_of(documents) or repeat(None)
    text, chunk_id = text_and_id(first)
    # Ids count only if all are there, so without the first one only the texts are needed.
    if chunk_id is None and text and isinstance(first, dict):
        key = next((key for key, value in first.items() if value is text), None)
        texts = [each.get(key) if isinstance(each, dict) else None for each in documents]
        if set(map(type, texts)) == {str}:
            return list(map(Chunk, texts, repeat(None), scores))
    return [
        Chunk(*text_and_id(each), score) for each, score in zip(documents, scores, strict=False)
    ]


def _visible(chunks: list[Chunk]) -> ChunksAndGap:
    if chunks and chunks[0].id and any(hidden(chunk.id) for chunk in chunks):
        chunks = [replace(chunk, id=None) for chunk in chunks]
    if any(hidden(chunk.text) for chunk in chunks):
        return [replace(chunk, text=None) for chunk in chunks], "redacted"
    return chunks, "no_text"
