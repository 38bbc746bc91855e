"""Says which keys a record has, and the mapping that would read it. Values are never quoted."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from ragmeter.decode import cells
from ragmeter.decode.documents import texts_and_ids
from ragmeter.decode.forms import Row
from ragmeter.decode.names import RETRIEVAL, field_of
from ragmeter.model.event import InvalidEventError

# A longer key may be a question or a chunk.
NAME = re.compile(r"[^\W\d][\w.@-]{0,40}(?: [\w.-]{1,20}){0,2}")
IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
KEYS_SHOWN = 12
KEYS_SEARCHED = 200
MAX_DEPTH = 3
# What a key tends to hold if it names the field.
CLUES = {
    "user_input": re.compile("quer|quest|prompt|input|^q$", re.IGNORECASE),
    "response": re.compile("answer|resp|output|repl|result|complet|generat", re.IGNORECASE),
}
LIST_CLUE = re.compile("retriev|chunk|context|doc|passage|hit|match|source|result", re.IGNORECASE)


def is_name(key: object) -> bool:
    return isinstance(key, str) and NAME.fullmatch(key) is not None


def listed(keys: Iterable[object]) -> str:
    names = [str(key) for key in islice(keys, KEYS_SEARCHED) if is_name(key)]
    return ", ".join(names[:KEYS_SHOWN] + ["..."] * (len(names) > KEYS_SHOWN))


def with_advice(error: InvalidEventError, record: object) -> InvalidEventError:
    """Adds to the message of a record whose retrieval was not found."""
    about_retrieval = error.reason == "wrong_type" and "retrieved_context" in error.message
    if not isinstance(record, Mapping) or not (about_retrieval or error.reason == "no_retrieval"):
        return error
    for key, value in islice(record.items(), KEYS_SEARCHED):
        if field_of(key) in RETRIEVAL and _is_bare_text(value) and is_name(key):
            message = f"{key} is one string, which could be one chunk or several"
            return InvalidEventError(error.reason, f"{message}; {cells.AS_A_LIST}")
    return InvalidEventError(error.reason, error.message + advice("retrieved_contexts", record))


def golden_advice(reason: str, record: object) -> str:
    field = "user_input" if reason == "no_question" else "reference_contexts"
    return advice(field, record, "scoring.golden_mapping")


def advice(field: str, record: object, setting: str = "events.mapping") -> str:
    """A clause for the end of a message that says that the field is missing."""
    if not isinstance(record, Mapping) or not (keys := listed(record)):
        return ""
    line = mapping_line(field, record)
    if not line and all(map(field_of, islice(record, KEYS_SEARCHED))):
        return ""  # its names are ours, so a value is missing
    step = f"try --set '{setting}.{line}'" if line else f"name your own with {setting}"
    return f"; the record has {keys}; {step}"


def mapping_line(field: str, record: object) -> str | None:
    """Such as `retrieved_contexts=hits[].body`, if the record seems to hold the field."""
    values = list(islice(_values(record, "", 0), KEYS_SEARCHED))
    if clue := CLUES.get(field):
        texts = (path for path, value in values if _is_bare_text(value) and not field_of(path))
        return next((f"{field}={path}" for path in texts if clue.search(path)), None)
    others = (each for each in values if field_of(each[0]) in (None, field) or each[0] == "context")
    for path, value in sorted(others, key=lambda each: not LIST_CLUE.search(each[0])):
        if isinstance(value, list) and value and (line := _list_line(field, path, value[0])):
            return line
    return None


def _list_line(field: str, path: str, item: Any) -> str | None:
    if isinstance(item, str | int):
        holds_text = isinstance(item, str) and (" " in item or not item.isascii())
        return f"{field if holds_text else field.removesuffix('s') + '_ids'}={path}"
    if texts_and_ids([item])[0]:
        return f"{field}={path}"
    inside = islice(_values(item, "", 0), KEYS_SEARCHED)
    texts = [(len(value), inner) for inner, value in inside if isinstance(value, str)]
    return f"{field}={path}[].{max(texts)[1]}" if texts else None


def _values(record: object, prefix: str, depth: int) -> Iterator[tuple[str, object]]:
    """Each value with its JMESPath."""
    for key, value in islice(record.items(), KEYS_SEARCHED) if isinstance(record, Mapping) else ():
        if is_name(key):
            path = prefix + (key if IDENTIFIER.fullmatch(key) else json.dumps(key))
            if isinstance(record, Row) and isinstance(value, str) and cells.is_list(value):
                value = [value[:100].replace(", ", ",")]  # enough to tell texts from ids
            yield path, value
            if isinstance(value, list) and len(value) == 1 and depth < MAX_DEPTH:
                yield from _values(value[0], f"{path}[0].", depth + 1)
            elif depth < MAX_DEPTH:
                yield from _values(value, f"{path}.", depth + 1)


def _is_bare_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and not cells.is_list(value)
