"""Files as people save them give the clean file's events, or a message with the row and cause."""

import csv
import gzip
import io
import json
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pytest
from langchain_core.documents import Document

from ragmeter import Meter
from ragmeter.metrics.suite import Suite
from ragmeter.model.event import Refusal
from ragmeter.settings import Settings
from ragmeter.settings.events import EventSettings
from ragmeter.sources.files import read_events
from tests.paths import CASES
from tests.traces.spans import as_json, llm, retriever, span

FILES = CASES / "files"
LINES = (FILES / "clean.jsonl").read_text(encoding="utf-8")
ROWS = [json.loads(line) for line in LINES.splitlines()]
HEADER = list(ROWS[0])
COLUMNS = {key: [row[key] for row in ROWS] for key in HEADER}


class Pipe(io.BytesIO):
    """Cannot seek, and gives a little at a time."""

    seek = tell = None

    def read1(self, size):
        return super().read1(min(size, 4_096))


def read(data, **settings):
    data = data.encode() if isinstance(data, str) else data
    return list(read_events(Pipe(data), "f", EventSettings(**settings)))


def brief(items):
    return [
        (item.source.row, item.message)
        if isinstance(item, Refusal)
        else (item.user_input, item.retrieved_contexts, item.reference_contexts)
        for item in items
    ]


CLEAN = [tuple(row.values()) for row in ROWS]


def cells(cell=repr):
    return [HEADER, *([row[0], *map(cell, row[1:])] for row in CLEAN)]


def table(rows=None, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows or cells())
    return text.getvalue()


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SAVED = {
    "lines with gaps and remarks": "\ufeff// export\n" + LINES.replace("\n", ",\r\n \r\n"),
    "lines from PowerShell": LINES.encode("utf-16"),
    "lines in Windows-1252": LINES.encode("cp1252"),
    "lines glued together": LINES.replace("\n", ""),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "array on one line": json.dumps(ROWS),
    "array in a fence": f"```json\n{json.dumps(ROWS, indent=1)[:-2]},\n]\n```\n",
    "wrapped": json.dumps({"version": 1, "tags": ["a"], "samples": ROWS}, indent=1),
    "Hugging Face columns": json.dumps(COLUMNS),
    "pandas columns": json.dumps({k: dict(enumerate(v)) for k, v in COLUMNS.items()}),
    "pandas index": json.dumps(dict(enumerate(ROWS))),
    "pandas split": json.dumps({"columns": HEADER, "index": [0, 1, 2], "data": CLEAN}),
    "lists as strings": json.dumps([dict(zip(HEADER, r, strict=True)) for r in cells()[1:]]),
    "TSV from Excel": table(delimiter="\t").encode("utf-16"),
    "Windows-1252": table(delimiter=";").encode("cp1252"),
    "old Mac line ends": table(lineterminator="\r"),
    "title and blanks": "sep=;\nQuery;run 7\n\n" + table(delimiter=";") + ";;\n \n",
    "a title like a line of qrels": "Run 7 results 2026\n" + table(),
    "index column": table([[n or "", *row] for n, row in enumerate(cells())]),
    "joined files": table(cells()[:2]) + "\ufeff" + table([HEADER, *cells()[2:]]),
    "NumPy scalars": table(cells(lambda texts: repr(list(np.array(texts))))),
    "NumPy repr": table(cells(lambda texts: repr(np.array(texts, dtype=object)))),
    "documents' reprs": table(cells(lambda texts: repr([Document(text) for text in texts]))),
    "DeepEval's bars": table([["input", "retrieval_context", "context"], *cells("|".join)[1:]]),
    "xlsx": workbook([["Notes"]], [["Run 7"], [], *cells()[:2]], [HEADER, *cells()[2:]]),
}


@pytest.mark.parametrize("path", sorted(FILES.iterdir()), ids=lambda path: path.name)
def test_the_cases(path):
    events = read(path.read_bytes())
    assert brief(events) == CLEAN
    results = [result for _, result in Suite(Settings()).cheap.score(events)]
    assert [r.scores for r in results] == [r.scores for r in Meter().score_many(ROWS)]
    assert [r.scores["non_llm_context_precision_with_reference"].value for r in results] == [
        1,
        0.5,
        0,
    ]


@pytest.mark.parametrize("name", SAVED)
def test_saved_files_gzipped_or_not(name):
    data = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    events = read(data)
    assert brief(events) == brief(read(gzip.compress(data))) == CLEAN
    assert len({event.event_id for event in events}) == 3


def test_one_object_no_object_and_long_cells():
    assert (
        brief(read(json.dumps(ROWS[0], indent=2))) == brief(read(json.dumps(ROWS[0]))) == CLEAN[:1]
    )
    assert read("") == read("[]") == read(table([HEADER])) == []
    chunks = ['{"\\' * 7_000 + str(n) for n in range(200)]
    for data in (json.dumps([{"contexts": chunks}] * 2), table([["contexts"], *[[chunks]] * 2])):
        assert [event.retrieved_contexts for event in read(data)] == [chunks] * 2


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("[1, 2]", ["1", "2"]),
        ("[ 1. 20.]", ["1", "20"]),
        ("[np.int64(1), np.float64(2.0)]", ["1", "2"]),
        ("['1.0' '007']", ["1.0", "007"]),
        ("[007, 2024-01, 1.10, 1e5]", ["007", "2024-01", "1.10", "1e5"]),
        (r"['C:\docs\1.pdf', 'a\/b']", ["C:\\docs\1.pdf", "a/b"]),
        ("['a\nb' 'c\\\\d\\ud83d']", ["a\nb", "c\\d\ufffd"]),
        ("('a',)", ["a"]),
        (" 12.0 ", ["12", "12.0"]),
        ("{'a', 'b'}", ["a", "b"]),
        ("{1}", ["1"]),
        ("{3F2504E0-4F89}", ["{3F2504E0-4F89}"]),
        ("[NA, SE]", ["NA", "SE"]),
        ("<StringArray>\n['a', 'b']\nLength: 2, dtype: str", ["a", "b"]),
        *((cell, None) for cell in ("set()", "NA", "N/A", "#N/A")),
        ("user guide.pdf", ["user guide.pdf"]),
        ("[]", None),
        ("nan", None),
        ("{'a': 1}", "an object"),
        ("0    a\n1    b\ndtype: str", "Series"),
        ("a, b", "could be one id or several"),
        ("[0 1 2 ... 997 998 999]", "'...'"),
        ("['a' ... 'z']", "'...'"),
        ("['a', 'private", "cut short"),
        ("['private's', 'b']", "misplaced quote"),
        ("1.23457E+11", "rounded"),
        ("[print('private') or 1]", "misplaced"),
    ],
)
def test_id_cells(cell, ids):
    (found,) = read(table([["contexts", "reference_context_ids"], ["[]", cell]]))
    if isinstance(ids, str):
        assert (found.source.row, found.reason) == (2, "bad_cell")
        assert ids in found.message
        assert "private" not in found.message
    else:
        assert found.reference_context_ids == ids


def test_a_tables_other_cells():
    header = [
        "event_id",
        "pipeline",
        "labels",
        "timestamp",
        "ground_truth",
        "retrieved_context_ids",
    ]
    row = [7, "faq", "{'tenant': 'acme'}", 1_767_268_800, 42, 12]
    for data in (table([header, row]), workbook([header, row])):
        (event,) = read(data)
        assert (event.event_id, event.pipeline, event.label("tenant")) == ("7", "faq", "acme")
        assert (event.timestamp, event.reference) == (1_767_268_800, "42")
        assert event.retrieved_context_ids == ["12"]


def test_a_cell_that_says_not_available_is_absent():
    header = ["pipeline", "response", "reference", "reference_contexts", "contexts"]
    (event,) = read(table([header, ["NA", "NA", "N/A", "#N/A", "[]"]]))
    assert (event.response, event.reference, event.reference_contexts) == (None, None, None)
    assert event.pipeline == "NA"


@pytest.mark.parametrize(
    ("saved", "chunks"),
    [
        ("deepeval_source=a.pdf,deepeval_context=One, two.|Three.", ["One, two.", "Three."]),
        (["deepeval_source=a.pdf,deepeval_context=One."], ["One."]),
        ("", []),
        ("Ferries | Timetable", None),
    ],
)
def test_what_deepeval_saves(saved, chunks):
    (found,) = read(json.dumps({"input": "q", "retrieval_context": saved}))
    assert found.reason == "bad_cell" if chunks is None else found.retrieved_contexts == chunks


def test_the_mapping_names_columns():
    data = table([["Bericht"], ["Frage", "Treffer", "Richtige Texte"], *cells()[1:]])
    paths = dict(zip(HEADER, ["Frage", "Treffer", '"Richtige Texte"'], strict=True))
    assert brief(read(data, mapping=paths)) == CLEAN


def around(bad, text):
    lines = text.encode().splitlines(keepends=True)
    return b"".join([*lines[:-2], bad + b"\n", *lines[-2:]])


@pytest.mark.parametrize(
    ("data", "row", "cause"),
    [
        (around(b'{"user_input": "private', LINES), 2, "not JSON"),
        (around(b'{"contexts": ["\xff"]}', LINES), 2, "not UTF-8"),
        (b'vate"]}\n' + LINES.encode(), 1, "not JSON"),
        (b'{"user_input": "pri\n' + LINES.encode(), 1, "not JSON"),
        (b"[" + around(b'{"contexts": [private]},', LINES.replace("\n", ",\n")), 2, "not JSON"),
        (b"[" + around(b"7,", LINES.replace("\n", ",\n")), 2, "expected an object"),
        (around(b'"private,[],[]', table()), 3, "a quote is not closed"),
        (around(b"private,['a', 'b'],['a']", table()), 3, "4 cells for 3 columns"),
        (around(b"\xff,[],[]", table()), 3, "encoding"),
        (around(b"q,private,[]", table()), 3, "one chunk or several"),
        (gzip.compress(LINES.encode())[:-8], 4, "cut short"),
    ],
)
def test_a_bad_row_is_named_and_costs_no_other(data, row, cause):
    found = brief(read(data))
    ((number, message),) = [item for item in found if item not in CLEAN]
    assert (len(found), number) == (4, row)
    assert cause in message
    assert "private" not in message


def archive(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("xl/sharedStrings.xml", content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "a,b\nprivate,words\n", "names a column"),
        (lambda: "contexts,query,contexts\n[],q,[]\n", "two columns"),
        (lambda: workbook([["private"]]), "no sheet has a header"),
        (lambda: json.dumps(COLUMNS | {"response": ["private"]}), "different lengths"),
        (lambda: 'query,retrieved_ids\nq,"{1, 2}"', "has no order"),
        (lambda: as_json([span(2, 1, (1, 2), llm("private"))] * 2), "2 spans, no retrieval"),
        (lambda: b"PAR1private", "Parquet"),
        (lambda: archive("private"), "not a readable xlsx"),
        (lambda: archive(bytes(2**24)), "500 times"),
        (lambda: gzip.compress(b"\n" * 2**24) * 1_000, "500 times"),
        (lambda: gzip.compress(b"[{" + bytes(2**24)) * 1_000, "500 times"),
    ],
)
def test_a_file_that_cannot_be_read_gets_one_message(make, cause):
    (refusal,) = read(make())
    assert cause in refusal.message
    assert "private" not in refusal.message


def test_a_trace_is_joined_across_the_lines_of_a_collectors_file():
    spans = [span(2, 1, (1, 2), retriever("ab")), span(3, 1, (3, 4), llm("A"))]
    (event,) = read(b"\n".join(as_json([each]) for each in spans))
    assert (event.retrieved_contexts, event.response, event.source.row) == (["a", "b"], "A", 1)


@pytest.mark.parametrize("form", ["lines", "array", "csv"])
def test_a_large_file_is_not_held_in_memory(form):
    rows = [{"contexts": [f"{n} " * 10_000]} for n in range(1_000, 1_600)]
    if form == "csv":
        text = table([["contexts"], *([json.dumps(row["contexts"])] for row in rows)])
    else:
        text = json.dumps(rows) if form == "array" else "\n".join(map(json.dumps, rows))
    file = Pipe(text.encode())
    tracemalloc.start()
    count = sum(event.retrieved_contexts != [] for event in read_events(file, "f", EventSettings()))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (count, peak < len(text) / 2) == (600, True)
