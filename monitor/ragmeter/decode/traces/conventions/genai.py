"""OpenTelemetry's GenAI conventions, which OpenLIT and OpenLLMetry follow in part."""

from ragmeter.decode.traces.conventions.convention import Convention

# OpenLIT records three documents at most, and how many there were.
DOCUMENT_COUNT = "gen_ai.retrieval.document_count"

CONVENTION = Convention(
    kind="gen_ai.operation.name",
    roles={
        **dict.fromkeys(("retrieval", "vector_db_retrieve"), "retriever"),
        **dict.fromkeys(("chat", "text_completion", "completion", "generate_content"), "llm"),
        "execute_tool": "tool",
        "execute_task": "step",
        "invoke_agent": "agent",
        "invoke_workflow": "chain",
    },
    queries=("gen_ai.retrieval.query.text",),
    documents=("gen_ai.retrieval.documents",),
    prompts=("gen_ai.system_instructions", "gen_ai.input.messages"),
    replies=("gen_ai.output.messages",),
    sessions=("gen_ai.conversation.id",),
)
