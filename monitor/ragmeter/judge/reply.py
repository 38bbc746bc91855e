"""Reads verdicts out of a model's reply. Whatever leaves doubt is a failure, never a guess."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import json5

from ragmeter.judge.model import JudgeError, Reply

# A finish reason of our own, for reasoning that no answer follows.
ONLY_REASONING = "only_reasoning"
UNFINISHED = {"content_filter": "filtered", "length": "truncated", ONLY_REASONING: ONLY_REASONING}
MAX_REPLY = 200_000
# JSON5 is parsed in Python, and this much can take a second.
MAX_LOOSE_REPLY = 30_000
MAX_REASON = 300
MAX_BROKEN_OBJECTS = 200
THINKING = r"(?:think|thinking|thought|reasoning)"
OPENS_THINKING = re.compile(rf"\s*[<\[]{THINKING}[>\]]", re.IGNORECASE)
THROUGH_THINKING = re.compile(rf".*[<\[]/{THINKING}[>\]]", re.IGNORECASE | re.DOTALL)
OBJECT_START = re.compile(r"""\{\s*["']""")
VERDICT_KEY = re.compile(r"""(?<!\\)["']verdict["']\s*:""", re.IGNORECASE)
PYTHON_BOOLEAN = re.compile(r"""(?<=["']):\s*(True|False)\b""")
KEY_FIELDS = ("passage", "chunk", "key", "id", "index")
WORDS = {"1": 1, "yes": 1, "true": 1, "useful": 1, "0": 0, "no": 0, "false": 0, "not useful": 0}


class Verdict(NamedTuple):
    relevant: int
    reason: str


def read_verdicts(reply: Reply, chunks: int) -> list[Verdict]:
    if cause := UNFINISHED.get(reply.finish_reason):
        raise JudgeError(cause)
    text = reply.content
    if thinking := THROUGH_THINKING.match(text):
        text = text[thinking.end() :]
    if len(text) > MAX_REPLY or OPENS_THINKING.match(text):
        raise JudgeError("unreadable")
    try:
        entries = [entry for value in _objects(text) for entry in _entries(value, None)]
    except RecursionError:
        raise JudgeError("unreadable") from None
    # A verdict in broken JSON, or under a repeated key, may be the one that was meant.
    if not entries or len(entries) != len(VERDICT_KEY.findall(text)):
        raise JudgeError("unreadable")
    if chunks == len(entries) == 1:
        return [entries[0][1]]
    keyed = dict(entries)
    if len(entries) != chunks or keyed.keys() != set(range(1, chunks + 1)):
        raise JudgeError("wrong_count")
    return [keyed[number] for number in range(1, chunks + 1)]


def _objects(text: str) -> Iterator[object]:
    """What is not JSON may be JSON5, which allows single quotes and trailing commas."""
    decoder = json.JSONDecoder(strict=False)
    loose = PYTHON_BOOLEAN.sub(lambda found: found[0].lower(), text[:MAX_LOOSE_REPLY])
    position = broken = 0
    while broken < MAX_BROKEN_OBJECTS and (start := OBJECT_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except ValueError:
            # Never after a broken object, whose insides would be parsed again and again.
            if broken or not (found := _json5_at(loose, start.start())):
                position, broken = start.end(), broken + 1
                continue
            value, position = found
        yield value


def _json5_at(text: str, start: int) -> tuple[object, int] | None:
    """The value and where it ends. Unlike a repair, this guesses nothing."""
    if start >= len(text):
        return None
    value, error, end = json5.parse(text, start=start, consume_trailing=False, strict=False)
    return None if error else (value, end)


def _entries(value: object, key: object) -> Iterator[tuple[int | None, Verdict]]:
    """Each verdict in a JSON value, with the number of its chunk if it has one."""
    if isinstance(value, list):
        for item in value:
            yield from _entries(item, None)
    elif isinstance(value, dict):
        fields = {name.lower(): item for name, item in value.items()}
        if "verdict" not in fields:
            for name, item in value.items():
                yield from _entries(item, name)
            return
        key = next((fields[name] for name in KEY_FIELDS if name in fields), key)
        number = re.fullmatch(r"\D*(\d{1,4})", str(key))
        reason = str(fields.get("reason") or "")[:MAX_REASON].encode(errors="replace").decode()
        yield int(number[1]) if number else None, Verdict(_binary(fields["verdict"]), reason)


def _binary(verdict: object) -> int:
    if isinstance(verdict, int | float) and verdict in (0, 1):
        return int(verdict)
    if isinstance(verdict, str) and (word := verdict.lower().strip(" *\n").rstrip(".!")) in WORDS:
        return WORDS[word]
    raise JudgeError("unreadable")
