"""Which chunks a response draws on, told from their shared wording alone."""

import unicodedata
from collections.abc import Sequence

VERSION = "1"

_GRAM = 6


def verdicts(response: str, chunks: Sequence[str], question: str | None) -> list[float] | None:
    """For each chunk, the chance that the response draws on it; None if it has no wording."""
    if not any(map(str.isalnum, response)):
        return None
    response = _fold(response).strip()
    size = min(_GRAM, len(response))
    wanted = _grams(response, size)
    shares = [len(wanted & _grams(_fold(chunk), size)) / len(wanted) for chunk in chunks]
    best = max(*shares, 0.3)
    return [round((share / best) ** 3, 3) for share in shares]


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _grams(text: str, size: int) -> set[str]:
    return {text[start : start + size] for start in range(len(text) - size + 1)}
