"""Which list the model saw and which call answered, or the reason why that is not known."""

import json

import pytest

from ragmeter import Meter
from ragmeter.decode.partition import PartitionReader
from ragmeter.settings.events import EventSettings
from tests.corpora import shared
from tests.metric_names import OVERLAP
from tests.traces.spans import (
    KIND,
    as_protobuf,
    chain,
    documents,
    llm,
    record,
    reranker,
    retriever,
    span,
)

QUESTION, ANSWER = "When is the sauna open?", "It opens at noon on Saturdays."
CHUNKS = [
    'Towels can be hired at the "front" desk for two crowns each.\nZoë sells soap there, and '
    "shampoo, combs, slippers and caps, at prices that are on a board beside the door.",
    "The sauna is open from noon until eight on Saturdays, and closed on other days. It is heated "
    "with birch wood, and holds twelve people on three benches.",
    "游泳池长二十五米，有六条泳道，" * 8 + "周一关闭。",
]
FAILED = {"status": {"code": 2}}


def prompt(chunks, question=QUESTION):
    return "\n\n".join(["Answer from these passages.", *chunks, question])


def events_of(spans):
    reader = PartitionReader(EventSettings())
    now, later = reader.read([record(as_protobuf(spans))]), reader.finish()
    assert not now[1] + later[1]
    return now[0] + later[0]


def outcome(*steps, output=None):
    """Of one request, whose steps are attributes, or pairs of those and a span's other fields."""
    pairs = [step if isinstance(step, tuple) else (step, {}) for step in steps]
    spans = [span(n, 1, (n, n + 1), each, **fields) for n, (each, fields) in enumerate(pairs, 2)]
    (event,) = events_of([*spans, span(1, 0, (0, 99), chain(output) if output else {})])
    chunks = event.retrieved_contexts
    return event.text_gap if chunks is None else chunks, event.response or event.response_gap


SEARCH, ANSWERING = retriever(CHUNKS, QUESTION), llm(ANSWER, prompt(CHUNKS))


@pytest.mark.parametrize(
    "afterthought",
    [
        llm("yes"),
        llm("Score: 4 of 5, since it names the day."),
        llm('{"binary_score": "no"}'),
        llm('["What do towels cost?", "Is there a pool?"]'),
        llm("1. What do towels cost?\n2. Is there a pool?", prompt([*CHUNKS, ANSWER])),
        llm("Sauna hours", f"Give this a title: {QUESTION} {ANSWER}"),
        (llm("Sauna hours"), {"name": "generate_title"}),
        (llm("", f"Give this a title: {QUESTION} {ANSWER}"), FAILED),
    ],
)
def test_what_follows_the_answer_is_not_the_answer(afterthought):
    assert outcome(SEARCH, ANSWERING, afterthought) == (CHUNKS, ANSWER)


def test_of_two_calls_that_read_the_chunks_only_the_output_can_choose():
    second = llm("You could ask about towels next.", prompt([*CHUNKS, ANSWER]))
    assert outcome(SEARCH, ANSWERING, second) == (CHUNKS, "ambiguous_answer")
    assert outcome(SEARCH, ANSWERING, second, output=f"{ANSWER} [2]") == (CHUNKS, ANSWER)
    assert outcome(SEARCH, second, output=ANSWER) == (CHUNKS, "ambiguous_answer")


@pytest.mark.parametrize("grader", [llm("yes"), llm("They name the hours.", prompt(CHUNKS))])
@pytest.mark.parametrize("output", [None, "Sorry, something went wrong."])
def test_a_failed_answer_is_a_skip_and_a_retried_one_is_not(grader, output):
    failure = (llm("", prompt(CHUNKS)), FAILED)
    assert outcome(SEARCH, grader, failure, output=output) == (CHUNKS, "answer_failed")
    assert outcome(SEARCH, failure, ANSWERING) == (CHUNKS, ANSWER)


@pytest.mark.parametrize("said", [json.dumps({"answer": ANSWER, "sources": [2]}), ANSWER])
def test_structured_output_gives_its_answer(said):
    assert outcome(SEARCH, llm(said), output=json.dumps({"answer": ANSWER})) == (CHUNKS, ANSWER)


@pytest.mark.parametrize("said", ["Which sauna do you mean?", "8"])
def test_an_answer_that_looks_like_an_aside_counts_if_it_is_the_output(said):
    assert outcome(SEARCH, llm(said, prompt(CHUNKS[::-1])), output=said) == (CHUNKS[::-1], said)


@pytest.mark.parametrize(
    "write",
    [str, repr, json.dumps, lambda text: " ".join(text.split()), lambda text: text[:100] + "..."],
)
def test_the_list_is_the_prompts_however_a_template_wrote_it(write):
    sent = [CHUNKS[2], CHUNKS[0]]
    assert outcome(SEARCH, llm(ANSWER, prompt(map(write, sent)))) == (sent, ANSWER)


def test_overlapping_and_repeated_chunks_are_told_apart():
    first, second = CHUNKS[0] + CHUNKS[1], CHUNKS[1] + CHUNKS[2]
    search = retriever([first, second, first], QUESTION)
    assert outcome(search, llm(ANSWER, prompt([first, first]))) == ([first, first], ANSWER)


@pytest.mark.parametrize("sent", [prompt(CHUNKS)[:300], "__REDACTED__", QUESTION])
def test_a_prompt_that_is_not_whole_drops_no_chunk(sent):
    assert outcome(SEARCH, llm(ANSWER, sent)) == (CHUNKS, ANSWER)


def test_the_legs_of_a_hybrid_search_are_one_event():
    legs = retriever(CHUNKS[:2], QUESTION), retriever(CHUNKS[1:], "")
    fused = [CHUNKS[2], CHUNKS[0]]
    assert outcome(*legs, llm(ANSWER, prompt(fused))) == (fused, ANSWER)
    assert outcome(*legs, chain(documents(fused)), llm(ANSWER)) == (fused, ANSWER)
    assert outcome(*legs, chain(documents(fused))) == (fused, "no_response")
    assert outcome(*legs, llm(ANSWER)) == ("ambiguous_retrieval", ANSWER)
    assert outcome(legs[0], chain(documents(fused)), llm(ANSWER)) == ("incomplete_trace", ANSWER)


def test_an_empty_list_is_an_empty_retrieval_only_if_it_is_of_documents():
    unaided, history = llm(ANSWER, prompt([])), chain("[]") | {"input.value": "session 7"}
    assert outcome(SEARCH, chain("[]"), unaided) == ([], ANSWER)
    assert outcome(SEARCH, chain('{"documents": []}'), llm(ANSWER)) == ([], ANSWER)
    assert outcome(SEARCH, chain("[]"), ANSWERING) == (CHUNKS, ANSWER)
    assert outcome(SEARCH, history, llm(ANSWER)) == (CHUNKS, ANSWER)
    assert outcome(SEARCH, chain("[]"), llm(ANSWER)) == ("ambiguous_retrieval", ANSWER)
    assert outcome(SEARCH, unaided) == ("not_in_prompt", "no_response")


@pytest.mark.parametrize(
    ("chains", "prompts", "at_once"),
    [(True, False, False), (True, True, True), (False, True, False), (False, True, True)],
)
def test_a_thousand_questions_in_one_trace_keep_their_answers(chains, prompts, at_once):
    """They share chunks. `at_once` has twenty retrievals before their twenty answers."""
    spans = [span(1, 0, (0, 9_999), chain("answer 999."))]
    for n in range(1_000):
        question, chunks = f"Question {n}?", [f"Passage {n + k} of the book." for k in range(3)]
        first, start = 10 + 3 * n, (n // 20 * 60 + n % 20 if at_once else 3 * n)
        end, parent = start + (25 if at_once else 2), first if chains else 1
        said = llm(f"answer {n}.", prompt(chunks, question) if prompts else None)
        spans += [span(first, 1, (start, end), chain(f"answer {n}."))] * chains
        spans += [span(first + 1, parent, (start, start + 1), retriever(chunks, question))]
        spans += [span(first + 2, parent, (end - 1, end), said)]
    found = {e.user_input: (e.response, len(e.retrieved_contexts)) for e in events_of(spans)}
    assert found == {f"Question {n}?": (f"answer {n}.", 3) for n in range(1_000)}


def test_questions_with_neither_a_span_nor_a_prompt_get_no_answer():
    steps = [retriever("ab", "one"), llm("A"), retriever("cd", "two"), llm("B")]
    spans = [span(n, 1, (n, n + 1), step) for n, step in enumerate(steps, 2)]
    found = events_of([*spans, span(1, 0, (0, 9), chain("B"))])
    assert [(e.retrieved_contexts, e.response, e.response_gap) for e in found] == [
        (["a", "b"], None, "ambiguous_answer"),
        (["c", "d"], None, "ambiguous_answer"),
    ]


@pytest.mark.parametrize(
    ("returned", "is_retrieval"),
    [
        (documents(CHUNKS), True),
        (json.dumps([{"id": ["Document"], "kwargs": {"page_content": c}} for c in CHUNKS]), True),
        (json.dumps({"results": [{"content": c, "score": 0.5} for c in CHUNKS]}), True),
        (json.dumps([{"type": "text", "text": "21 degrees", "id": "1"}]), False),
        (json.dumps([{"id": 1, "total": 20}]), False),
        ("[]", False),
        (CHUNKS[0], False),
    ],
)
def test_a_tool_is_a_retrieval_if_it_returns_documents(returned, is_retrieval):
    tool = {KIND: "TOOL", "input.value": json.dumps({"query": QUESTION}), "output.value": returned}
    found = events_of([span(2, 1, (1, 2), tool), span(3, 1, (3, 4), llm(ANSWER))])
    brief = [(e.user_input, e.retrieved_contexts, e.response) for e in found]
    assert brief == [(QUESTION, CHUNKS, ANSWER)] * is_retrieval


def test_the_scores_are_the_retrievers_in_the_final_order():
    scores = {f"retrieval.documents.{n}.document.score": 9 - n for n in range(3)}
    steps = [SEARCH | scores, reranker(CHUNKS, CHUNKS[:0:-1], QUESTION)]
    (event,) = events_of([span(n, 1, (n, n + 1), step) for n, step in enumerate(steps, 2)])
    assert (event.retrieved_contexts, event.retrieved_scores) == (CHUNKS[:0:-1], [7, 8])


@pytest.mark.parametrize(
    ("on_search", "on_request"),
    [
        ({"session.id": "s"}, {"session.id": "outer"}),
        ({"metadata": '{"thread_id": "s"}'}, {}),
        ({"traceloop.association.properties.session_id": "s"}, {}),
        ({}, {"gen_ai.conversation.id": "s"}),
    ],
)
def test_a_search_without_an_answer_has_its_session_and_question_side(on_search, on_request):
    (event,) = events_of([span(2, 1, (1, 2), SEARCH | on_search), span(1, 0, (0, 3), on_request)])
    assert (event.session_id, event.user_input, event.response) == ("s", QUESTION, None)
    assert event.retrieved_contexts == CHUNKS


@pytest.mark.parametrize(
    ("name", "chunks", "answer"),
    [
        ("tool_search", 5, "Between 1402 and 1405"),
        ("graph_with_grader", 5, "The Panthers defense gave up"),
        ("streamed_answer", 5, "Other predecessors"),
        ("cutoff_drops_all", 0, "Empty Response"),
    ],
)
def test_traces_that_real_services_saved(name, chunks, answer):
    saved = shared(f"data/traces/{name}.json").read_bytes()
    reader = PartitionReader(EventSettings())
    (event,) = reader.read([record(saved)])[0] + reader.finish()[0]
    assert (len(event.retrieved_contexts), event.response[: len(answer)]) == (chunks, answer)
    (result,) = Meter().score_many(json.loads(saved))
    assert (result.scores[OVERLAP].value > 0) == (chunks > 0)
