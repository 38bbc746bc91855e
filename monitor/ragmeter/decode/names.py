"""The names that Ragas, DeepEval and eval-ai-library give to an event's fields."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ragmeter.model.fields import FIELD_NAMES

# These are read only if they hold documents, since strings there may be texts or file names.
DOCUMENT_LISTS = ("retrieved_chunks", "retrieved_documents", "source_documents", "source_nodes")
# Where a record has several names for one field, ours wins and then the first of these.
OTHER_NAMES = {
    "user_input": ("question", "query", "input"),
    "response": ("predicted_answer", "generated_answer", "answer", "actual_output"),
    "reference": ("ground_truth", "ground_truths", "expected_output", "expected_answer"),
    "retrieved_contexts": (
        *("contexts", "retrieval_context", "retrieved_context", "retrieved_texts"),
        *DOCUMENT_LISTS,
    ),
    "reference_contexts": (
        "reference_context",
        "ground_truth_context",
        "expected_texts",
        "context",
    ),
    "feedback": ("user_feedback",),
    "retrieved_context_ids": ("retrieved_context_id", "retrieved_ids"),
    "reference_context_ids": ("reference_context_id", "reference_ids", "expected_ids"),
}
RETRIEVAL = frozenset({"retrieved_contexts", "retrieved_context_ids"})
SPACING = re.compile(r"[\s_\ufeff-]+")
MAX_KEY = 100


def folded(key: object) -> str:
    """The same for user_input, userInput and "User Input"."""
    return SPACING.sub("", key).lower() if isinstance(key, str) and len(key) <= MAX_KEY else ""


MEANINGS = {
    folded(name): (field, rank)
    for field in FIELD_NAMES
    for rank, name in enumerate((field, *OTHER_NAMES.get(field, ())), 1)
}
ONLY_DOCUMENTS = frozenset(map(folded, DOCUMENT_LISTS))
OWN_NAMES = frozenset(FIELD_NAMES)


def meaning(key: object) -> tuple[str, int] | None:
    """The field that a key names, and the name's rank."""
    if key in OWN_NAMES:
        return str(key), 0
    return _other_meaning(key) if isinstance(key, str) and len(key) <= MAX_KEY else None


@lru_cache(10_000)
def _other_meaning(key: str) -> tuple[str, int] | None:
    return MEANINGS.get(folded(key))


def needs_renaming(record: Mapping[Any, object]) -> bool:
    """Whether the record gives any field another name than ours."""
    return not OWN_NAMES.issuperset(record) and any(map(meaning, record.keys() - OWN_NAMES))


def field_of(key: object) -> str | None:
    found = meaning(key)
    return found[0] if found else None
