"""References for known questions, lent to events that lack their own."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from ragmeter.decode.events import check_fields, unless_blank, without_blanks
from ragmeter.decode.forms import Row
from ragmeter.decode.names import RETRIEVAL, field_of, folded
from ragmeter.model.event import Event, InvalidEventError, Position, Refusal

# Only what ends a sentence: "C#" and "50%" keep their meaning.
END_PUNCTUATION = ".?!,;:¿¡。、؟،؛۔।॥።"
TYPOGRAPHY = str.maketrans("‘’“”‐–—", "''\"\"---")


class References(NamedTuple):
    answer: str | None
    contexts: list[str] | None
    ids: list[str] | None

    def same_as(self, other: "References") -> bool:
        """References have no order."""
        lists = zip(self[1:], other[1:], strict=True)
        return self.answer == other.answer and all(set(a or ()) == set(b or ()) for a, b in lists)


def _key(question: str) -> str:
    folded = unicodedata.normalize("NFKC", question).casefold()
    if not folded.isascii():
        folded = folded.translate(TYPOGRAPHY)
    return "".join(folded.split()).strip(END_PUNCTUATION)


def _as_golden(record: object) -> object:
    """Only the question and its references, any of which may be a bare value, as in a table."""
    if not isinstance(record, dict):
        return record
    names, fields = set(map(folded, record)), set(map(field_of, record))
    row = Row()
    for key, value in record.items():
        name, field = folded(key), field_of(key)
        if name == "contexts" and "evolutiontype" in names and "answer" not in names:
            row.setdefault("ground_truth_context", value)  # a test set made by Ragas 0.1
        elif name == "answer" and not fields & RETRIEVAL:
            row.setdefault("expected_answer", value)
        elif field in RETRIEVAL:
            row[key] = None  # its name says what `context` means
        elif field == "user_input" or (field or "").startswith("reference"):
            row[key] = str(value) if type(value) is int else value
    return row


class GoldenSet:
    """Finds a question whatever its case and spacing. Bad rows end up in `refusals`."""

    def __init__(self, rows: Iterable[tuple[Position, object] | Refusal] = ()) -> None:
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
        key = _key(fields.user_input or "")
        references = References(
            unless_blank(fields.reference),
            without_blanks(fields.reference_contexts),
            without_blanks(fields.reference_context_ids),
        )
        if not key:
            raise InvalidEventError("no_question", "a golden question needs user_input")
        if not any(references):
            message = "needs reference, reference_contexts or reference_context_ids"
            raise InvalidEventError("no_reference", f"a golden question {message}")
        if not self._references.setdefault(key, references).same_as(references):
            raise InvalidEventError("conflict", "repeats a question with other references")

    def complete(self, event: Event) -> None:
        """Gives the event the references that it lacks, if its question is known."""
        if event.user_input and (known := self._references.get(_key(event.user_input))):
            event.golden = True
            event.reference = event.reference or known.answer
            event.reference_contexts = event.reference_contexts or known.contexts
            event.reference_context_ids = event.reference_context_ids or known.ids
