"""The choices that only Python can make, because they are functions."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

Similarity = Callable[[str, str], float]
"""From a chunk and a reference context to a number, 1 meaning the same."""
Messages = list[dict[str, str]]
Client = Callable[[Messages], str | Awaitable[str]]
"""The user's own model: from chat messages to the reply's text."""


class Hooks(NamedTuple):
    similarity: Similarity | None = None
    client: Client | None = None
