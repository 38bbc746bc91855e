"""Text respelled so that equal wording is equal bytes, and a byte says about as much in any script.

Case, accents, character width and Unicode's normal forms make no difference. A letter or digit is
one byte and an ideograph three. Punctuation, symbols and white space are each a space.
"""

import unicodedata

import numpy as np
from numpy.typing import NDArray

SPACE = b" "
_DIGITS = range(48, 58)
# Scripts that have capitals also put spaces between words.
_CASED_LETTERS = range(64, 128)
_OTHER_LETTERS = range(128, 255)
_FIRST_IDEOGRAPH = "\u3400"
_PADDING = b"\0"
_UNKNOWN = 0xFF
_WIDTH = 4
_UNSPELLED = bytes([_UNKNOWN] * _WIDTH)


def respell(text: str, *, spaces: bool = True) -> bytes:
    if text.isascii():
        return text.encode().translate(_ASCII, b"" if spaces else _ASCII_SPACES)
    # str.translate would do the same, several times slower.
    points = np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32)
    spelled = _NARROW.take(points, mode="clip").tobytes()
    if _UNKNOWN in spelled:
        spelled = _WIDE.take(points, mode="clip").tobytes()
        if _UNKNOWN in spelled:
            _learn(points)
            spelled = _WIDE.take(points, mode="clip").tobytes()
    return spelled.translate(None, _PADDING if spaces else _PADDING + SPACE)


def contains_whole(text: bytes, phrase: bytes) -> bool:
    """Whether respelled text has the phrase, and not just within a longer word or number."""
    start = text.find(phrase)
    while start >= 0:
        end = start + len(phrase)
        joined_before = start > 0 and _run_together(text[start - 1], phrase[0])
        joined_after = end < len(text) and _run_together(phrase[-1], text[end])
        if not (joined_before or joined_after):
            return True
        start = text.find(phrase, start + 1)
    return False


def _run_together(left: int, right: int) -> bool:
    return (
        right in _DIGITS if left in _DIGITS else left in _CASED_LETTERS and right in _CASED_LETTERS
    )


def _learn(points: NDArray[np.uint32]) -> None:
    for point in np.unique(points[_WIDE.take(points, mode="clip") == _UNSPELLED]).tolist():
        _WIDE[point] = spelling = _spell(chr(point))
        if len(spelling) <= 1:
            _NARROW[point] = spelling


def _spell(character: str) -> bytes:
    # Going through upper case joins the Turkish dotless i with the dotted one.
    parts = unicodedata.normalize("NFKD", character).upper().casefold()
    if len(parts) > 1 and unicodedata.category(character).startswith("S"):
        return SPACE  # or the letters of ™ would become part of the name before it
    return b"".join(map(_spell_part, parts))[:_WIDTH]


def _spell_part(part: str) -> bytes:
    category = unicodedata.category(part)
    if unicodedata.combining(part) or category == "Cf" or part in "\u0640\ufe0e\ufe0f":
        return b""  # accents, invisible formatting, Arabic elongation and emoji styles
    if category == "Nd":
        return bytes([_DIGITS[unicodedata.decimal(part)]])
    if category[0] not in "LMN":
        return SPACE
    if category == "Lo" and part >= _FIRST_IDEOGRAPH:
        return part.encode()
    letters = _CASED_LETTERS if category == "Ll" else _OTHER_LETTERS
    return bytes([letters[ord(part) % len(letters)]])


_ASCII = b"".join(_spell(chr(point)) for point in range(128)).ljust(256)
_ASCII_SPACES = bytes(point for point in range(128) if _spell(chr(point)) == SPACE)
# Filled as characters turn up, which keeps the import quick. Threads can only write equal values.
# No letter lies beyond these four planes, so later characters share the last entry.
_WIDE = np.full(0x40000, _UNSPELLED, f"S{_WIDTH}")
_WIDE[-1] = b""
# Only the spellings of one byte. They are all that most alphabets need, and quicker to look up.
_NARROW = _WIDE.astype("S1")
