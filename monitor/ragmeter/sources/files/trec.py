"""TREC's run files, as events, and its qrels and BEIR's, as a golden set.

A query's lines may be anywhere in the file, so all are read before the first row is given.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from io import StringIO
from itertools import islice

from ragmeter.model.event import Position, Refusal
from ragmeter.sources.files.json_rows import Rows

QUERY = r'\ufeff?\s*+(?P<query>[^\s{\[#"][^\s,;"]*+)\s++'
NUMBER = r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?"
RUN = re.compile(
    rf"{QUERY}(?:[Qq]?\d)\s++(?P<id>\S++)\s++\d++\s++(?P<score>{NUMBER})\s++(?P<run>\S++)\s*"
)
QRELS = re.compile(rf"{QUERY}Q?[\d.]++\s++(?P<id>\S++)\s++(?P<score>-?\d++(?:\.0)?)\s*")
BEIR = re.compile(rf"{QUERY}(?P<id>\S++)\s++(?P<score>-?\d++)\s*")
BEIR_HEADER = ["query-id", "corpus-id", "score"]
COLUMNS = {
    RUN: "query, Q0, document, rank, score and run",
    QRELS: "query, 0, document and relevance",
    BEIR: "query, document and relevance",
}


def form_of(head: str) -> re.Pattern[str] | None:
    """That of most of the first lines, since a table's title alone can look like one."""
    lines = [line for line in islice(StringIO(head), 50) if _says_something(line)]
    if lines and lines[0].split(None, 3) == BEIR_HEADER:
        return BEIR
    matches = {form: sum(bool(form.fullmatch(line)) for line in lines) for form in (RUN, QRELS)}
    return next((form for form, count in matches.items() if count > len(lines) / 2), None)


def rows(lines: Iterable[str], form: re.Pattern[str], name: str) -> Rows:
    hits = defaultdict[tuple[str, str], dict[str, float]](dict)
    first_lines: dict[tuple[str, str], int] = {}
    for number, line in enumerate(lines, 1):
        if found := form.fullmatch(line):
            key = found["run"] if form is RUN else "", found["query"]
            first_lines.setdefault(key, number)
            hits[key][found["id"]] = float(found["score"])
        elif _says_something(line) and line.split(None, 3) != BEIR_HEADER:
            yield Refusal(Position(file=name, row=number), "bad_row", f"expected {COLUMNS[form]}")
    # With one run, its name is left out, so that `compare` pairs it with the run of another file.
    several_runs = len({run for run, _ in hits}) > 1
    for (run, query), number in first_lines.items():
        scores = hits.pop((run, query))
        row: dict[str, object] = {"event_id": query}
        if form is RUN:
            # As trec_eval does: by score and then by id, both falling, whatever the ranks say.
            ranked = sorted(zip(scores.values(), scores, strict=True), reverse=True)
            row["retrieved_context_ids"] = [document for _, document in ranked]
            row["retrieved_scores"] = [score for score, _ in ranked]
            row["pipeline"] = run if several_runs else None
        elif relevant := [document for document, grade in scores.items() if grade >= 1]:
            row["reference_context_ids"] = relevant
        else:
            continue
        yield Position(file=name, row=number), row


def _says_something(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")
