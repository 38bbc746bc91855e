"""References for known questions, lent to events that lack their own."""

import unicodedata
from collections.abc import Iterable

from ragmeter.decode.events import check_fields, unless_blank, without_blanks
from ragmeter.decode.forms import Row
from ragmeter.decode.names import RETRIEVAL, field_of, folded
from ragmeter.metrics.golden.store import References, Store
from ragmeter.model.event import Event, InvalidEventError, Position, Refusal

# Only what ends a sentence: "C#" and "50%" keep their meaning.
END_PUNCTUATION = ".?!,;:¿¡。、؟،؛۔।॥።"
REFUSALS_KEPT = 5
TYPOGRAPHY = str.maketrans("‘’“”‐–—", "''\"\"---")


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
        elif name == "context" and not fields & RETRIEVAL:
            row.setdefault("ground_truth_context", value)
        elif field in RETRIEVAL:
            row[key] = None  # its name says what `context` means
        elif field == "user_input" or (field or "").startswith("reference"):
            row[key] = str(value) if type(value) is int else value
    return row


class GoldenSet:
    """Finds a question whatever its case and spacing. Bad rows are left out."""

    def __init__(self, rows: Iterable[tuple[Position, object] | Refusal] = ()) -> None:
        self._references = Store()
        self.refused = 0
        self.refusals: list[Refusal] = []
        """The first few of them."""
        for row in rows:
            if isinstance(row, Refusal):
                self._refuse(row)
                continue
            source, record = row
            try:
                self._add(record)
            except InvalidEventError as error:
                self._refuse(error.at(source))

    def __len__(self) -> int:
        return len(self._references)

    def _refuse(self, refusal: Refusal) -> None:
        self.refused += 1
        if self.refused <= REFUSALS_KEPT:
            self.refusals.append(refusal)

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
        if (earlier := self._references.get(key)) is None:
            self._references.add(key, references)
        elif not earlier.same_as(references):
            raise InvalidEventError("conflict", "repeats a question with other references")

    def complete(self, event: Event) -> None:
        """Gives the event the references that it lacks, if its question is known."""
        if event.user_input and (known := self._references.get(_key(event.user_input))):
            event.golden = True
            event.reference = event.reference or known.answer
            event.reference_contexts = event.reference_contexts or known.contexts
            event.reference_context_ids = event.reference_context_ids or known.ids
