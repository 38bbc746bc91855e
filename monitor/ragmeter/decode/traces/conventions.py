"""What a span means in OpenInference, OpenLLMetry and OpenTelemetry's GenAI conventions."""

from collections.abc import Sequence
from itertools import islice

from ragmeter.decode.documents import texts_and_ids
from ragmeter.decode.traces import answers, openllmetry, rankings
from ragmeter.decode.traces.span import Retrieval, Role, Span, chunk_keys
from ragmeter.decode.traces.values import (
    CUT,
    Attributes,
    first,
    hidden,
    structured,
    text_under,
    visible,
)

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
QUERY_KEYS = ("query", "query_str", "question", "input", "kwargs")
LABEL_PREFIX = "traceloop.association.properties."
MAX_LABELS, MAX_LABEL = 100, 200
CONTENT = ("input.", "output.", "retrieval.", "reranker.", "traceloop.entity.", "gen_ai.task.")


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
        answer = (answers.of_model if span.role == "llm" else answers.of_chain)(attributes)
        span.answer = visible(answer)
        span.answered = span.role == "llm" or bool(span.answer)
        if hidden(answer):
            span.answer_gap = "redacted"
        elif not span.answer and (cut or answer is CUT):
            span.answer_gap = "truncated_span"
    elif span.role in ("retriever", "reranker", "store"):
        texts, ids, gap = rankings.ranking(span.role, attributes, hits, cut)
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
            given = texts_and_ids(rankings.given(attributes))
            span.retrieval.candidates = frozenset(chunk_keys(*given))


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
