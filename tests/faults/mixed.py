"""Numbered events in every form that one topic can hold: whole, split in two, and as traces."""

import json
import time

from tests.traces.spans import START, as_json, llm, retriever, span

SETTINGS = {"split_records": True}


def whole(number):
    chunks = ["Bread needs a cold rise.", f"Ferry {number} leaves at seven."]
    return {
        "event_id": number,
        "user_input": "When does the ferry leave?",
        "retrieved_contexts": chunks,
        "response": chunks[1],
    }


def records_of(event):
    """The values of the event's records. One event in ten is split, and one in ten is a trace."""
    number, answer = event["event_id"], event["response"]
    if number % 10 == 1:
        values = [event | {"response": None}, {"event_id": number, "response": answer}]
    elif number % 10 == 2:
        chunks, now = event["retrieved_contexts"], time.time() - START
        found = span(2, 1, (now - 4, now - 3), retriever(chunks, event["user_input"]), number)
        call = span(3, 1, (now - 2, now - 1), llm(answer, " ".join(chunks)), number)
        return [as_json([found]), as_json([call, span(1, 0, (now - 5, now), trace=number)])]
    else:
        values = [event]
    return [json.dumps(value).encode() for value in values]


def number_of(result):
    return int(result["trace_id"], 16) if result.get("trace_id") else result["event_id"]
