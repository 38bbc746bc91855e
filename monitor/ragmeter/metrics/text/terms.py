"""How much of a question's wording each passage holds."""

import unicodedata
from collections.abc import Sequence

import regex
from stringzilla import Str

from ragmeter.metrics.text.spelling import respell

# In respelled bytes. Words that begin alike for this long count as one, which allows for endings.
STEM = 6
# These keep time from growing with the question times the passages.
_MAX_CHARACTERS = 1000
_MAX_TERMS = 64

# Scripts that put no spaces between words, or join particles to them. Overlapping stretches of
# about a word's length stand in for their words.
_IDEOGRAPHS = r"[\p{Han}\p{Hangul}]"
_UNSPACED = r"[\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_STRETCH = regex.compile(
    rf"{_IDEOGRAPHS}{{2}}|(?<!{_IDEOGRAPHS}){_IDEOGRAPHS}"
    rf"|{_UNSPACED}{{4}}|(?<!{_UNSPACED}){_UNSPACED}{{2,3}}"
)
_RUN = regex.compile(f"{_IDEOGRAPHS}+|{_UNSPACED}+")


def terms_of(question: str) -> dict[bytes, int]:
    """The question's stems, with their weights.

    In any language the short words are the common ones, so length stands in for a word list.
    """
    if len(question) > _MAX_CHARACTERS:  # what is asked stands before or after what was pasted
        question = f"{question[: _MAX_CHARACTERS // 2]} {question[-_MAX_CHARACTERS // 2 :]}"
    if not question.isascii():
        question = _RUN.sub(_stretches, unicodedata.normalize("NFKC", question))
    stems = [word[:STEM] for word in respell(question).split() if len(word) > 1]
    if len(stems) > _MAX_TERMS:
        del stems[_MAX_TERMS // 2 : -_MAX_TERMS // 2]
    return {stem: len(stem) ** 2 for stem in stems}


def _stretches(run: regex.Match[str]) -> str:
    return f" {' '.join(_STRETCH.findall(run[0], overlapped=True))} "


def shares(question: str, passages: Sequence[bytes]) -> list[float] | None:
    """The share of the question's weight in each passage; None if it has no words.

    The passages are respelled without spaces, so a stem is also found inside a compound.
    """
    if not (terms := terms_of(question)):
        return None
    total, weighted = sum(terms.values()), terms.items()
    # Str searches with vector instructions, five times as fast as bytes.
    return [
        1000 * sum([weight for term, weight in weighted if term in passage]) // total / 1000
        for passage in map(Str, passages)
    ]
