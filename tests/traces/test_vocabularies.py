"""One request in each tracer's names. test_tracers.py runs the libraries that are on PyPI."""

import json
import logging

import pytest

from ragmeter import Meter
from ragmeter.decode.partition import PartitionReader
from ragmeter.decode.traces.census import Census
from ragmeter.settings.events import EventSettings
from tests.metric_names import OVERLAP
from tests.traces.spans import KIND, as_json, documents, llm, record, retriever, span
from tests.traces.test_evidence import ANSWER, CHUNKS, QUESTION, events_of, prompt

SEEN = CHUNKS[::-1]  # so that the list must come from the prompt
MESSAGES = [{"role": "user", "content": prompt(SEEN)}]
COMPLETION = {"choices": [{"message": {"role": "assistant", "content": ANSWER}}]}
SEARCH = retriever(CHUNKS, QUESTION)


def langfuse(kind, given, made):
    values = {"type": kind, "input": json.dumps(given), "output": made}
    return {f"langfuse.observation.{name}": value for name, value in values.items()}


def mlflow(kind, given, made):
    values = {"Type": json.dumps(kind), "Inputs": json.dumps(given), "Outputs": made}
    return {f"mlflow.span{name}": value for name, value in values.items()}


def langsmith(kind, operation, given, made):
    values = {"operation.name": operation, "prompt": json.dumps(given), "completion": made}
    return {"langsmith.span.kind": kind} | {f"gen_ai.{k}": value for k, value in values.items()}


def haystack(kind, given, made):
    values = {"type": kind, "input": json.dumps(given), "output": json.dumps(made)}
    return {f"haystack.component.{name}": value for name, value in values.items()}


def genai_call(role):
    reply = [{"role": role, "parts": [{"type": "text", "content": ANSWER}]}]
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": prompt(SEEN, "")}]),
        "gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"content": QUESTION}]}]),
        "gen_ai.output.messages": json.dumps(reply),
    }


def with_reply(reply):
    return SEARCH, langfuse("generation", MESSAGES, json.dumps(reply))


REQUESTS = {
    "langfuse": (
        langfuse("retriever", {"args": [QUESTION], "kwargs": {}}, documents(CHUNKS)),
        langfuse("generation", MESSAGES, json.dumps({"role": "assistant", "content": ANSWER})),
    ),
    "mlflow": (
        mlflow("RETRIEVER", QUESTION, documents(CHUNKS)),
        mlflow("CHAT_MODEL", {"messages": MESSAGES}, json.dumps(COMPLETION)),
    ),
    "langsmith": (
        langsmith("retriever", "embeddings", {"query": QUESTION}, documents(CHUNKS)),
        langsmith("prompt", "chat", {"messages": MESSAGES}, "A template's output is no answer."),
        langsmith("llm", "chat", {"messages": MESSAGES}, json.dumps(COMPLETION)),
    ),
    "haystack": (
        haystack(
            "BM25Retriever", {"query": QUESTION}, {"documents": [{"content": c} for c in CHUNKS]}
        ),
        haystack("OpenAIChatGenerator", {"messages": MESSAGES}, {"replies": [ANSWER]}),
    ),
    "spring ai": (
        {"spring.ai.kind": "vector_store", "db.operation.name": "add"},
        {
            "spring.ai.kind": "vector_store",
            "db.operation.name": "query",
            "db.vector.query.content": QUESTION,
            "db.vector.query.response.documents": json.dumps(SEEN),
        },
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.prompt": prompt(SEEN),
            "gen_ai.completion": [ANSWER],
        },
    ),
    "vercel's own names": (
        SEARCH,
        {
            "ai.operationId": "ai.streamText.doStream",
            "ai.prompt.messages": json.dumps(MESSAGES),
            "ai.response.text": ANSWER,
        },
    ),
    "vercel with GenAI's names": (SEARCH, genai_call("assistant")),
    "a stream under OpenLLMetry": (SEARCH, genai_call("unknown")),
    "documents in one attribute": (
        {
            KIND: "RETRIEVER",
            "input.value": QUESTION,
            "retrieval.documents": json.dumps([{"document.content": c} for c in CHUNKS]),
        },
        llm(ANSWER, prompt(SEEN)),
    ),
    "a reply of Anthropic's": with_reply(
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": ANSWER}],
        }
    ),
    "a reply of Gemini's": with_reply(
        {"candidates": [{"content": {"role": "model", "parts": [{"text": ANSWER}]}}]}
    ),
    "a reply of OpenAI's Responses API": with_reply(
        {"output": [{"role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}]}
    ),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_gives_the_plain_event(name):
    (event,) = events_of([span(n, 1, (n, n + 1), step) for n, step in enumerate(REQUESTS[name], 2)])
    assert (event.user_input, event.retrieved_contexts, event.response) == (QUESTION, SEEN, ANSWER)
    assert QUESTION not in str(event.labels)


@pytest.mark.parametrize(
    ("count", "recorded", "chunks"), [(3, 3, CHUNKS), (10, 3, "truncated_span"), (0, 0, [])]
)
def test_openlits_count_of_documents(count, recorded, chunks):
    search = {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.document_count": count}
    listed = {"gen_ai.retrieval.documents": json.dumps([{"content": c} for c in CHUNKS])}
    (event,) = events_of([span(2, 0, (1, 2), search | (listed if recorded else {}))])
    assert chunks == (
        event.text_gap if event.retrieved_contexts is None else event.retrieved_contexts
    )


@pytest.mark.parametrize("cell", [lambda value: value, repr], ids=["json", "csv"])
def test_phoenixs_table_of_spans(cell):
    def row(number, kind, columns):
        return {
            "name": "step",
            "span_kind": kind,
            "parent_id": f"{1:016x}" if number > 1 else float("nan"),
            "start_time": f"2026-05-01 10:00:0{number}+00:00",
            "end_time": f"2026-05-01 10:00:0{number if number > 1 else 9}.5",
            "context.span_id": f"{number:016x}",
            "context.trace_id": "ab" * 16,
            "attributes.retrieval.documents": float("nan"),
        } | {f"attributes.{name}": value for name, value in columns.items()}

    found = cell([{"document.content": chunk} for chunk in CHUNKS])
    parts = [{"message_content.type": "text", "message_content.text": CHUNKS[1]}]
    call = {
        "llm.input_messages": cell(
            [{"message.role": "user", "message.content": prompt(CHUNKS[1::-1])}]
        ),
        "llm.output_messages": cell([{"message.role": "assistant", "message.contents": parts}]),
    }
    search = {"input.value": QUESTION, "retrieval.documents": found}
    rows = [row(3, "LLM", call), row(1, "CHAIN", {}), row(2, "RETRIEVER", search)]
    (result,) = Meter().score_many(rows)
    assert result.event_id == f"{'ab' * 16}:{2:016x}"
    assert result.scores[OVERLAP].verdicts == [1, 0]


@pytest.mark.parametrize("retrievals", [0, 1])
def test_model_calls_without_retrievals_are_counted_and_warned_of_once(caplog, retrievals):
    census = Census()
    reader = PartitionReader(EventSettings(), census=census)
    reader.read([record(as_json([span(2, 0, (1, 2), SEARCH)]))] * retrievals)
    for n in range(1, 251):
        call = [span(2, 1, (1, 2), llm("A"), n + 1), span(1, 0, (0, 3), trace=n + 1)]
        reader.read([record(as_json(call), n)])
    counts = {reading.labels["kind"]: reading.value for reading in census.readings()}
    assert counts == {"retrieval": retrievals, "model_call": 250, "other": 250}
    warnings = [r.message for r in caplog.records if r.levelno == logging.WARNING]
    assert warnings == ["the traces hold model calls but no retrievals"] * (not retrievals)
