"""How much of an answer's wording each passage has, in one pass over the passages."""

import math
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ragmeter.metrics.text.spelling import SPACE

# Lengths are in respelled bytes.
SHORTEST = 5
_WINDOW = 8
_ANSWER_PER_EXTRA_BYTE = 20
_PAGE = 2000

# An n-gram's credit by the number of passages that hold it. The floor lets duplicates count.
_CREDIT = np.array([0, 1, 1 / 2, 1 / 3, 1 / 4, 1 / 5])

# These keep time and memory from growing with the answer times the passages.
_MAX_GRAMS = 2048
_BLOCK = 1 << 16

_SLOT_BITS = 14
_SLOT_SHIFT = np.array(64 - _SLOT_BITS, np.uint64)
_COLUMNS = np.arange(_MAX_GRAMS)
# Multiplying a window by the nth of these mixes its first n bytes, and overflow drops the rest.
_MIXERS = [np.array((0x9E3779B97F4A7C15 << 8 * (8 - n)) % 2**64, np.uint64) for n in range(9)]


def similarities(answer: bytes, passages: list[bytes]) -> list[float]:
    """The cosine between the answer's n-grams and each passage's, respelled without spaces.

    An n-gram's credit is split among the passages that hold it. That discounts the common words
    of the language and of the topic, without a word list.
    """
    if len(answer) < SHORTEST:
        return [0.0] * len(passages)
    lengths = list(map(len, passages))
    size = min(_WINDOW, SHORTEST + len(answer) // _ANSWER_PER_EXTRA_BYTE)
    count = len(answer) - size + 1
    if size == _WINDOW and count * max(lengths) > _PAGE**2:
        # Long texts share many short n-grams by chance, and a passage is used if part of it is.
        size = 2 * _WINDOW
        count, lengths = min(count, _PAGE), [min(length, _PAGE) for length in lengths]
    return [
        credit / math.sqrt(count * length) if credit else 0.0
        for credit, length in zip(_credit(answer, size, passages), lengths, strict=True)
    ]


def _credit(answer: bytes, size: int, passages: list[bytes]) -> list[float]:
    grams, step = _hash(answer, size), 1
    if len(grams) > _MAX_GRAMS:
        grams = np.unique(grams)
        step = math.ceil(len(grams) / _MAX_GRAMS)
        grams = grams[::step]
    rows, columns = np.divmod(_find(grams, size, passages), len(grams))
    holders = np.bincount(columns).take(columns)
    totals = np.bincount(rows, _CREDIT.take(holders, mode="clip"), len(passages))
    return [total * step for total in totals.tolist()]


def _find(grams: NDArray[np.uint64], size: int, passages: list[bytes]) -> NDArray[np.intp]:
    """Each match, once, as its cell in a table with a row per passage and a column per n-gram.

    Of the n-grams that share a slot only the last is looked for. That drops repeats, and a few
    in a hundred of the rest.
    """
    own = _slots(grams)
    columns, wanted = np.zeros(1 << _SLOT_BITS, np.intp), np.zeros(1 << _SLOT_BITS, np.uint64)
    columns[own], wanted[own] = _COLUMNS[: len(grams)], grams
    joined = SPACE.join(passages)
    ends = np.array(list(accumulate([len(passage) + 1 for passage in passages])))
    cells = np.zeros(len(passages) * len(grams), np.bool_)
    for start in range(0, len(joined) - size + 1, _BLOCK):
        block = _hash(joined[start : start + _BLOCK + size - 1], size)
        slots = _slots(block)
        (found,) = (wanted.take(slots) == block).nonzero()
        rows = (ends - start).searchsorted(found, "right")
        cells[rows * len(grams) + columns[slots[found]]] = True
    return cells.nonzero()[0]


def _hash(text: bytes, size: int) -> NDArray[np.uint64]:
    """A number for the `size` bytes at each position."""
    hashes: NDArray[np.uint64]
    if size > _WINDOW:
        halves = _hash(text, _WINDOW)
        hashes = halves[: _WINDOW - size] * _MIXERS[_WINDOW] + halves[size - _WINDOW :]
    else:
        windows = np.ndarray(len(text) - size + 1, "<u8", text + bytes(_WINDOW - size), 0, 1)
        hashes = windows * _MIXERS[size]
    return hashes


def _slots(grams: NDArray[np.uint64]) -> NDArray[np.int64]:
    return (grams >> _SLOT_SHIFT).view(np.int64)
