"""The shape of one retrieval: what can be said of its chunks without judging their relevance."""

from collections.abc import Sequence

from ragmeter.model.event import Event

# These bound the work for one event. The first chunks, and the middle of each, stand for the rest.
CHUNKS_COMPARED = 20
CHARACTERS_COMPARED = 600
# A chunk is a near duplicate if an earlier one holds nearly all of these pieces of it.
PIECES, PIECE_LENGTH, PIECES_MISSING = 10, 16, 2
# A retriever's score beyond this is a placeholder, and its square would swamp a sum for good.
LARGEST_SCORE = 1e9


def shape_of(event: Event) -> dict[str, float]:
    """Those of `chunk_count`, `duplicate_share`, `chunk_length` and `top_score` that it shows."""
    texts = event.retrieved_contexts
    chunks = texts if texts is not None else event.retrieved_context_ids
    if chunks is None:
        return {}
    shape: dict[str, float] = {"chunk_count": len(chunks)}
    if texts:
        shape["duplicate_share"] = duplicate_share(texts)
        shape["chunk_length"] = sum(map(len, texts)) / len(texts)
    elif chunks:
        shape["duplicate_share"] = 1 - len(set(chunks)) / len(chunks)
    # The first, since some retrievers give distances.
    if event.retrieved_scores and abs(event.retrieved_scores[0]) <= LARGEST_SCORE:
        shape["top_score"] = event.retrieved_scores[0]
    return shape


def duplicate_share(texts: Sequence[str]) -> float:
    """The share of chunks that repeat an earlier one, apart from case, spaces and small edits."""
    plain = ["".join(_middle(text).casefold().split()) for text in texts[:CHUNKS_COMPARED]]
    duplicates = 0
    for rank, text in enumerate(plain[1:], 1):
        pieces = _pieces(text)
        duplicates += any(
            _holds(earlier, pieces) if pieces else earlier == text for earlier in plain[:rank]
        )
    return duplicates / len(plain) if plain else 0.0


def chunk_keys(event: Event) -> set[int]:
    """Tells the event's chunks from others, within one process: by text, or else by id."""
    chunks = event.retrieved_contexts or event.retrieved_context_ids or []
    return set(map(hash, chunks[:CHUNKS_COMPARED]))


def _middle(text: str) -> str:
    """Not the beginning, where different chunks often have the same heading."""
    start = max(0, len(text) - CHARACTERS_COMPARED) // 2
    return text[start : start + CHARACTERS_COMPARED]


def _pieces(text: str) -> list[str]:
    """Empty for a text so short that any difference matters."""
    if len(text) < 4 * PIECE_LENGTH:
        return []
    starts = (number * (len(text) - PIECE_LENGTH) // (PIECES - 1) for number in range(PIECES))
    return [text[start : start + PIECE_LENGTH] for start in starts]


def _holds(text: str, pieces: list[str]) -> bool:
    missing = 0
    for piece in pieces:
        missing += piece not in text
        if missing > PIECES_MISSING:
            return False
    return True
