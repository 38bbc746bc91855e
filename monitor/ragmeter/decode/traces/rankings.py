"""The chunks that a retriever's or a reranker's span holds, or why it holds none."""

from collections.abc import Sequence

from ragmeter.decode.documents import texts_and_ids
from ragmeter.decode.traces import openllmetry
from ragmeter.decode.traces.span import Role
from ragmeter.decode.traces.values import (
    CUT,
    OUTPUTS,
    Attributes,
    first,
    flattened,
    hidden,
    structured,
)
from ragmeter.model.fields import MAX_CHUNKS

Ranking = tuple[list[object] | None, list[object] | None, str]
"""The texts, the ids, and why there are no texts if there are none."""


def given(attributes: Attributes) -> list[object]:
    """What a reranker chose from."""
    if numbered := flattened(attributes, "reranker.input_documents"):
        return list(numbered.values())
    match structured(attributes.get("traceloop.entity.input")):
        case {"nodes": list(items)}:
            return openllmetry.nodes(items)
    return []


def ranking(role: Role, attributes: Attributes, hits: Sequence[Attributes], cut: bool) -> Ranking:
    prefix = "reranker.output_documents" if role == "reranker" else "retrieval.documents"
    numbered = flattened(attributes, prefix)
    documents: list[object] = list(numbered.values()) or openllmetry.documents(hits)
    cut = cut or max(numbered, default=-1) + 1 != len(numbered)
    texts, ids, gap = _of_documents(documents) if documents else (None, None, "no_text")
    if (ids or gap == "redacted") and not cut:
        return texts, ids, gap
    # The whole list in one attribute outlives a limit on their number, and may add the ids.
    whole = _whole_list(attributes, only_objects=bool(documents))
    if isinstance(whole, list) and len(whole) >= len(documents):
        other_texts, other_ids, other_gap = _of_documents(whole) if whole else ([], [], gap)
        if cut or not texts:
            return other_texts, other_ids, other_gap
        return texts, other_ids if len(whole) == len(texts) else None, gap
    if cut or (whole is CUT and not documents):
        return None, None, "truncated_span"
    return texts, ids, "redacted" if hidden(whole) else gap


def _whole_list(attributes: Attributes, only_objects: bool) -> object:
    value = structured(first(attributes, "gen_ai.retrieval.documents", *OUTPUTS))
    if isinstance(value, dict):
        value = first(value, "documents", "nodes", "output", "outputs")
    # Beside numbered documents, strings are the reprs of objects.
    if only_objects and isinstance(value, list) and not all(isinstance(d, dict) for d in value):
        return None
    return openllmetry.nodes(value) if isinstance(value, list) else value


def _of_documents(documents: Sequence[object]) -> Ranking:
    texts, ids = texts_and_ids(documents[: MAX_CHUNKS + 1])  # enough to be refused
    ids = None if any(map(hidden, ids or ())) else ids
    if texts and any(map(hidden, texts)):
        return None, ids, "redacted"
    return texts if any(texts or ()) else None, ids, "no_text"
