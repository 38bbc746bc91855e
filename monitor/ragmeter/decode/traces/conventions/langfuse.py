"""The Langfuse SDK, from version 3."""

from ragmeter.decode.traces.conventions.convention import Convention

# The SDK exports only the spans that concern it, so the parent of this one never arrives.
ROOT = "langfuse.internal.is_app_root"

CONVENTION = Convention(
    kind="langfuse.observation.type",
    roles={
        "retriever": "retriever",
        "tool": "tool",
        "generation": "llm",
        "agent": "agent",
        "chain": "chain",
        "span": "chain",
        "evaluator": "evaluator",
        "guardrail": "evaluator",
    },
    inputs=("langfuse.observation.input",),
    outputs=("langfuse.observation.output",),
    sessions=("langfuse.session.id",),
)
