"""Haystack's own tracer, which names each component's class."""

from ragmeter.decode.traces.conventions.convention import Convention
from ragmeter.decode.traces.span import Role
from ragmeter.decode.traces.values import Attributes

ENDINGS: dict[str, Role] = {
    "retriever": "retriever",
    "websearch": "retriever",
    "ranker": "reranker",
    "generator": "llm",
    "agent": "agent",
    "evaluator": "evaluator",
}


def _role(name: str, attributes: Attributes, scope: str) -> Role:
    return next((role for ending, role in ENDINGS.items() if name.endswith(ending)), "step")


COMPONENTS = Convention(
    kind="haystack.component.type",
    role=_role,
    inputs=("haystack.component.input",),
    outputs=("haystack.component.output",),
)
PIPELINES = Convention(
    kind="haystack.pipeline.metadata",
    role=lambda *_: "chain",
    outputs=("haystack.pipeline.output_data",),
)
