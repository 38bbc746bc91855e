"""Spring AI. Its model calls follow the GenAI conventions, with their text under older names."""

from ragmeter.decode.traces.conventions.convention import Convention
from ragmeter.decode.traces.span import Role
from ragmeter.decode.traces.values import Attributes


def _role(kind: str, attributes: Attributes, scope: str) -> Role | None:
    searches = kind == "vector_store" and attributes.get("db.operation.name") == "query"
    return "retriever" if searches else None


CONVENTION = Convention(
    kind="spring.ai.kind",
    roles={"chat_client": "chain"},
    role=_role,
    queries=("db.vector.query.content",),
    documents=("db.vector.query.response.documents",),
    inputs=("gen_ai.prompt",),
    outputs=("gen_ai.completion",),
    sessions=("spring.ai.chat.client.conversation.id",),
)
