"""The Vercel AI SDK's own names. It traces model calls and tools, and no retrievals."""

from ragmeter.decode.traces.conventions.convention import Convention

CONVENTION = Convention(
    kind="ai.operationId",
    roles={
        **dict.fromkeys(("ai.generatetext.dogenerate", "ai.generateobject.dogenerate"), "llm"),
        **dict.fromkeys(("ai.streamtext.dostream", "ai.streamobject.dostream"), "llm"),
        **dict.fromkeys(("ai.generatetext", "ai.streamtext"), "agent"),
        "ai.toolcall": "tool",
    },
    inputs=("ai.toolCall.args",),
    outputs=("ai.response.text", "ai.response.object", "ai.toolCall.result"),
    prompts=("ai.prompt.messages",),
    replies=("ai.response.toolCalls",),
    sessions=("ai.telemetry.metadata.sessionId",),
)
