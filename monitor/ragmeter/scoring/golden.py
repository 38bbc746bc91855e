"""References for known questions, lent to events that lack their own."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from ragmeter.events.decode import check_fields, unless_blank, without_blanks
from ragmeter.events.event import Event, InvalidEventError, Refusal, Source
from ragmeter.events.forms import tidy
from ragmeter.events.names import spelling

# Only what ends a sentence: "C#" and "50%" keep their meaning.
END_PUNCTUATION = ".?!,;:¿¡。、؟،؛۔।॥።"


class References(NamedTuple):
    answer: str | None
    contexts: list[str] | None
    ids: list[str] | None


def _key(question: str) -> str:
    folded = unicodedata.normalize("NFKC", question).casefold()
    return "".join(folded.split()).strip(END_PUNCTUATION)


def _as_golden(record: object) -> dict[str, object]:
    """Two names mean something else in a list of questions than in an event."""
    fields = tidy(record)
    names = set(map(spelling, record)) if isinstance(record, dict) else set()
    if "evolutiontype" in names and "answer" not in names:  # a test set made by Ragas 0.1
        fields.setdefault("reference_contexts", fields.get("retrieved_contexts"))
    elif "answer" in names and not fields.keys() & {"retrieved_contexts", "retrieved_context_ids"}:
        fields.setdefault("reference", fields.get("response"))
    return fields


class GoldenSet:
    def __init__(self, rows: Iterable[tuple[Source, object] | Refusal] = ()) -> None:
        self._references: dict[str, References] = {}
        self.refusals: list[Refusal] = []
        for row in rows:
            if isinstance(row, Refusal):
                self.refusals.append(row)
                continue
            source, record = row
            try:
                self._add(record)
            except InvalidEventError as error:
                self.refusals.append(error.at(source))

    def __len__(self) -> int:
        return len(self._references)

    def _add(self, record: object) -> None:
        fields = check_fields(_as_golden(record))
        key = _key(fields.get("user_input") or "")
        references = References(
            unless_blank(fields.get("reference")),
            without_blanks(fields.get("reference_contexts")),
            without_blanks(fields.get("reference_context_ids")),
        )
        if not key:
            raise InvalidEventError("no_question", "a golden question needs user_input")
        if not any(references):
            message = "needs reference, reference_contexts or reference_context_ids"
            raise InvalidEventError("no_reference", f"a golden question {message}")
        if self._references.setdefault(key, references) != references:
            raise InvalidEventError("conflict", "repeats a question with other references")

    def complete(self, event: Event) -> None:
        """Gives the event the references that it lacks, if its question is known."""
        if event.user_input and (known := self._references.get(_key(event.user_input))):
            event.golden = True
            event.reference = event.reference or known.answer
            event.reference_contexts = event.reference_contexts or known.contexts
            event.reference_context_ids = event.reference_context_ids or known.ids
