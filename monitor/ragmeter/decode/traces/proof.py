"""The usual trace, with one retrieval and one model call, where both leave no doubt.

Such a trace need not wait for further spans, and most of it need not be read.
"""

from collections.abc import Mapping

from ragmeter.decode.traces import prompts
from ragmeter.decode.traces.content import drop_echo, read, session_above
from ragmeter.decode.traces.span import CHAINS, Found, Retrieval, Span
from ragmeter.decode.traces.tree import MAX_DEPTH, inside_a_retriever


def prove(spans: Mapping[str, Span]) -> Found | None:
    """None unless the model was sent just the retriever's list, and its text is the output."""
    calls, retrievals = [], []
    for span in spans.values():
        if span.failed or span.role == "evaluator":
            return None
        if span.role == "llm":
            calls.append(span)
        elif span.retrieval and not inside_a_retriever(span, spans):
            retrievals.append(span)
    if len(calls) != 1 or len(retrievals) != 1:
        return None
    call, retriever = read(calls[0]), read(retrievals[0])
    above, above_call = _ancestors(retriever, spans), _ancestors(call, spans)
    shared = {span.span_id for span in above_call}
    chain = next((span for span in above if span.span_id in shared and span.role in CHAINS), None)
    if not (chain and call.text and retriever.retrieval) or call.end < retriever.end:
        return None
    drop_echo(read(chain), retrievals)
    if not (chain.text and prompts.same_start(call.text, chain.text)):
        return None
    if not _was_sent(retriever.retrieval, retrievals, call, spans):
        return None
    return Found(retrievals, retriever.retrieval, call.text, "", session_above(retriever, above))


def _ancestors(span: Span, spans: Mapping[str, Span]) -> list[Span]:
    """Empty if a span is missing below the request's."""
    above: list[Span] = []
    while (parent := spans.get(span.parent_id)) and len(above) < MAX_DEPTH:
        above.append(span := parent)
    return above if span.entry else []


def _was_sent(
    retrieval: Retrieval, retrievals: list[Span], call: Span, spans: Mapping[str, Span]
) -> bool:
    """Whether a text on its way to the model has the chunks, and no room for another."""
    chunks = retrieval.chunks or []
    lengths = [len(chunk.text) for chunk in chunks if isinstance(chunk.text, str)]
    if not chunks or len(lengths) < len(chunks):
        return False
    least = sum(lengths)
    most = least + max(min(lengths) // 2, 3 * len(lengths))
    if call.prompt:
        text = "\n".join(call.prompt.messages)
        fits = len(text) - len(retrieval.query or "") <= most
        return fits and call.prompt.whole and prompts.in_order(text, chunks)
    for span in spans.values():
        if span.role in CHAINS and retrievals[0].end <= span.end <= call.end:
            drop_echo(read(span), retrievals)
            if least <= span.echo <= most:
                return True
    return False
