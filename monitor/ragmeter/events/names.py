"""The names that Ragas, DeepEval and eval-ai-library give to an event's fields."""

import re

from ragmeter.fields import FIELD_NAMES

# Where a record has several names for one field, ours wins and then the first of these.
OTHER_NAMES = {
    "user_input": ("question", "query", "input"),
    "response": ("predicted_answer", "answer", "actual_output"),
    "reference": ("ground_truth", "ground_truths", "expected_output", "expected_answer"),
    "retrieved_contexts": ("contexts", "retrieval_context", "retrieved_context", "retrieved_texts"),
    "reference_contexts": (
        "reference_context",
        "ground_truth_context",
        "expected_texts",
        "context",
    ),
    "retrieved_context_ids": ("retrieved_context_id", "retrieved_ids"),
    "reference_context_ids": ("reference_context_id", "reference_ids", "expected_ids"),
}
RETRIEVAL = frozenset({"retrieved_contexts", "retrieved_context_ids"})
SPACING = re.compile(r"[\s_\ufeff-]+")
MAX_KEY, MAX_PLAIN_KEYS = 100, 10_000


def spelling(key: object) -> str:
    """The same for user_input, userInput and "User Input"."""
    return SPACING.sub("", key).lower() if isinstance(key, str) and len(key) <= MAX_KEY else ""


MEANINGS = {
    spelling(name): (field, rank)
    for field in FIELD_NAMES
    for rank, name in enumerate((field, *OTHER_NAMES.get(field, ())), 1)
}
PLAIN = set(FIELD_NAMES)
"""Keys that need no renaming: ours, and those that were seen to mean nothing."""


def meaning(key: object) -> tuple[str, int] | None:
    """The field that a key names, and the name's rank."""
    if key in FIELD_NAMES:
        return str(key), 0
    if key in PLAIN:
        return None
    found = MEANINGS.get(spelled := spelling(key))
    if spelled and not found and len(PLAIN) < MAX_PLAIN_KEYS:
        PLAIN.add(str(key))
    return found


def field_of(key: object) -> str | None:
    found = meaning(key)
    return found[0] if found else None
