"""What a span means in OpenInference, OpenLLMetry and OpenTelemetry's GenAI conventions."""

from collections.abc import Sequence
from itertools import islice

from ragmeter.events.documents import texts_and_ids
from ragmeter.events.traces import openllmetry
from ragmeter.events.traces.span import Retrieval, Role, Span, chunk_keys
from ragmeter.events.traces.values import (
    CUT,
    Attributes,
    first,
    flattened,
    hidden,
    structured,
    text_under,
    visible,
)
from ragmeter.fields import MAX_CHUNKS

KIND = "openinference.span.kind"
SCOPES_WITH_IDS = ("llama_index", "llamaindex", "haystack")
ROLES: dict[str, dict[str, Role]] = {
    KIND: {
        "retriever": "retriever",
        "reranker": "reranker",
        "llm": "llm",
        **dict.fromkeys(("chain", "agent"), "chain"),
        **dict.fromkeys(("evaluator", "guardrail"), "evaluator"),
    },
    "gen_ai.operation.name": {
        **dict.fromkeys(("retrieval", "vector_db_retrieve"), "retriever"),
        **dict.fromkeys(("chat", "text_completion", "completion", "generate_content"), "llm"),
        **dict.fromkeys(("invoke_agent", "invoke_workflow"), "chain"),
    },
    "llm.request.type": dict.fromkeys(("chat", "completion"), "llm"),
    "traceloop.span.kind": dict.fromkeys(("workflow", "agent"), "chain"),
}
# A span that is full loses its kind first, since that is written last.
PREFIXES: dict[str, Role] = {
    "retrieval.documents.": "retriever",
    "reranker.": "reranker",
    "llm.input_messages.": "llm",
}
INPUTS = ("input.value", "traceloop.entity.input", "gen_ai.task.input")
OUTPUTS = ("output.value", "traceloop.entity.output", "gen_ai.task.output")
QUERY_KEYS = ("query", "query_str", "question", "input", "kwargs")
ANSWER_KEYS = ("answer", "response", "result", "generation", "output_text", "output", "outputs")
REPRS = ("content=", "page_content=", "messages=[")  # of LangChain's objects
LABEL_PREFIX = "traceloop.association.properties."
MAX_LABELS, MAX_LABEL = 100, 200
CONTENT = ("input.", "output.", "retrieval.", "reranker.", "traceloop.entity.", "gen_ai.task.")

Ranking = tuple[list[object] | None, list[object] | None, str]


def describe(
    span: Span,
    attributes: Attributes,
    resource: Attributes,
    scope: str,
    hits: Sequence[Attributes],
    cut: bool,
    failed: bool,
) -> None:
    """Fills in the span's role, and its retrieval or answer. `hits` are a vector store's."""
    unmarked = openllmetry.llama_index_role(attributes) if "llamaindex" in scope else None
    span.role = unmarked or _role(attributes, cut) or ("store" if hits else "other")
    if span.role in ("llm", "chain"):
        answer = _completion(attributes) if span.role == "llm" else _output(attributes)
        span.answer = visible(answer)
        span.answered = span.role == "llm" or bool(span.answer)
        if hidden(answer):
            span.answer_gap = "redacted"
        elif not span.answer and (cut or answer is CUT):
            span.answer_gap = "truncated_span"
    elif span.role in ("retriever", "reranker", "store"):
        texts, ids, gap = _ranking(span.role, attributes, hits, cut)
        if failed and not (texts or ids):
            texts, ids, gap = None, None, "retrieval_failed"
        elif texts == []:
            # Only what a full retrieval has too, or a metric would see nothing but the empty ones.
            ids_only = "gen_ai.retrieval.documents" in attributes and KIND not in attributes
            with_ids = ids_only or any(name in scope for name in SCOPES_WITH_IDS)
            texts, ids = None if ids_only else [], [] if with_ids else None
        pipeline = first(attributes, "ragmeter.pipeline")
        pipeline = pipeline or first(resource, "ragmeter.pipeline", "service.name")
        labels = _labels(attributes, resource)
        span.retrieval = Retrieval(_query(attributes), texts, ids, gap, pipeline, labels)
        if span.role == "reranker":
            span.retrieval.candidates = frozenset(chunk_keys(*texts_and_ids(_given(attributes))))


def _role(attributes: Attributes, cut: bool) -> Role | None:
    for key, roles in ROLES.items():
        if isinstance(kind := attributes.get(key), str) and (role := roles.get(kind.lower())):
            return role
    for prefix, role in PREFIXES.items() if cut else ():
        if any(key.startswith(prefix) for key in attributes):
            return role
    return None


def _query(attributes: Attributes) -> str | None:
    query = structured(first(attributes, "gen_ai.retrieval.query.text", "reranker.query", *INPUTS))
    return visible(text_under(query, QUERY_KEYS) or openllmetry.llama_index_query(query))


def _given(attributes: Attributes) -> list[object]:
    """What a reranker chose from."""
    if numbered := flattened(attributes, "reranker.input_documents"):
        return list(numbered.values())
    match structured(attributes.get("traceloop.entity.input")):
        case {"nodes": list(items)}:
            return openllmetry.nodes(items)
    return []


def _ranking(role: Role, attributes: Attributes, hits: Sequence[Attributes], cut: bool) -> Ranking:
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


def _completion(attributes: Attributes) -> object:
    for prefix in ("llm.output_messages", "gen_ai.completion", "llm.choices"):
        for message in flattened(attributes, prefix).values():
            parts = flattened(message, "message.contents").values()
            text = first(message, "message.content", "content", "completion.text")
            if text := text or _joined(list(parts), "message_content.type", "message_content.text"):
                return text
    if messages := _messages(attributes):
        return messages
    output = structured(attributes.get("output.value"))
    return output if isinstance(output, str) else None


def _output(attributes: Attributes) -> object:
    value = structured(first(attributes, *OUTPUTS))
    output = text_under(value, ANSWER_KEYS) or _last_reply(value)
    if isinstance(output, str) and output.startswith(REPRS):
        return None
    return output or _messages(attributes)


def _last_reply(output: object) -> object:
    """The last AI message in a graph's state, in any of the ways that LangChain writes one."""
    match output:
        case {"messages": list(messages)} | {"outputs": {"messages": list(messages)}}:
            for message in reversed(messages):
                match message:
                    case {"data": dict(fields)} | {"kwargs": dict(fields)} | dict(fields):
                        if {"ai", "assistant"} & {str(fields.get(k)) for k in ("type", "role")}:
                            text = fields.get("content")
                            return _joined(text, "type", "text") if isinstance(text, list) else text
    return None


def _messages(attributes: Attributes) -> object:
    messages = structured(attributes.get("gen_ai.output.messages"))
    if not isinstance(messages, list):
        return messages if messages is CUT or hidden(messages) else None
    for message in reversed(messages):
        match message:
            case {"parts": list(parts)} if message.get("role", "assistant") == "assistant":
                if text := _joined(parts, "type", "content"):
                    return text
    return None


def _joined(parts: list[object], kind: str, content: str) -> str:
    """Leaves out reasoning and tool calls."""
    texts = (p.get(content) for p in parts if isinstance(p, dict) and p.get(kind, "text") == "text")
    return "".join(text for text in texts if isinstance(text, str))


def _labels(attributes: Attributes, resource: Attributes) -> dict[str, object]:
    """With dots as underscores, which is how `prometheus.labels` can name them."""
    metadata = structured(attributes.get("metadata"))
    labels: dict[str, object] = {}
    for source in (resource, metadata if isinstance(metadata, dict) else {}, attributes):
        for key in islice((key for key in source if not key.startswith(CONTENT)), MAX_LABELS):
            value = source[key]
            if isinstance(value, str | int | float) and len(key + str(value)) <= MAX_LABEL:
                labels[key.removeprefix(LABEL_PREFIX).replace(".", "_")] = value
    return labels
