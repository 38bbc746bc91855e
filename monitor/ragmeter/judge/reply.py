"""Reads verdicts out of a model's reply. Whatever leaves doubt is a failure, never a guess."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ragmeter.judge.model import JudgeError, Reply

MAX_REPLY = 200_000
MAX_REASON = 300
MAX_BROKEN_OBJECTS = 200
THINKING = r"(?:think|thinking|thought|reasoning)"
OPENS_THINKING = re.compile(rf"\s*[<\[]{THINKING}[>\]]", re.IGNORECASE)
THROUGH_THINKING = re.compile(rf".*[<\[]/{THINKING}[>\]]", re.IGNORECASE | re.DOTALL)
OBJECT_START = re.compile(r'\{\s*"')
VERDICT_KEY = re.compile(r"""(?<!\\)["']verdict["']\s*:""", re.IGNORECASE)
KEY_FIELDS = ("passage", "chunk", "key", "id", "index")
WORDS = {"1": 1, "yes": 1, "true": 1, "useful": 1, "0": 0, "no": 0, "false": 0, "not useful": 0}


class Verdict(NamedTuple):
    relevant: int
    reason: str


def read_verdicts(reply: Reply, chunks: int) -> list[Verdict]:
    if reply.finish_reason == "content_filter":
        raise JudgeError("filtered")
    if reply.finish_reason == "length":
        raise JudgeError("truncated")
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
    decoder = json.JSONDecoder(strict=False)
    position = broken = 0
    while broken < MAX_BROKEN_OBJECTS and (start := OBJECT_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start())
            yield value
        except ValueError:
            position, broken = start.end(), broken + 1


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
