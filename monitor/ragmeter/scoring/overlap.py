"""Which chunks a response draws on, told from their shared wording alone. See docs/overlap.md."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ragmeter.scoring.spelling import SPACE, contains_whole, respell

# Raise it with any change to the verdicts, here or in the spelling: it starts a new baseline.
VERSION = "1"

# The similarity that gives a verdict of 0.5, and the power at which the odds grow with it.
# Both are fitted by benchmarks/overlap.py.
MIDPOINT, STEEPNESS = 0.031, 2.5

# Lengths are in respelled bytes.
_LONGEST_QUOTE = 120
_SHORTEST_GRAM, _LONGEST_GRAM = 5, 8
_TEXT_PER_GRAM_BYTE = 20
_LONGEST_QUESTION = 160
_QUESTION_POWER = 4
# An n-gram's credit by the number of passages that hold it. The floor lets duplicates count.
_CREDIT = np.array([0, 1, 1 / 2, 1 / 3, 1 / 4, 1 / 5])

# These keep time and memory from growing with response times chunks.
_MAX_GRAMS = 2048
_BLOCK = 1 << 16

_SLOT_BITS = 14
_SLOT_SHIFT = np.array(64 - _SLOT_BITS, np.uint64)
# Multiplying 8 bytes by the nth of these mixes the first n, and overflow drops the rest.
_MIXERS = [np.array((0x9E3779B97F4A7C15 << 8 * (8 - n)) % 2**64, np.uint64) for n in range(9)]
_COLUMNS = np.arange(_MAX_GRAMS, dtype=np.uint16)


def verdicts(response: str, chunks: Sequence[str], question: str | None) -> list[float] | None:
    """For each chunk, the chance that the response draws on it; None if it has nothing to match."""
    answer = respell(response).strip()
    if not answer:
        return None
    if len(answer) > _LONGEST_QUOTE:
        passages = [respell(chunk, spaces=False) for chunk in chunks]
    else:
        passages = list(map(respell, chunks))
        sources = [answer in text and contains_whole(text, answer) for text in passages]
        if question and sources.count(True) > 1:
            return _weigh_by_question(sources, passages, question)
        if True in sources:
            return list(map(float, sources))
        passages = [text.translate(None, SPACE) for text in passages]
    nearness = similarities(answer.translate(None, SPACE), passages)
    odds = [(similarity / MIDPOINT) ** STEEPNESS for similarity in nearness]
    return [round(1000 * each / (1 + each)) / 1000 for each in odds]


def _weigh_by_question(sources: list[bool], passages: list[bytes], question: str) -> list[float]:
    """A short answer can turn up by chance. Its likeliest source has most of the question too."""
    asked = respell(question)[-_LONGEST_QUESTION:]
    starts = range(0, len(asked) - _SHORTEST_GRAM + 1, _SHORTEST_GRAM)
    pieces = [asked[start : start + _SHORTEST_GRAM] for start in starts]
    support = [
        1 + sum(piece in passage for piece in pieces) if source else 0
        for source, passage in zip(sources, passages, strict=True)
    ]
    best = max(support)
    return [round((each / best) ** _QUESTION_POWER, 3) for each in support]


def similarities(answer: bytes, passages: list[bytes]) -> list[float]:
    """The cosine between the answer's n-grams and each passage's, respelled without spaces.

    An n-gram's credit is split among the passages that hold it. That discounts the common words
    of the language and of the topic, without a word list.
    """
    if len(answer) < _SHORTEST_GRAM:
        return [0.0] * len(passages)
    size = min(_LONGEST_GRAM, _SHORTEST_GRAM + len(answer) // _TEXT_PER_GRAM_BYTE)
    grams = _hash_grams(answer, size)
    scale = 1 / math.sqrt(len(grams))
    if len(grams) > _MAX_GRAMS:
        grams = np.unique(grams)
        step = math.ceil(len(grams) / _MAX_GRAMS)
        grams, scale = grams[::step], scale * step
    rows, columns = np.divmod(_find_grams(grams, size, passages), len(grams))
    shared = np.bincount(
        rows, _CREDIT.take(np.bincount(columns).take(columns), mode="clip"), len(passages)
    )
    return [
        credit * scale / math.sqrt(len(passage)) if credit else 0.0
        for credit, passage in zip(shared.tolist(), passages, strict=True)
    ]


def _find_grams(grams: NDArray[np.uint64], size: int, passages: list[bytes]) -> NDArray[np.intp]:
    """Each match, once, as its cell in a table with a row per passage and a column per n-gram.

    Of the n-grams that share a slot only the last is looked for. That drops repeats, and a few
    in a hundred of the rest.
    """
    columns = np.zeros(1 << _SLOT_BITS, np.uint16)
    columns.put(_slots(grams), _COLUMNS[: len(grams)])
    joined = SPACE.join(passages)
    ends = np.array(list(accumulate([len(passage) + 1 for passage in passages])))
    cells = np.zeros(len(passages) * len(grams), np.bool_)
    for start in range(0, len(joined) - size + 1, _BLOCK):
        block = _hash_grams(joined[start : start + _BLOCK + size - 1], size)
        candidates = columns.take(_slots(block))
        (found,) = (grams.take(candidates) == block).nonzero()
        rows = (ends - start).searchsorted(found, "right")
        cells[rows * len(grams) + candidates.take(found)] = True
    return cells.nonzero()[0]


def _hash_grams(text: bytes, size: int) -> NDArray[np.uint64]:
    """A number for the `size` bytes at each position. Only equal bytes give equal numbers."""
    windows = np.ndarray(len(text) - size + 1, "<u8", text + bytes(8 - size), 0, 1)
    hashes: NDArray[np.uint64] = windows * _MIXERS[size]
    return hashes


def _slots(grams: NDArray[np.uint64]) -> NDArray[np.int64]:
    return (grams >> _SLOT_SHIFT).view(np.int64)
