"""Tables with one row for each chunk, as one row for each question.

A question's rows may be anywhere in the file, so they are held until its end.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from ragmeter.decode.cells import MISSING
from ragmeter.decode.forms import Row
from ragmeter.decode.names import RETRIEVAL, field_of, folded
from ragmeter.decode.scalars import as_number, int_if_whole
from ragmeter.model.event import InvalidEventError, Position, Refusal
from ragmeter.sources.files.json_rows import Rows

COLUMNS = {
    "query": ("query_id", "question_id", "qid"),
    "run": ("run", "run_id", "query_run"),
    "text": ("passage", "passage_text", "chunk", "chunk_text", "text", "content", "page_content"),
    "id": ("chunk_id", "passage_id", "doc_id", "document_id", "docno"),
    "rank": ("rank", "position"),
    "score": ("score", "similarity"),
}
# Alone, these may as well hold an answer, or all the chunks joined.
VAGUE = ("text", "content")
# Rows with the same question belong to different events if they differ in these.
SEPARATING_FIELDS = ("event_id", "pipeline")

Item = dict[str, Any]


def columns_in(keys: Iterable[object]) -> set[str]:
    """The keys that describe a chunk or its question, if the table has a row for each chunk."""
    return set(_roles(tuple(keys)).values())


@lru_cache(100)
def _roles(keys: tuple[object, ...]) -> dict[str, str]:
    """The key for each role in `COLUMNS`. Empty if a row with these keys is no chunk."""
    fields, own = set(map(field_of, keys)), {folded(key): str(key) for key in keys}
    if fields & RETRIEVAL or "context" in own:
        return {}
    roles = {
        role: own[folded(name)]
        for role, names in COLUMNS.items()
        for name in reversed(names)
        if folded(name) in own
    }
    names_a_chunk = "id" in roles or "rank" in roles or folded(roles.get("text")) not in VAGUE
    is_chunk = roles.keys() & {"text", "id"} and names_a_chunk
    return roles if is_chunk and ("query" in roles or "user_input" in fields) else {}


def gathered(rows: Rows, names: Collection[str]) -> Rows:
    """Other rows pass at once. `names` are the user's own for fields."""
    questions: dict[tuple[str, ...], list[tuple[Position, Item]]] = {}
    key: tuple[str, ...] = ()
    for row in rows:
        if isinstance(row, Refusal) or not isinstance(item := row[1], dict):
            yield row
        elif roles := len(item) < 100 and _roles(tuple(item)):
            item = type(item)({k: v for k, v in item.items() if not _is_blank(v)})
            asked = [k for k in item if field_of(k) == "user_input"]
            if named_by := [roles["query"]] if roles.get("query") in item else asked:
                others = sorted(k for k in item if field_of(k) in SEPARATING_FIELDS)
                key = tuple(str(item.get(k)) for k in (*named_by, *others, roles.get("run", "")))
            # Without a question it continues the row above, as under a merged cell.
            questions.setdefault(key, []).append((row[0], _parts(item, roles, names)))
        else:
            yield row
    several_runs = len({key[-1:] for key in questions}) > 1
    for parts in questions.values():
        position = parts[0][0]
        try:
            yield position, _joined([part for _, part in parts], several_runs)
        except InvalidEventError as error:
            yield error.at(position)


def _is_blank(value: object) -> bool:
    return value.strip() in MISSING if isinstance(value, str) else int_if_whole(value) is None


def _parts(item: Item, roles: dict[str, str], names: Collection[str]) -> Item:
    fields = type(item)(
        {key: value for key, value in item.items() if key in names or field_of(key)}
    )
    return {role: item.get(key) for role, key in roles.items()} | {"fields": fields}


def _joined(parts: list[Item], several_runs: bool) -> Item:
    first = parts[0]
    event = Row() if isinstance(first["fields"], Row) else {}
    event |= {
        "event_id": first.get("query"),
        "pipeline": first.get("run") if several_runs else None,
    }
    given: Item = {}
    for key, value in (each for part in parts for each in part["fields"].items()):
        if given.setdefault(key, value) != value and field_of(key) != "timestamp":
            message = f"the rows of one question differ in {field_of(key) or 'a mapped field'}"
            raise InvalidEventError("bad_row", f"{message}; give each question its own query_id")
    chunks = [part for part in parts if part.get("text") is not None or part.get("id") is not None]
    ranks = [as_number(part.get("rank")) for part in chunks]
    if not chunks and not any(field_of(key) == "user_input" for key in given):
        raise InvalidEventError("bad_row", "the row has neither a question nor a chunk")
    if any(part.get("rank") is not None for part in chunks):
        if None in ranks:
            raise InvalidEventError("bad_row", "a chunk's rank is missing, or is not a number")
        if len(set(ranks)) < len(ranks):
            message = "two rows of one question have the same rank; give each its own query_id"
            raise InvalidEventError("bad_row", message)
        chunks.sort(key=lambda part: as_number(part["rank"]) or 0)
    documents = [
        {"text": part.get("text"), "id": part.get("id"), "score": as_number(part.get("score"))}
        for part in chunks
    ]
    field = "retrieved_contexts" if chunks or "text" in first else "retrieved_context_ids"
    event |= given | {field: documents}
    return event
