"""The fields of an event as users write them, and their limits."""

from collections.abc import Sequence
from typing import Annotated, Any, TypedDict

import msgspec
from msgspec import Meta

# In memory, text takes up to four times its UTF-8, Protobuf up to thirty times its size, and a JSON
# value about 100 bytes. These keep a replica within 1 GiB, beside the judge, the reranker and the
# open traces.
MAX_RECORD_BYTES = 16 * 2**20
MAX_BATCH_BYTES = 2 * MAX_RECORD_BYTES
# A file can hold its whole table in one JSON object.
MAX_FILE_ROW_BYTES = 64 * 2**20
BYTES_PER_JSON_VALUE = 16
MAX_LABELS = 1_000
MAX_CHUNKS = 2_000
MAX_TEXT = 1_000_000
MAX_NAME = 1_000

Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Name = Annotated[str, Meta(max_length=MAX_NAME)] | int
Texts = Annotated[Sequence[Text], Meta(max_length=MAX_CHUNKS)]
Ids = Annotated[Sequence[Text | int], Meta(max_length=MAX_CHUNKS)]
Labels = Annotated[dict[str, Any], Meta(max_length=MAX_LABELS)]


class EventFields(TypedDict, total=False):
    """One retrieval. It needs retrieved_contexts or retrieved_context_ids."""

    user_input: Annotated[Text | None, Meta(description="The question.")]
    response: Annotated[Text | None, Meta(description="The generated answer.")]
    reference: Annotated[Text | None, Meta(description="The gold answer.")]
    retrieved_contexts: Annotated[Texts | None, Meta(description="Chunk texts, best first.")]
    retrieved_context_ids: Annotated[Ids | None, Meta(description="Chunk ids, best first.")]
    retrieved_scores: Annotated[
        Sequence[float] | None, Meta(description="The retriever's own score for each chunk.")
    ]
    reference_contexts: Annotated[Texts | None, Meta(description="Texts of the right chunks.")]
    reference_context_ids: Annotated[Ids | None, Meta(description="Ids of the right chunks.")]
    event_id: Annotated[Name | None, Meta(description="The record's position, if absent.")]
    pipeline: Annotated[Name | None, Meta(description="The unit of baselines and alerts.")]
    session_id: Annotated[Name | None, Meta(description="The conversation or client.")]
    feedback: Annotated[
        bool | float | str | None,
        Meta(description="The user's verdict: a boolean, 0 to 1, or a word such as thumbs_down."),
    ]
    labels: Annotated[Labels | None, Meta(description="Such as index_version or tenant.")]
    timestamp: Annotated[
        float | str | None, Meta(description="Unix time, or ISO 8601 with a time zone.")
    ]
    traceparent: Annotated[str | None, Meta(description="The request's W3C trace context.")]


FIELD_NAMES = tuple(EventFields.__annotations__)
# A value of the wrong type in one of these is dropped, and the event is still scored.
LENIENT_FIELDS = ("session_id", "retrieved_scores", "feedback")
# The same fields, None where absent. A struct is quicker to fill and to read than a dict.
CheckedFields: Any = msgspec.defstruct(
    "CheckedFields",
    [
        (name, Any if name in LENIENT_FIELDS else kind, None)
        for name, kind in EventFields.__annotations__.items()
    ],
    gc=False,
)


def json_schema() -> dict[str, Any]:
    _, components = msgspec.json.schema_components([EventFields])
    retrieval = ("retrieved_contexts", "retrieved_context_ids")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **components["EventFields"],
        "title": "ragmeter event",
        "anyOf": [{"required": [f], "properties": {f: {"type": "array"}}} for f in retrieval]
        + [{"required": ["event_id", "feedback"]}],
    }
