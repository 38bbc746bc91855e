"""OpenInference, which Phoenix reads."""

from ragmeter.decode.traces.conventions.convention import Convention
from ragmeter.decode.traces.span import Role

CONVENTION = Convention(
    kind="openinference.span.kind",
    roles={
        "retriever": "retriever",
        "reranker": "reranker",
        "tool": "tool",
        "llm": "llm",
        "agent": "agent",
        "chain": "chain",
        "evaluator": "evaluator",
        "guardrail": "evaluator",
    },
    inputs=("input.value",),
    outputs=("output.value",),
    queries=("reranker.query",),
    documents=("reranker.output_documents", "retrieval.documents"),
    prompts=("llm.input_messages", "llm.prompts"),
    replies=("llm.output_messages",),
    numbered_prompts=("llm.input_messages", "llm.prompts"),
    numbered_replies=("llm.output_messages", "llm.choices"),
    sessions=("session.id",),
)
# A span that is full loses its kind first, since that is written last.
PREFIXES: dict[str, Role] = {
    "retrieval.documents.": "retriever",
    "reranker.": "reranker",
    "llm.input_messages.": "llm",
}
