"""LangSmith's OpenTelemetry export."""

from ragmeter.decode.traces.conventions.convention import Convention

CONVENTION = Convention(
    kind="langsmith.span.kind",
    roles={"retriever": "retriever", "tool": "tool", "llm": "llm", "chain": "chain"},
    role=lambda *_: "other",  # its GenAI name for a prompt template is "chat"
    inputs=("gen_ai.prompt",),
    outputs=("gen_ai.completion",),
    # langsmith.trace.session_id is the project.
    sessions=tuple(f"langsmith.metadata.{n}_id" for n in ("session", "thread", "conversation")),
)
