"""OpenLLMetry, with the retrievals that no attribute marks: LlamaIndex's and vector stores'."""

from collections.abc import Sequence
from contextlib import suppress

from ragmeter.decode import cells
from ragmeter.decode.documents import text_and_id
from ragmeter.decode.traces.conventions.convention import Convention
from ragmeter.decode.traces.span import Role
from ragmeter.decode.traces.values import Attributes, structured
from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import MAX_CHUNKS

HIT_EVENTS = ("db.query.result", "db.search.result")
LABEL_PREFIX = "traceloop.association.properties."
NODE = '{"node"'


def _task_role(kind: str, attributes: Attributes, scope: str) -> Role | None:
    """Every LlamaIndex call is a task. One that returns nodes retrieves, or reranks its input."""
    output = attributes.get("traceloop.entity.output") if "llamaindex" in scope else None
    if isinstance(output, str) and (output == "[]" or output.startswith(r'["{\"node\"')):
        arguments = structured(attributes.get("traceloop.entity.input"))
        if isinstance(arguments, dict) and "nodes" in arguments:
            return "reranker"
        if output != "[]" or llama_index_query(arguments):
            return "retriever"
    if "llamaindex" in scope and "gen_ai.output.messages" in attributes.raw:
        return "llm"
    return "chain" if kind == "workflow" else "step"


MODELS = Convention(kind="llm.request.type", roles={"chat": "llm", "completion": "llm"})
CONVENTION = Convention(
    kind="traceloop.span.kind",
    roles={"agent": "agent", "tool": "tool"},
    role=_task_role,
    inputs=("traceloop.entity.input", "gen_ai.task.input", "gen_ai.tool.call.arguments"),
    outputs=("traceloop.entity.output", "gen_ai.task.output", "gen_ai.tool.call.result"),
    numbered_prompts=("gen_ai.prompt",),
    numbered_replies=("gen_ai.completion",),
    sessions=tuple(f"{LABEL_PREFIX}{n}_id" for n in ("session", "thread", "conversation", "chat")),
)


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
        for item in items[: MAX_CHUNKS + 1]  # enough to be refused
    ]


def documents(hits: Sequence[Attributes]) -> list[object]:
    """Of a search for several vectors at once, the first one's."""
    queries = [hit.get("db.search.query.id") for hit in hits[: MAX_CHUNKS + 1]]
    return [
        _document(hit) for hit, query in zip(hits, queries, strict=False) if query == queries[0]
    ]


def _document(hit: Attributes) -> object:
    # Milvus's query names the fields as the user did.
    text, chunk_id = text_and_id({key: hit.get(key) for key in hit.raw})
    text = text or hit.get("db.query.result.document")
    stored = hit.first(("db.search.result.entity", "db.query.result.metadata"))
    if not text and isinstance(stored, str):
        with suppress(InvalidEventError):  # a repr
            if isinstance(fields := cells.literal(stored, "entity"), dict):
                text, _ = text_and_id(fields)
    own_id = hit.first(("db.query.result.id", "db.search.result.id"))
    score = hit.first(("db.query.result.score", "db.search.result.score"))
    return {"id": chunk_id if own_id is None else own_id, "text": text, "score": score}
