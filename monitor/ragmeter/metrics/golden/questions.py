"""References for known questions, lent to events that lack their own."""

import unicodedata
from collections.abc import Iterable

from ragmeter.decode.advice import golden_advice
from ragmeter.decode.events import check_fields, unless_blank, without_blanks
from ragmeter.decode.forms import Row
from ragmeter.decode.mapping import FieldMapping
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


def _id_key(event_id: str | int) -> str:
    return f" {event_id}"  # no question's key has a space


def _lacks(reason: str, needed: str, record: object) -> InvalidEventError:
    return InvalidEventError(
        reason, f"a golden question needs {needed}{golden_advice(reason, record)}"
    )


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
        elif field in ("user_input", "event_id") or (field or "").startswith("reference"):
            row[key] = str(value) if type(value) is int else value
    return row


class GoldenSet:
    """Finds a question whatever its case and spacing. Bad rows are left out.

    A row without a question, as in TREC's qrels, is found by its `event_id`.
    """

    def __init__(
        self,
        rows: Iterable[tuple[Position, object] | Refusal] = (),
        mapping: FieldMapping | None = None,
    ) -> None:
        self._mapping = mapping
        self._by_id = False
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
        mapped = self._mapping.apply(record) if self._mapping else record
        fields = check_fields(_as_golden(mapped))
        key = _key(fields.user_input or "")
        if not key and fields.event_id is not None:
            key, self._by_id = _id_key(fields.event_id), True
        references = References(
            unless_blank(fields.reference),
            without_blanks(fields.reference_contexts),
            without_blanks(fields.reference_context_ids),
        )
        if not key:
            raise _lacks("no_question", "user_input", record)
        if not any(references):
            needed = "reference, reference_contexts or reference_context_ids"
            raise _lacks("no_reference", needed, record)
        if (earlier := self._references.get(key)) is None:
            self._references.add(key, references)
        elif not earlier.same_as(references):
            raise InvalidEventError("conflict", "repeats a question with other references")

    def complete(self, event: Event) -> None:
        """Gives the event the references that it lacks, if its question is known."""
        known = self._references.get(_key(event.user_input)) if event.user_input else None
        if not known and self._by_id:
            known = self._references.get(_id_key(event.event_id))
        if known:
            event.golden = True
            event.reference = event.reference or known.answer
            event.reference_contexts = event.reference_contexts or known.contexts
            event.reference_context_ids = event.reference_context_ids or known.ids
