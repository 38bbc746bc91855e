"""What a model was sent, and where chunks are in it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ragmeter.decode.traces import conventions
from ragmeter.decode.traces.span import Chunk, Prompt
from ragmeter.decode.traces.values import CUT, Attributes, hidden, structured

NOT_CONTENT = ("role", "type", "id", "name", "model", "tools", "meta", "response_metadata")
ESCAPE = re.compile(r"(?<!\\)\\++(?:u([0-9a-f]{4})|x([0-9a-f]{2})|[nrt])", re.IGNORECASE)
NOT_LETTERS = re.compile(r"[\W_]+")
# Enough letters to tell one passage from another.
PROBE = 40
MAX_SEARCH = 200_000_000  # chunks times characters, which is ten times a list of 100


class Sighting(NamedTuple):
    chunks: list[Chunk]
    """In the prompt's order."""
    whole: bool
    """The other chunks were not sent."""


def of_call(attributes: Attributes, cut: bool) -> Prompt | None:
    values = [
        structured(attributes.get(key)) for key in conventions.PROMPTS if key in attributes.raw
    ]
    values = values or list(attributes.numbered(*conventions.NUMBERED_PROMPTS).values())
    # Otherwise these may be just the arguments of a function that calls the model.
    whole = bool(values)
    if not values:
        if (given := structured(attributes.first(conventions.INPUTS))) is None:
            return None
        values = [given]
        given = given.get("messages") if isinstance(given, dict) else given
        whole = isinstance(given, list) and all(isinstance(m, dict | list) for m in given)
    messages = list(_strings(values))
    whole = whole and not (cut or CUT in values or any(map(hidden, messages)))
    return Prompt(messages, whole) if messages else None


def holds(prompt: Prompt, text: str) -> bool:
    return any(text in message for message in prompt.messages)


def same_start(one: str, other: str) -> bool:
    """Whether two texts are one answer, which may have been cut, wrapped or given citations."""
    if one == other:
        return True
    one, other = letters(one), letters(other)
    return bool(one and other) and (one[: 2 * PROBE] in other or other[: 2 * PROBE] in one)


def find(prompt: Prompt, ranked: Sequence[Chunk], dropped: Sequence[Chunk]) -> Sighting:
    """Which of the chunks the prompt holds. It is quickest if those are `ranked`, in that order.

    If the search would take too long it finds no chunk, which leads to a skip.
    """
    text = "\n".join(prompt.messages)
    if len(dropped) * len(text) > MAX_SEARCH:
        return Sighting([], whole=True)
    if in_order(text, ranked) and not any(str(chunk.text) in text for chunk in dropped):
        return Sighting(list(ranked), prompt.whole and not _ends_inside(prompt, dropped))
    if len(ranked) * len(text) > MAX_SEARCH:
        return Sighting([], whole=True)
    if prompt.letters is None:
        prompt.letters = letters(text)
    rest, places = prompt.letters, {}
    chunks = [*ranked, *dropped]
    spelt = [letters(str(chunk.text or "")) for chunk in chunks]
    # Chunks overlap and repeat, so a stretch of the prompt counts for one only. The longest come
    # first, and then those of which only the start or the end was sent.
    by_length = sorted((n for n in range(len(chunks)) if spelt[n]), key=lambda n: -len(spelt[n]))
    for piece in (slice(None), slice(2 * PROBE), slice(-2 * PROBE, None), slice(PROBE)):
        for number in by_length:
            if number not in places and (place := rest.find(probe := spelt[number][piece])) >= 0:
                places[number] = place
                rest = rest[:place] + " " * len(probe) + rest[place + len(probe) :]
    # A piece of just one chunk is a quotation from an answer, unless a budget cut the list there.
    pieces = [number for number in places if spelt[number] not in prompt.letters]
    if len(pieces) == 1 < len(chunks) and sorted(places) != list(range(max(2, pieces[0] + 1))):
        del places[pieces[0]]
    found = [chunks[number] for number in sorted(places, key=places.__getitem__)]
    return Sighting(found, prompt.whole and not _ends_inside(prompt, chunks))


def in_order(text: str, chunks: Sequence[Chunk]) -> bool:
    place = 0
    for chunk in chunks:
        wanted = str(chunk.text or "")
        # Looking for a long text takes longer than looking for its start and comparing the rest.
        place = text.find(wanted[:PROBE], place)
        if place < 0 or not (
            text.startswith(wanted, place) or (place := text.find(wanted, place)) > 0
        ):
            return False
        place += len(wanted)
    return True


def letters(text: str) -> str:
    """The same for a text that a template has escaped, quoted or wrapped."""
    unescaped = ESCAPE.sub(lambda m: chr(int(m[1] or m[2] or "20", 16)), text)
    return NOT_LETTERS.sub("", unescaped)


def _ends_inside(prompt: Prompt, chunks: Sequence[Chunk]) -> bool:
    """A limit on the length of attributes leaves no other mark."""
    for message in prompt.messages if chunks else ():
        tail = message.removesuffix("...")[-PROBE // 2 :]
        texts = (str(chunk.text) for chunk in chunks)
        if len(message) > 4 * PROBE and any(tail in t and not t.endswith(tail) for t in texts):
            return True
    return False


def _strings(value: object, depth: int = 12) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, list):
        for item in value:
            yield from _strings(item, depth - 1)
    elif depth and isinstance(value, dict):
        for key in value:
            if str(key).rpartition(".")[2] not in NOT_CONTENT:
                yield from _strings(value[key], depth - 1)
