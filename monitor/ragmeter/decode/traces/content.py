"""Fills in a span from its attributes: its role at once, and the rest when it is needed."""

from collections.abc import Sequence
from contextlib import suppress

from ragmeter.decode import cells
from ragmeter.decode.documents import first_of
from ragmeter.decode.traces import answers, conventions, prompts, span_chunks
from ragmeter.decode.traces.conventions import openllmetry
from ragmeter.decode.traces.span import CHAINS, RETRIEVING, UNREAD, Retrieval, Span, Unread
from ragmeter.decode.traces.values import (
    CUT,
    Attributes,
    hidden,
    plain,
    structured,
    text_under,
    visible,
)
from ragmeter.model.event import InvalidEventError

QUERY_KEYS = ("query", "query_str", "question", "input", "inputs", "kwargs", "args")
SESSION_KEYS = ("session_id", "thread_id", "conversation_id")
MAX_LABELS, MAX_LABEL = 100, 200
SCALARS = (str, int, float)
CONTENT_PREFIXES = (
    "retrieval.",
    "input.",
    "output.",
    "reranker.",
    "traceloop.entity.",
    "gen_ai.task.",
)
CONTENT = {*conventions.INPUTS, *conventions.OUTPUTS, *conventions.QUERIES, *conventions.DOCUMENTS}


def describe(span: Span, unread: Unread) -> Span:
    role = conventions.role_of(unread.attributes, unread.scope, unread.cut)
    if unread.hits and role in (None, "step"):
        role = "store"
    span.role, span.unread = role or "other", unread
    if role in RETRIEVING:
        span.retrieval = UNREAD
    return read(span) if role == "tool" else span


def read(span: Span) -> Span:
    """Also lets go of the record that held the span."""
    if (unread := span.unread) is None:
        return span
    span.session, span.unread = unread.attributes.first(conventions.SESSIONS), None
    if span.role in RETRIEVING:
        _read_retrieval(span, unread)
    elif span.role == "llm":
        span.prompt = prompts.of_call(unread.attributes, unread.cut)
        reply, span.aside = answers.of_model(unread.attributes)
        _set_text(span, reply, unread.cut)
    elif span.role in CHAINS:
        output = structured(unread.attributes.first(conventions.OUTPUTS))
        _set_text(span, answers.of_chain(output, unread.attributes), unread.cut)
        if not isinstance(output, str):
            span.kept, span.filters = span_chunks.kept(output, span.name, unread.attributes)
    return span


def session_above(span: Span, ancestors: Sequence[Span]) -> object:
    """The nearest session. Most tracers put it on every span, and others on the request's."""
    for each in (span, *ancestors):
        unread = each.unread
        if session := unread.attributes.first(conventions.SESSIONS) if unread else each.session:
            return session
    return None


def drop_echo(chain: Span, retrievals: Sequence[Span]) -> None:
    """A chain that only joins the chunks for a prompt has given no answer."""
    for span in retrievals:
        text, chunks = chain.text, span.retrieval and span.retrieval.chunks
        if text and chunks and str(chunks[0].text)[:100] in text:
            if prompts.in_order(text, chunks):
                chain.text, chain.echo = None, len(text)
            elif all(str(chunk.text)[:100] in text for chunk in chunks[1:3]):
                chain.text = None


def _set_text(span: Span, value: object, cut: bool) -> None:
    span.text = visible(value)
    if hidden(value):
        span.text_gap = "redacted"
    elif not span.text and (cut or value is CUT):
        span.text_gap = "truncated_span"


def _read_retrieval(span: Span, unread: Unread) -> None:
    attributes, resource = unread.attributes, unread.resource
    if span.role == "tool":
        chunks, gap = span_chunks.of_tool(attributes), "no_text"
        if chunks is None:
            span.role, span.retrieval = "other", None
            return
    else:
        chunks, gap = span_chunks.of_retrieval(span.role, unread)
    if span.failed and not chunks:
        chunks, gap = None, "retrieval_failed"
    metadata = structured(attributes.get("metadata"))
    labels = _labels(
        resource,
        plain({str(k): v for k, v in metadata.items()} if isinstance(metadata, dict) else {}),
        attributes,
    )
    span.session = span.session or first_of(labels.get, SESSION_KEYS)
    pipeline = attributes.get("ragmeter.pipeline")
    pipeline = pipeline or resource.first(("ragmeter.pipeline", "service.name"))
    records = span_chunks.recorded(unread)
    span.retrieval = Retrieval(_query(attributes), chunks, gap, records, pipeline, labels)
    if span.role == "reranker":
        given = span_chunks.candidates(attributes)
        span.retrieval.candidates = frozenset(chunk.key for chunk in given)


def _query(attributes: Attributes) -> str | None:
    if (query := attributes.first(conventions.QUERIES)) is None:
        query = attributes.first(conventions.INPUTS)
    # A question in quotation marks is JSON only where every value is.
    if not str(query).startswith('"') or "mlflow.spanType" in attributes.raw:
        query = structured(query)
    if isinstance(query, str) and query.startswith("{'"):
        with suppress(InvalidEventError):
            query = cells.literal(query, "arguments")
    return visible(text_under(query, QUERY_KEYS) or openllmetry.llama_index_query(query))


def _labels(*sources: Attributes) -> dict[str, object]:
    """With dots as underscores, which is how `prometheus.labels` can name them."""
    labels: dict[str, object] = {}
    for source in sources:
        raw, decode = source.raw, source.decode
        keys = [key for key in raw if not (key.startswith(CONTENT_PREFIXES) or key in CONTENT)]
        for key in sorted(keys)[:MAX_LABELS]:
            value = decode(raw[key])
            if isinstance(value, SCALARS) and len(key) + len(str(value)) <= MAX_LABEL:
                labels[key.removeprefix(openllmetry.LABEL_PREFIX).replace(".", "_")] = value
    return labels
