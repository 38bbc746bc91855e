"""Which retrievals a trace holds, and what each one's answer is."""

import json

import pytest

from ragmeter.decode.partition import PartitionReader
from ragmeter.metrics.suite import Suite
from ragmeter.settings import Settings
from ragmeter.sources.files import read_events
from tests.commands.test_check import Check
from tests.corpora import shared
from tests.metric_names import OVERLAP
from tests.traces.spans import (
    KIND,
    START,
    as_json,
    as_protobuf,
    chain,
    key_values,
    llm,
    numbered,
    record,
    reranker,
    retriever,
    span,
)

SETTINGS = Settings()
ROOT = span(1, 0, (0, 99))


@pytest.fixture(params=[as_json, as_protobuf])
def events(request):
    def read(*spans, scope="app"):
        reader = PartitionReader(SETTINGS.events)
        now, later = (
            reader.read([record(request.param(list(spans), scope), second=99)]),
            reader.finish(),
        )
        assert not now[1] + later[1]
        return now[0] + later[0]

    return read


def brief(events):
    return [(event.user_input, event.retrieved_contexts, event.response) for event in events]


def test_an_event_takes_its_identity_from_the_retrievers_span(events):
    extra = {"metadata": '{"tenant": "acme"}', "session.id": "s1"}
    (event,) = events(span(2, 1, (1, 2), retriever("ab") | extra), span(3, 1, (3, 4), llm("A")))
    assert brief([event]) == [("q", ["a", "b"], "A")]
    assert (event.pipeline, event.timestamp) == ("helpdesk", START + 2)
    assert event.event_id == f"{event.trace.trace_id}:{event.trace.span_id}" == f"{1:032x}:{2:016x}"
    assert list(map(event.label, ("tenant", "session_id", "service_version"))) == [
        "acme",
        "s1",
        "7",
    ]
    (named,) = events(span(2, 1, (1, 2), retriever("a") | {"ragmeter.pipeline": "faq"}))
    assert named.pipeline == "faq"


def test_a_score_or_session_that_cannot_be_read_costs_nothing_else(events):
    def search(score, session):
        extra = {"retrieval.documents.0.document.score": score, "session.id": session}
        (event,) = events(span(2, 0, (1, 2), retriever("a") | extra))
        return event.retrieved_contexts, event.retrieved_scores, event.session_id

    assert search(3, 7) == (["a"], [3], "7")
    assert search("high", ["s"]) == (["a"], None, None)


def test_documents_are_ranked_by_number(events):
    texts = [f"chunk {n}" for n in range(12)]
    (event,) = events(span(2, 0, (1, 2), dict(sorted(retriever(texts).items()))))
    assert event.retrieved_contexts == texts


@pytest.mark.parametrize("encode", [json.dumps, lambda value: value])
def test_the_genai_conventions(events, encode):
    retrieval = {
        "gen_ai.operation.name": "retrieval",
        "gen_ai.retrieval.query.text": "q",
        "gen_ai.retrieval.documents": encode([{"id": "d1", "content": "a"}, {"id": 2}]),
    }
    parts = [{"type": "reasoning", "content": "hm"}, {"type": "text", "content": "A"}]
    messages = encode([{"role": "assistant", "parts": parts}])
    chat = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": messages}
    (event,) = events(span(2, 1, (1, 2), retrieval), span(3, 1, (3, 4), chat), ROOT)
    assert brief([event]) == [("q", ["a", ""], "A")]
    assert event.retrieved_context_ids == ["d1", "2"]


def vector_store(number, parent, times):
    hits = [{"db.query.result.id": text * 2, "db.query.result.document": text} for text in "xy"]
    results = [{"name": "db.query.result", "attributes": key_values(hit)} for hit in hits]
    return span(number, parent, times, {"db.system": "chroma"}, events=results)


def test_a_vector_store_and_an_old_openllmetry_completion(events):
    chat = {"llm.request.type": "chat", "gen_ai.completion.0.content": "A"}
    (event,) = events(vector_store(2, 1, (1, 2)), span(3, 1, (3, 4), chat), ROOT)
    assert brief([event]) == [(None, ["x", "y"], "A")]
    assert event.retrieved_context_ids == ["xx", "yy"]


def test_ids_come_from_the_output_where_the_numbered_documents_lack_them(events):
    documents = [{"id": "d1", "page_content": "a"}]
    output = {"output.value": json.dumps({"documents": documents})}
    (event,) = events(span(2, 0, (1, 2), retriever("a") | output))
    assert (event.retrieved_contexts, event.retrieved_context_ids) == (["a"], ["d1"])


def test_a_retrieval_counts_once_however_many_spans_show_it(events):
    found = events(
        vector_store(5, 1, (3, 4)),
        span(4, 3, (2, 5), retriever("abc")),
        span(3, 2, (2, 6)),
        span(2, 1, (1, 7), retriever("ca")),
        span(2, 1, (1, 7), retriever("ca")),
        span(6, 1, (1.1, 7.1), retriever("ca")),
        ROOT,
    )
    assert brief(found) == [("q", ["c", "a"], None)]


def test_a_reranker_replaces_only_the_retrievals_that_fed_it(events):
    found = events(
        span(2, 1, (1, 2), retriever("az", "earlier")),
        span(3, 1, (3, 4), retriever("ab")),
        span(4, 1, (3.5, 4), retriever("bc", "rewritten")),
        span(5, 1, (5, 6), reranker("abc", "ca")),
        span(6, 1, (7, 8), llm("A")),
        span(1, 0, (0, 99), chain("A")),
    )
    assert brief(found) == [("earlier", ["a", "z"], "A"), ("q", ["c", "a"], "A")]
    assert int(found[1].trace.span_id, 16) == 3


def test_each_of_an_agents_retrievals_gets_the_final_answer(events):
    found = events(
        span(3, 2, (1, 2), llm("Let me search.")),
        span(4, 2, (3, 4), retriever("ab", "one")),
        span(5, 2, (5, 6), llm("Let me search again.")),
        span(6, 2, (7, 8), retriever("ab", "two")),
        span(7, 2, (9, 10), llm("A")),
        span(9, 8, (11, 12), llm("safe")),
        span(8, 2, (11, 12), {KIND: "GUARDRAIL"}),
        span(2, 0, (0, 13), {KIND: "AGENT", "output.value": '{"messages": []}'}),
    )
    assert brief(found) == [("one", ["a", "b"], "A"), ("two", ["a", "b"], "A")]


@pytest.mark.parametrize("wrapper", [lambda _: {}, lambda a: chain(json.dumps({"answer": a}))])
def test_questions_that_share_a_trace_keep_their_own_answers(events, wrapper):
    spans = []
    for n, answer in ((10, "A"), (20, "B")):
        spans += [
            span(n + 1, n, (n, n + 1), retriever("xy")),
            span(n, 1, (n, n + 5), wrapper(answer)),
        ]
        spans += [span(n + 2, n, (n + 2, n + 3), llm(answer))]
    assert [event.response for event in events(*spans, ROOT)] == ["A", "B"]


@pytest.mark.parametrize("output", ["one\n\ntwo", '{"output": ["one", "two"]}', "content='x' id=1"])
def test_neither_a_rewritten_query_nor_a_chains_objects_are_an_answer(events, output):
    spans = [span(3, 2, (1, 2), llm("rewritten")), span(4, 2, (3, 4), retriever(["one", "two"]))]
    spans += [span(2, 1, (0, 5), chain(output)), ROOT]
    assert [event.response for event in events(*spans)] == [None]
    assert [event.response for event in events(*spans, span(5, 1, (6, 7), llm("A")))] == ["A"]


IDS_ONLY = {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": '[{"id": "d"}]'}
FULL = {"droppedAttributesCount": 3}


@pytest.mark.parametrize(
    ("retrieval", "fields", "answer", "reason"),
    [
        (IDS_ONLY, {}, "A", "no_text"),
        (retriever([]), {}, "A", "no_text"),
        (retriever(["__REDACTED__"]), {}, "A", "redacted"),
        (retriever([]) | {"output.value": "__REDACTED__"}, {}, "A", "redacted"),
        (retriever("a"), {}, "__REDACTED__", "redacted"),
        (retriever("a"), FULL, "A", "truncated_span"),
        (numbered("retrieval.documents", "ab"), FULL, "A", "truncated_span"),
        ({KIND: "RETRIEVER", "retrieval.documents.7.document.id": 1}, {}, "A", "truncated_span"),
        (IDS_ONLY | {"gen_ai.retrieval.documents": '[{"id": "d"}, {"i'}, {}, "A", "truncated_span"),
        (retriever([]), {"status": {"code": 2}}, "A", "retrieval_failed"),
        (retriever("a"), {}, "", "no_response"),
    ],
)
def test_what_is_missing_has_its_own_reason(events, retrieval, fields, answer, reason):
    found = events(span(2, 1, (1, 2), retrieval, **fields), span(3, 1, (3, 4), llm(answer)), ROOT)
    ((event, result),) = Suite(SETTINGS).cheap.score(found)
    assert (result.scores, result.skipped[OVERLAP], event.retrieved_nothing) == ({}, reason, False)


def test_a_full_span_is_read_from_its_output_and_an_empty_one_is_empty(events):
    def output(texts):
        return {"output.value": json.dumps({"documents": [{"page_content": t} for t in texts]})}

    (whole,) = events(span(2, 0, (1, 2), retriever("a") | output("abc"), **FULL))
    (empty,) = events(span(2, 0, (1, 2), retriever("") | output("")))
    assert whole.retrieved_contexts == ["a", "b", "c"]
    assert empty.retrieved_nothing


@pytest.mark.parametrize(
    ("scope", "retrieval", "lists"),
    [
        ("openinference.instrumentation.langchain", retriever(""), ([], None)),
        ("openinference.instrumentation.llama_index", retriever(""), ([], [])),
        ("app", IDS_ONLY | {"gen_ai.retrieval.documents": "[]"}, (None, [])),
    ],
)
def test_an_empty_retrieval_has_the_lists_that_a_full_one_would(events, scope, retrieval, lists):
    (event,) = events(span(2, 0, (1, 2), retrieval | {"output.value": "[]"}), scope=scope)
    assert (event.retrieved_contexts, event.retrieved_context_ids) == lists
    assert event.retrieved_nothing


def test_llama_index_under_openllmetry(events):
    def task(arguments, output, kind="task"):
        values = {"traceloop.entity.input": arguments, "traceloop.entity.output": output}
        return {"traceloop.span.kind": kind} | {k: json.dumps(v) for k, v in values.items()}

    def nodes(texts):
        return [json.dumps({"node": {"id_": t * 2, "text": t}, "score": 1}) for t in texts]

    query, scope = {"query_str": "q"}, "opentelemetry.instrumentation.llamaindex"
    (event,) = events(
        span(3, 2, (1, 2), task({"any_name": query}, nodes("abc"))),
        span(2, 1, (1, 3), task({"str_or_query_bundle": query}, nodes("abc"))),
        span(4, 1, (3, 4), task({"nodes": nodes("abc"), "query_bundle": query}, nodes("ca"))),
        span(5, 1, (4, 5), task({"text": ""}, [])),
        span(1, 0, (0, 9), task({"str_or_query_bundle": "q"}, {"response": "A"}, "workflow")),
        scope=scope,
    )
    assert (brief([event]), event.retrieved_context_ids) == ([("q", ["c", "a"], "A")], ["cc", "aa"])
    (empty,) = events(span(2, 0, (1, 2), task({"q": query}, [])), scope=scope)
    assert (empty.retrieved_contexts, empty.retrieved_context_ids) == ([], [])


@pytest.mark.parametrize(
    "message",
    [
        {"type": "ai", "data": {"type": "ai", "content": "A"}},
        {"lc": 1, "type": "constructor", "kwargs": {"type": "ai", "content": "A"}},
        {"role": "assistant", "content": [{"type": "text", "text": "A"}]},
    ],
)
def test_a_graphs_last_message_is_the_answer_and_its_graders_verdict_is_not(events, message):
    state = json.dumps({"messages": [{"type": "ai", "content": "Hello"}, message]})
    spans = [span(2, 1, (1, 2), retriever("xy")), span(3, 1, (3, 4), llm("A"))]
    (event,) = events(*spans, span(4, 1, (5, 6), llm("yes")), span(1, 0, (0, 9), chain(state)))
    assert event.response == "A"


def test_our_own_spans_are_neither_retrievals_nor_answers(events):
    ours = {KIND: "EVALUATOR", "gen_ai.retrieval.documents": '[{"content": "a"}]'}
    assert events(span(2, 0, (1, 2), ours)) == []
    assert events(span(2, 0, (1, 2), retriever("a")), scope="ragmeter") == []


def test_a_span_without_ids_is_refused_and_costs_no_other():
    spans = [span(2, 0, (1, 2), retriever("a")), span(3, 0, (1, 2), retriever("b"), traceId="zz")]
    events, refusals = PartitionReader(SETTINGS.events).read([record(as_json(spans))])
    assert (len(events), [refusal.reason for refusal in refusals]) == (1, ["bad_trace"])


def test_a_trace_that_a_real_service_saved():
    with shared("data/samples/otlp_langchain_rag.json").open("rb") as file:
        ((event, result),) = Suite(SETTINGS).cheap.score([*read_events(file, "", SETTINGS.events)])
    assert event.user_input == "what was meta's revenue in Q4 2023"
    assert event.response.endswith("was $40.1 billion.")
    assert event.trace.trace_id == "b47d761fe79be88aee41342cdd527268"
    assert len(result.scores[OVERLAP].verdicts) == 3


def test_check_fails_on_spans_without_a_retrieval(kafka):
    topic = kafka.topic()
    kafka.send(topic, [as_json([span(2, 0, (1, 2), llm("A"))])] * 3)
    check = Check(kafka.address, topic)
    assert check.status == 1
    assert check.lines["events"].startswith("FAIL the newest 3 records hold spans, no retrieval")
