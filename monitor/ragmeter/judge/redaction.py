"""Removes the matches of the user's patterns from text."""

import re
import time
from collections.abc import Iterable

import regex

from ragmeter.judge.model import JudgeError

SECONDS_PER_EVENT = 10


def _flags(pattern: re.Pattern[str]) -> int:
    """The two libraries number some flags differently."""
    return sum(getattr(regex, str(flag.name)) for flag in re.RegexFlag(pattern.flags))


class Redactor:
    """For one event. An everyday pattern can take minutes on odd text, so there is a deadline."""

    def __init__(self, patterns: Iterable[re.Pattern[str]]) -> None:
        # Unlike re, regex can time out, and lets other threads run meanwhile.
        self._patterns = [regex.compile(each.pattern, _flags(each)) for each in patterns]
        self._deadline = time.monotonic() + SECONDS_PER_EVENT

    def __call__(self, text: str) -> str:
        pieces, position = [], 0
        # Matches are found in the original, so that one pattern cannot break up another's.
        for start, end in sorted(span for p in self._patterns for span in self._spans(p, text)):
            if start >= position:
                pieces += [text[position:start], "[redacted]"]
            position = max(position, end)
        return "".join([*pieces, text[position:]])

    def _spans(self, pattern: regex.Pattern[str], text: str) -> list[tuple[int, int]]:
        seconds = max(0, self._deadline - time.monotonic())
        try:
            matches = pattern.finditer(text, concurrent=True, timeout=seconds)
            return [match.span() for match in matches if match[0]]
        except TimeoutError:
            raise JudgeError("redaction_timeout") from None
