"""Tells from a model's vocabulary which text it can read.

A model scores text in a language that it never learned with confidence, and wrongly.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import regex
from more_itertools import take
from tokenizers import Tokenizer

# A vocabulary covers a script with this many pieces of words, or this many single characters.
# English ones list a few hundred characters of other scripts, which the model hardly saw.
_MIN_PIECES, _MIN_CHARACTERS = 100, 2000
_MAX_FOREIGN_LETTERS = 0.25
# An English vocabulary splits under 30% of a passage's ordinary words, and about 90% in German.
_MAX_SPLIT_WORDS = 0.7
_MIN_WORDS, _MAX_WORDS = 3, 20
_SAMPLE_CHARACTERS = 1000

# Lower case leaves out names, and the spaces leave out code and addresses.
_ORDINARY_WORD = regex.compile(r"(?<!\S)\p{Ll}{4,}(?=[,.?]?(?!\S))")
_ANY_WORD = regex.compile(r"\p{L}{4,}")


def scripts_of(vocabulary: Iterable[str]) -> frozenset[str]:
    pieces, characters = Counter[str](), Counter[str]()
    for token in vocabulary:
        if token[-1:].isalpha():
            (pieces if token[-2:-1].isalpha() else characters)[_script(token[-1])] += 1
    return frozenset(
        script
        for script in pieces | characters
        if pieces[script] >= _MIN_PIECES or characters[script] >= _MIN_CHARACTERS
    )


def can_read(text: str, tokenizer: Tokenizer, scripts: frozenset[str]) -> bool:
    sample = unicodedata.normalize("NFKC", text[:_SAMPLE_CHARACTERS])
    if not (sample.isascii() and "LATIN" in scripts):
        letters = [(letter, count) for letter, count in Counter(sample).items() if letter.isalpha()]
        foreign = sum(count for letter, count in letters if _script(letter) not in scripts)
        if foreign > _MAX_FOREIGN_LETTERS * sum(count for _, count in letters):
            return False
    words = [match[0] for match in take(_MAX_WORDS, _ORDINARY_WORD.finditer(sample))]
    return len(words) < _MIN_WORDS or _split_share(words, tokenizer, scripts) <= _MAX_SPLIT_WORDS


def looks_foreign(question: str, tokenizer: Tokenizer, scripts: frozenset[str]) -> bool:
    """A guess from too little text. It is wrong for about one question in twenty, either way."""
    words = _ANY_WORD.findall(question[:_SAMPLE_CHARACTERS])
    return _split_share(words, tokenizer, scripts) >= 0.5


def _split_share(words: list[str], tokenizer: Tokenizer, scripts: frozenset[str]) -> float:
    # A multilingual vocabulary splits most words of many languages that its model knows.
    if len(scripts) > 1 or not words:
        return 0
    tokens = tokenizer.encode(words, is_pretokenized=True, add_special_tokens=False)
    return sum(count > 1 for count in Counter(tokens.word_ids).values()) / len(words)


def _script(letter: str) -> str:
    """The first word of a letter's Unicode name, such as LATIN, CYRILLIC or CJK."""
    return unicodedata.name(letter, "UNNAMED").partition(" ")[0]
