"""However spans are ordered, batched, repeated or lost, an event is the plain one or a skip."""

import random
from collections import Counter

import pytest

from ragmeter.decode.partition import PartitionReader
from ragmeter.metrics.suite import Suite
from ragmeter.settings import Settings
from ragmeter.settings.events import EventSettings
from tests.traces.spans import (
    KIND,
    as_json,
    chain,
    documents,
    llm,
    record,
    reranker,
    retriever,
    span,
)

SHAPES = ("plain", "afterthoughts", "outage", "reranker", "hybrid", "cutoff", "emptied", "tool")
CHEAP = Suite(Settings()).cheap


class Question:
    """The spans of one question, and the plain event that says the same."""

    def __init__(self, rng, corpus, trace, first, parent, with_prompts):
        def words(count):
            return " ".join(f"w{rng.randrange(5_000)}" for _ in range(count))

        def add(attributes, **fields):
            number = first + len(self.spans) + 1
            self.spans.append(
                span(number, first, (number, number + 1), attributes, trace, **fields)
            )
            return self.spans[-1]

        def ask(instruction, reply, **fields):
            return add(llm(reply, instruction if with_prompts else None), **fields)

        self.spans, self.only_witnesses = [], []
        shape, query, found = rng.choice(SHAPES), f"{words(6)}?", rng.sample(corpus, 5)
        chunks = {"reranker": found[:1:-1], "hybrid": found[1::2] + found[:1]}.get(shape, found)
        chunks = {"cutoff": found[:3], "emptied": []}.get(shape, chunks)
        answer = f"{words(4)} {rng.choice(chunks)[:150] if chunks else ''}"
        prompt = "\n\n".join(["Answer from these.", *chunks, query])
        if shape == "tool":
            add({KIND: "TOOL", "input.value": query, "output.value": documents(found)})
        elif shape == "hybrid":
            add(retriever(found[:3], query)), add(retriever(found[2:], query))
            add(chain(documents(chunks)))
        else:
            add(retriever(found, query))
        if shape == "reranker":
            add(reranker(found, chunks, query))
        elif shape in ("cutoff", "emptied"):
            add(chain(documents(chunks)), name="SimilarityPostprocessor")
        if not with_prompts:
            self.only_witnesses = self.spans[1:]
        if shape in ("afterthoughts", "outage"):
            ask(f"Do these help? {prompt}", rng.choice(["yes", '{"binary_score": "no"}']))
        if shape == "outage":
            ask(prompt, "", status={"code": 2})
            answer, output = None, {KIND: "CHAIN"}
        else:
            ask(prompt, answer)
            output = chain(answer)
        if shape == "afterthoughts":
            ask(f"Is this grounded? {prompt} {answer}", '{"grounded": "yes"}')
            ask(f"Give a title. {query} {answer}", words(4))
            ask(f"Suggest more. {prompt} {answer}", words(12))
        times = (first, first + len(self.spans) + 3)
        self.spans.append(span(first, parent, times, output, trace, name="question"))
        self.plain = {"user_input": query, "retrieved_contexts": chunks, "response": answer}


def traffic(rng, drop):
    """Up to one span of each question is lost, but never the only one to show its final list."""
    corpus = [" ".join(f"w{rng.randrange(5_000)}" for _ in range(50)) for _ in range(12)]
    traces, plain = [], {}
    for trace in range(1, 13):
        count, with_prompts = rng.choice([1, 1, 1, 4]), rng.random() < 0.7
        parent = rng.choice([0, 1]) if count == 1 else 1
        spans = []
        for first in range(10, 10 + 20 * count, 20):
            question = Question(rng, corpus, trace, first, parent, with_prompts)
            plain[question.plain["user_input"]] = question.plain
            lost = rng.choice(question.spans) if rng.random() < drop else None
            spans += [s for s in question.spans if s is not lost or s in question.only_witnesses]
        root = rng.choice([{}, chain("All of them are done.")]) if count > 1 else {}
        traces.append(spans + [span(1, 0, (0, 99), root, trace)] * parent)
    return traces, plain


def events_of(rng, traces, shuffle, megabytes):
    spans = [each for trace in traces for each in trace]
    spans += rng.sample(spans, len(spans) // 10)
    if shuffle:
        rng.shuffle(spans)
    reader, events, offset = PartitionReader(EventSettings(trace_memory_mb=megabytes)), [], 0
    while spans:
        size = rng.choice([1, 2, 3, 10, 40])
        events += reader.read([record(as_json(spans[:size]), offset, offset / 100)])[0]
        spans, offset = spans[size:], offset + 1
    return events + reader.finish()[0]


def scores(events):
    return [{n: score.value for n, score in r.scores.items()} for _, r in CHEAP.score(events)]


def tally(seed, shuffle, drop, megabytes):
    """Checks every event against the plain one, and counts how much of it there is."""
    rng = random.Random(seed)
    traces, plain = traffic(rng, drop)
    counts = Counter(answerable=sum(bool(each["response"]) for each in plain.values()))
    events = events_of(rng, traces, shuffle, megabytes)
    assert drop or {event.user_input for event in events} == plain.keys(), "one went uncounted"
    for event in events:
        if event.retrieved_contexts is not None:
            wanted = plain[event.user_input]
            assert event.retrieved_contexts == wanted["retrieved_contexts"], seed
            assert event.response in (None, wanted["response"]), seed
            (twin,), _ = PartitionReader(EventSettings()).read([record(wanted)])
            ours, theirs = scores([event, twin])
            assert ours.items() <= theirs.items(), seed
            counts["answered"] += bool(event.response)
    return counts


@pytest.mark.parametrize(
    "seeds",
    [
        [*range(6), 159, 317, 588, 606, 844, 1236, 2400],
        pytest.param(range(6, 400), marks=pytest.mark.long),
    ],
)
@pytest.mark.parametrize(
    ("shuffle", "drop", "megabytes", "least_answered"),
    [
        (False, 0, 128, 1),
        (True, 0, 128, 1),
        (False, 0.5, 128, 0.6),
        (True, 0.5, 128, 0.6),
        (False, 0, 0.04, 0.1),
        (True, 0, 0.2, 0.1),
        (True, 0.5, 0.2, 0.1),
    ],
)
def test_each_score_is_the_plain_events_or_a_skip(seeds, shuffle, drop, megabytes, least_answered):
    counts = sum((tally(seed, shuffle, drop, megabytes) for seed in seeds), Counter())
    assert least_answered <= counts["answered"] / counts["answerable"] <= 1
