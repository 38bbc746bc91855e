"""The shapes that stores, model APIs and other evaluators give to chunks, answers and tables."""

import io
import json
import re
import sys

import pyarrow
import pyarrow.parquet
import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage

from ragmeter import InvalidEventError, Meter
from ragmeter.decode.events import to_event
from ragmeter.metrics.golden.questions import GoldenSet
from ragmeter.model.event import Position
from ragmeter.sources.files import read_rows
from tests.events.test_files import CLEAN, ROWS, brief, read, table, workbook

STREAMED = Position("topic", 0, 0)


def event(source=Position(row=1), **fields):  # noqa: B008
    return to_event({"retrieved_context_ids": []} | fields, source)


STORES = {
    "Qdrant": lambda i, t, s: {"id": i, "version": 0, "score": s, "payload": {"text": t}},
    "Qdrant by LangChain": lambda i, t, s: {
        "id": "uuid",
        "score": s,
        "payload": {"page_content": t, "metadata": {"chunk_id": i}},
    },
    "Pinecone": lambda i, t, s: {"id": i, "score": s, "values": [], "metadata": {"text": t}},
    "Pinecone's records": lambda i, t, s: {"_id": i, "_score": s, "fields": {"chunk_text": t}},
    "Elasticsearch": lambda i, t, s: {"_id": i, "_score": s, "_source": {"body": t}},
    "Elasticsearch's fields": lambda i, t, s: {
        "_id": "uuid",
        "_score": s,
        "fields": {"chunk_id": [i], "text": [t]},
    },
    "Azure": lambda i, t, s: {
        "@search.score": 9,
        "@search.rerankerScore": s,
        "chunk_id": i,
        "chunk": t,
    },
    "Azure's SDKs": lambda i, t, s: {"score": s, "document": {"id": i, "content": t}},
    "Bedrock": lambda i, t, s: {
        "content": {"text": t, "type": "TEXT"},
        "metadata": {"x-amz-bedrock-kb-chunk-id": i},
        "score": s,
    },
    "OpenAI": lambda i, t, s: {"id": i, "score": s, "content": [{"type": "text", "text": t}]},
    "Weaviate": lambda i, t, s: {"uuid": i, "properties": {"text": t}, "metadata": {"score": s}},
    "Weaviate by vector": lambda i, t, s: {
        "uuid": i,
        "properties": {"text": t},
        "metadata": {"distance": s, "score": None},
    },
    "Weaviate's GraphQL": lambda i, t, s: {"text": t, "_additional": {"id": i, "score": str(s)}},
    "Milvus": lambda i, t, s: {"id": i, "distance": s, "entity": {"chunk": 3, "text": t}},
    "LlamaIndex": lambda i, t, s: {"node": {"id_": i, "text": t}, "score": s},
    "a pair": lambda i, t, s: [{"id": "uuid", "text": t, "metadata": {"chunk_id": i}}, s],
}


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("name", ["contexts", "source_documents"])
def test_the_hits_of_stores(store, name):
    hits = [STORES[store]("1", "a", 0.75), STORES[store]("2", "b", 0.5)]
    found = to_event({name: hits}, STREAMED)
    assert (found.retrieved_contexts, found.retrieved_context_ids) == (["a", "b"], ["1", "2"])
    assert found.retrieved_scores == [0.75, 0.5]


def test_the_references_say_which_of_two_ids_is_meant():
    hits = [{"id": f"store-{n}", "text": "a", "metadata": {"chunk_id": n}} for n in (0, 1)]
    for references, ids in [([1], "01"), (["x"], "01"), (["store-1"], ["store-0", "store-1"])]:
        assert event(contexts=hits, reference_ids=references).retrieved_context_ids == list(ids)


def test_names_of_files_are_not_taken_for_chunks():
    found = to_event({"retrieved_ids": ["a"], "source_documents": ["a.pdf"]}, STREAMED)
    assert found.retrieved_contexts is None


@pytest.mark.parametrize(
    "answer",
    [
        {"role": "assistant", "content": "A"},
        AIMessage("A"),
        dumpd(AIMessage("A")),
        {"content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "A"}]},
        {"choices": [{"message": {"role": "assistant", "content": text}} for text in "AB"]},
        {"candidates": [{"content": {"parts": [{"thought": True, "text": "hm"}, {"text": "A"}]}}]},
        {"output": {"message": {"role": "assistant", "content": [{"text": "A"}]}}},
        {"text": {"format": {}}, "output": [{"role": "assistant", "content": [{"text": "A"}]}]},
        [AIMessage("before"), HumanMessage("q"), AIMessage("A"), {"role": "tool", "content": "t"}],
    ],
)
@pytest.mark.parametrize("name", ["response", "answer"])
def test_an_answer_in_a_message(name, answer):
    assert event(**{name: answer}).response == "A"


def test_a_question_in_a_conversation_and_a_status_that_is_no_answer():
    chat = [{"role": role, "content": role} for role in ("system", "user", "assistant")]
    assert event(input=chat).user_input == "user"
    assert event(answer={"status": 200, "message": "OK"}).response is None
    (found,) = read(table([["contexts", "answer"], ["[]", chat[2]]]))
    assert found.response == "assistant"


@pytest.mark.parametrize(
    ("given", "text"), [(42, "42"), (2.5, "2.5"), (["a", 1], "a\n1"), ([], None)]
)
def test_a_list_or_number_as_the_reference(given, text):
    assert event(reference=given).reference == event(ground_truth=given).reference == text


def test_one_reference_without_its_list():
    found = event(reference_contexts="One, two.", reference_context_ids=7)
    assert (found.reference_contexts, found.reference_context_ids) == (["One, two."], ["7"])
    assert event(reference_ids="a.pdf").reference_context_ids == ["a.pdf"]
    with pytest.raises(InvalidEventError, match="one id or several"):
        event(reference_ids="a, b")


@pytest.mark.parametrize("saved", [[["a", "b"]], ['["a", "b"]'], ["['a', 'b']"], ["['a' 'b']"]])
def test_a_list_inside_a_list(saved):
    names = ("retrieved_contexts", "retrieved_context_ids", "reference_contexts")
    assert event(**dict.fromkeys(names, saved)) == event(**{name: ["a", "b"] for name in names})


@pytest.mark.parametrize("chunk", ['["Ferry" is a song]', '[{"id": 1}]', "[1] See the table."])
def test_a_chunk_that_only_looks_like_a_list(chunk):
    assert event(retrieved_contexts=[chunk]).retrieved_contexts == [chunk]


def test_a_stream_takes_lists_as_json_only():
    assert event(STREAMED, retrieved_contexts='["a"]').retrieved_contexts == ["a"]
    for saved in ("['a', 'b']", ["['a', 'b']"]):
        with pytest.raises(InvalidEventError, match="list saved as text"):
            event(STREAMED, retrieved_contexts=saved)


@pytest.mark.parametrize(
    ("cell", "chunks"),
    [("One.;Two!", ["One.", "Two!"]), ("One; two &amp;c", ["One; two &amp;c"]), ("a;b", None)],
)
def test_chunks_joined_by_semicolons(cell, chunks):
    (found,) = read(table([["input", "retrieval_context"], ["q", cell]]))
    assert found.retrieved_contexts == chunks if chunks else "one chunk or several" in found.message


@pytest.mark.parametrize(
    ("cell", "scores"),
    [
        *((cell, [0.5, 2e-5]) for cell in ("[0.5, 2e-05]", "[5.e-01 2.e-05]", "0.5; 0.00002")),
        ("[np.float32(0.5), np.float64(2e-05)]", [0.5, 2e-5]),
        *((cell, None) for cell in ("high", "0.5", "[0.5, nan]", "")),
    ],
)
def test_scores_in_a_cell(cell, scores):
    (found,) = read(table([["retrieved_ids", "Retrieved Scores"], ["[a, b]", cell]]))
    assert found.retrieved_scores == scores


def test_each_run_in_a_file_is_a_pipeline():
    columns = {key: [row[key] for row in ROWS] for key in ROWS[0]}
    own = [ROWS[0] | {"pipeline": "own"}]
    runs = {"runs": {"a": {"rows": ROWS}, "b": {"rows": columns}, "c": {"rows": own}}, "v": [1]}
    assert [each.pipeline for each in read(json.dumps(runs))] == [*"aaabbb", "own"]
    sheet = [["contexts"], ["['a']"]]
    assert [each.pipeline for each in read(workbook(sheet, sheet))] == ["Sheet1", "Sheet2"]
    assert [each.pipeline for each in read(workbook([["Notes"]], sheet))] == ["default"]


def parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


def test_parquet(monkeypatch):
    data = parquet(ROWS * 20)
    assert brief(read(data)) == CLEAN * 20
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "pip install '.[parquet]'" in read(data)[0].message


CHUNK_HEADER = ["Query ID", "question", "rank", "doc_id", "text", "score", "answer"]
CHUNK_ROWS = [
    ["q1", "One?", 2, "b", "B", "0,25", ""],
    ["q2", "Two?", 1, "c", "C", 1, "2"],
    ["q1", "One?", 1, "a", "A", 0.5, "1"],
    ["", "", 3, "d", "D", 0.125, ""],
]


@pytest.mark.parametrize("form", ["csv", "xlsx", "json"])
def test_one_row_for_each_chunk(form):
    rows = [CHUNK_HEADER, *CHUNK_ROWS]
    objects = [dict(zip(CHUNK_HEADER, row, strict=True)) for row in CHUNK_ROWS]
    data = {"csv": table(rows), "xlsx": workbook(rows), "json": json.dumps(objects)}[form]
    first, second = read(data)
    assert (first.event_id, first.user_input, first.response) == ("q1", "One?", "1")
    assert (first.retrieved_contexts, first.retrieved_context_ids) == (list("ABD"), list("abd"))
    assert (first.retrieved_scores, second.retrieved_contexts) == ([0.5, 0.25, 0.125], ["C"])


@pytest.mark.parametrize(
    ("column", "values", "said"),
    [("rank", "11", "same rank"), ("rank", "1x", "not a number"), ("answer", "xy", "differ in")],
)
def test_rows_that_may_not_be_one_ranking_are_refused(column, values, said):
    (refusal,) = read(table([["query", "passage", column], *(["q", "p", v] for v in values)]))
    assert said in refusal.message


def test_a_row_of_totals_is_no_empty_retrieval():
    empty, total = read(table([CHUNK_HEADER, ["q1", "One?"], ["Total", "", "", "", "", 9]]))
    assert (empty.retrieved_contexts, total.reason) == ([], "bad_row")


def test_trec_runs_are_ordered_as_trec_eval_does():
    run = "7 Q0 a 1 1.0 x\n8\tQ0\tc\t1\t-2e1\tx\n\n7 Q0 b 2 1 x\n7 Q0 z 3 9 x\n7 Q0 cut\n"
    refusal, *events = read(run)
    assert (refusal.source.row, refusal.reason) == (6, "bad_row")
    found = [(each.event_id, each.pipeline, each.retrieved_context_ids) for each in events]
    assert found == [("7", "default", ["z", "b", "a"]), ("8", "default", ["c"])]
    assert [each.pipeline for each in read("7 Q0 a 1 1 x\n7 Q0 a 1 1 y\n")] == ["x", "y"]


@pytest.mark.parametrize(
    "qrels",
    ["7 0 a 2\n8 0 b 0\n7 0 b 0\n7 0 c -1\n", "query-id\tcorpus-id\tscore\n7\ta\t1\n7\tb\t0\n"],
)
def test_qrels_lend_references_by_event_id(qrels):
    golden_set = GoldenSet(read_rows(io.BytesIO(qrels.encode()), "qrels"))
    events = [event(event_id=7, user_input="q"), event(event_id="8"), event(user_input="7")]
    for each in events:
        golden_set.complete(each)
    assert [each.reference_context_ids for each in events] == [["a"], None, None]
    assert golden_set.refusals == []


@pytest.mark.parametrize(
    "record",
    [
        {"tags": ["x y"], "hits": [{"kind": "pdf", "snippet": "private words"}]},
        {"question": "q", "context": ["private words"]},
        {"contexts": {"matches": [{"id": 1, "metadata": {"text": "private words"}}]}},
        {"contexts": [{"my data": {"words": "private words"}}]},
        {"turns": [{"output": {"retrievalResults": [{"content": {"text": "private words"}}]}}]},
    ],
)
def test_a_refusal_names_the_keys_and_a_mapping_that_works(record):
    with pytest.raises(InvalidEventError) as raised:
        Meter().score(record | {"What is your private question?": 1})
    message = raised.value.message
    assert f"the record has {', '.join(record)};" in message
    assert "private" not in message
    field, path = re.search(r"'events\.mapping\.(\w+)=(.*)'", message).groups()
    (found,) = read(json.dumps(record) + "\n" + json.dumps(record), mapping={field: path})[:1]
    assert found.retrieved_contexts == ["private words"]


def test_an_unknown_header_is_named():
    (refusal,) = read("Frage;Treffer\nprivate;[]\n")
    assert "Frage, Treffer" in refusal.message
    assert "events.mapping" in refusal.message
