"""What `score` says when its numbers cannot mean much."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from unicodedata import name as character_name

from ragmeter.decode.advice import listed, mapping_line
from ragmeter.model.event import Event

SCRIPT_SAMPLE = 200
LETTERS_SEEN = 80
JAPANESE = {"HIRAGANA": "CJK", "KATAKANA": "CJK"}


class Caveats:
    def __init__(self) -> None:
        self._counts = Counter[str]()

    def add(self, event: Event) -> None:
        if event.feedback_only:
            return
        counts, texts, ids = self._counts, event.retrieved_contexts, event.retrieved_context_ids
        counts["events"] += 1
        counts["with texts"] += texts is not None
        counts["with a response"] += event.response is not None
        counts["with a question"] += event.user_input is not None
        counts["chunks"] = max(counts["chunks"], len(texts or ids or ()))
        if ids and event.reference_context_ids and not counts["id hits"]:
            counts["with both ids"] += 1
            counts["id hits"] += not set(ids).isdisjoint(event.reference_context_ids)
        if texts and event.response and counts["scripts compared"] < SCRIPT_SAMPLE:
            answer, chunks = _script(event.response), set(map(_script, texts[:5]))
            counts["scripts compared"] += 1
            counts["scripts differ"] += bool(answer and any(chunks) and answer not in chunks)

    def sentences(self, first_row: object) -> Iterator[str]:
        counts = self._counts
        if counts["chunks"] == 1:
            yield (
                "no event has more than one chunk, so order plays no part; if the chunks were "
                "joined into one string, save them as a list"
            )
        if counts["with both ids"] and not counts["id hits"]:
            yield (
                "no retrieved id is ever a reference id; are they of one kind? To choose a "
                "document's id, set events.mapping.retrieved_contexts to a path such as "
                "'contexts[].{id: metadata.source, text: page_content}'"
            )
        if counts["scripts differ"] > counts["scripts compared"] / 2:
            yield "most answers are in another script than their chunks, so overlap finds nothing"
        fields = {
            "user_input": "with a question",
            "response": "with a response",
            "retrieved_contexts": "with texts",
        }
        for field, count in fields.items():
            line = counts["events"] and not counts[count] and mapping_line(field, first_row)
            if line and line.startswith(f"{field}=") and isinstance(first_row, dict):
                step = f"try --set 'events.mapping.{line}'"
                yield f"no event has {field}; the first has {listed(first_row)}; {step}"


def _script(text: str) -> str | None:
    """That of most of the first letters."""
    scripts = Counter(map(_script_of, filter(str.isalpha, text[:LETTERS_SEEN])))
    return scripts.most_common(1)[0][0] if scripts else None


@lru_cache(10_000)
def _script_of(letter: str) -> str:
    script = character_name(letter, "").partition(" ")[0]
    return JAPANESE.get(script, script)
