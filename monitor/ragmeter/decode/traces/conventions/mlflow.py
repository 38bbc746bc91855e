"""MLflow Tracing, which writes every value as JSON."""

from ragmeter.decode.traces.conventions.convention import Convention

CONVENTION = Convention(
    kind="mlflow.spanType",
    roles={
        '"retriever"': "retriever",
        '"reranker"': "reranker",
        '"tool"': "tool",
        '"llm"': "llm",
        '"chat_model"': "llm",
        '"agent"': "agent",
        '"chain"': "chain",
        '"workflow"': "chain",
        '"unknown"': "chain",
        '"evaluator"': "evaluator",
        '"guardrail"': "evaluator",
    },
    inputs=("mlflow.spanInputs",),
    outputs=("mlflow.spanOutputs",),
)
