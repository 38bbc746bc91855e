"""Relevance by chunk id."""

from collections.abc import Iterable


def verdicts(retrieved: Iterable[str], references: Iterable[str]) -> list[int]:
    """A reference id is relevant at its first occurrence."""
    unseen = set(references)
    found = []
    for chunk_id in retrieved:
        found.append(1 if chunk_id in unseen else 0)
        unseen.discard(chunk_id)
    return found
