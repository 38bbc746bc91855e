"""OpenLLMetry's retrievals that no attribute marks as such: LlamaIndex's and vector stores'."""

from collections.abc import Sequence
from contextlib import suppress

from ragmeter.decode import cells
from ragmeter.decode.documents import text_and_id
from ragmeter.decode.traces.span import Role
from ragmeter.decode.traces.values import Attributes, first, structured
from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import MAX_CHUNKS

HIT_EVENTS = ("db.query.result", "db.search.result")
NODE = '{"node"'


def llama_index_role(attributes: Attributes) -> Role | None:
    """Every call is a task there. One that returns nodes retrieves them, or reranks its input."""
    output = attributes.get("traceloop.entity.output")
    if isinstance(output, str) and (output == "[]" or output.startswith(r'["{\"node\"')):
        arguments = structured(attributes.get("traceloop.entity.input"))
        if isinstance(arguments, dict) and "nodes" in arguments:
            return "reranker"
        if output != "[]" or llama_index_query(arguments):
            return "retriever"
    return "llm" if "gen_ai.output.messages" in attributes else None


def llama_index_query(arguments: object) -> object:
    """A query bundle, whatever the parameter is called."""
    for name, value in arguments.items() if isinstance(arguments, dict) else ():
        if isinstance(value, dict) and "query_str" in value:
            return value["query_str"]
        if name == "str_or_query_bundle":
            return value
    return None


def nodes(items: Sequence[object]) -> list[object]:
    """Each node is JSON of its own, inside the JSON of the list."""
    return [
        structured(item) if isinstance(item, str) and item.startswith(NODE) else item
        for item in items[: MAX_CHUNKS + 1]
    ]


def documents(hits: Sequence[Attributes]) -> list[object]:
    """Of a search for several vectors at once, the first one's."""
    queries = [hit.get("db.search.query.id") for hit in hits[: MAX_CHUNKS + 1]]
    return [
        _document(hit) for hit, query in zip(hits, queries, strict=False) if query == queries[0]
    ]


def _document(hit: Attributes) -> object:
    text, chunk_id = text_and_id(hit)  # Milvus's query names them as the user did
    text = text or hit.get("db.query.result.document")
    stored = first(hit, "db.search.result.entity", "db.query.result.metadata")
    if not text and isinstance(stored, str):
        with suppress(InvalidEventError):  # a repr
            if isinstance(fields := cells.literal(stored, "entity"), dict):
                text, _ = text_and_id(fields)
    own_id = first(hit, "db.query.result.id", "db.search.result.id")
    return {"id": chunk_id if own_id is None else own_id, "text": text}
