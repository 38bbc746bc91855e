"""Damaged records and files of every format, from a seed.

`python -m tests.events.malformed COUNT SEED` feeds them to the decoders, under caps on memory and
CPU time, and prints what became of them.
"""

import base64
import copy
import gzip
import io
import json
import random
import resource
import sys
import time
import zipfile
from collections import Counter

import msgspec

from ragmeter.decode.partition import PartitionReader
from ragmeter.metrics.golden.questions import GoldenSet
from ragmeter.metrics.suite import Suite
from ragmeter.model.event import Refusal
from ragmeter.settings import Settings
from ragmeter.settings.events import EventSettings
from ragmeter.sources.files import read_events, read_rows
from tests.events.test_files import FILES, SAVED
from tests.traces import spans as traces

SECRET = "private"
MAPPING = {"response": "join(' ', a.parts)", "retrieved_contexts": "sort_by(a.hits, &rank)"}
EVENT = {
    "event_id": 1,
    "user_input": SECRET,
    "response": f"{SECRET} words",
    "retrieved_contexts": [f"{SECRET} words", "é"],
    "retrieved_context_ids": [1, "b"],
    "reference_context_ids": [1],
    "labels": {"tenant": SECRET},
    "timestamp": "2026-01-01T12:00:00Z",
}
ALIASED = {
    "Question": SECRET,
    "contexts": [{"node": {"id_": 1.0, "text": SECRET}}, [{"page_content": "a"}, 0.5]],
    "context": f"[np.str_('{SECRET}') 'b']",
    "reference_ids": "[1. 2.]",
    "ground_truths": [SECRET],
    "a": {"parts": [SECRET], "hits": [{"rank": 1, "text": SECRET}, {"rank": 2, "id": 1}]},
}
CLOUD = {"specversion": "1.0", "id": "c", "time": "2026-01-01T12:00:00Z"}
ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 2**64, 10**400, 1e308, float("nan"), "", " ", "\0", "\ud83d"),
    *([], {}, [[]], [None], [{}], {"a": {}}, [SECRET, 1], {SECRET: SECRET}, SECRET * 200),
    *("[", "{", '{"', "['a' ...]", "[{[]: 1}]", "[f(", "__REDACTED__", "[" * 2_000, '["' * 2_000),
    *("{'a'}", "set()", "<A Array>[", "deepeval_source=", "a | b"),
    *("['\\x", "['\\N{x}']", "[{**a}]", "[f(**a)]", "[f(-'a')]", "['a', 1if 1else 2]"),
]
ODD_BYTES = [b'"', b"'", b"\\", b"[", b"]", b"{", b"}", b",", b"\n", b"\0", b"\xff", b"...", b"|"]


def trace_spans(rng):
    messages = [{"role": "assistant", "parts": [{"type": "text", "content": SECRET}]}]
    chat = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": messages}
    genai = {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": [{"id": 1}]}
    output = {"documents": [{"page_content": SECRET, "id": "d"}], "answer": SECRET}
    kinds = [
        traces.retriever([SECRET, "b"], SECRET) | {"metadata": '{"tenant": "t"}'},
        traces.retriever([]) | {"output.value": json.dumps(damaged_value(output, rng))},
        traces.reranker([SECRET, "b"], ["b"]),
        traces.chain(json.dumps(damaged_value(output, rng))),
        chat | {"gen_ai.output.messages": json.dumps(damaged_value(messages, rng))},
        *(traces.llm(SECRET), chat, genai),
    ]
    # Few ids, so that spans repeat, form cycles and meet again in later records.
    return [
        traces.span(
            *rng.choices(range(8), k=2), rng.choices(range(9), k=2), kind, rng.randrange(99)
        )
        for kind in rng.choices(kinds, k=rng.randint(1, 4))
    ]


def damaged_value(value, rng):
    """Replaces or removes one part, at any depth."""
    value = node = copy.deepcopy(value)
    while isinstance(node, dict | list) and node:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.8:
            node = node[key]
        elif rng.random() < 0.15:
            del node[key]
            break
        else:
            node[key] = rng.choice(ODD_VALUES)
            break
    return value


def damaged_bytes(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(data) + 1)
        piece = data[start : start + rng.randint(1, 30)]
        inserts = [
            rng.choice(ODD_BYTES) * rng.choice([1, 1, 1, 3_000]),
            rng.randbytes(2),
            piece * 2,
        ]
        end = start + rng.choice([0, 0, 1, 1, 10, len(data)])
        data = data[:start] + rng.choice([b"", *inserts]) + data[end:]
    return data


def damaged_json(value, rng):
    if rng.random() < 0.6:
        return json.dumps(damaged_value(value, rng)).encode()
    return damaged_bytes(json.dumps(value).encode(), rng)


def damaged_record(rng):
    """A value and its headers."""
    event, headers = rng.choice([EVENT, ALIASED]), {}
    match rng.randrange(8):
        case 0:
            return damaged_bytes(traces.as_protobuf(trace_spans(rng)), rng), {}
        case 1 | 2:
            return damaged_json(traces.export(trace_spans(rng)), rng), {}
        case 3:
            return damaged_bytes(b"\0\0\0\0\7" + json.dumps(event).encode(), rng), {}
        case 4:
            encoded = {"data_base64": base64.b64encode(damaged_json(event, rng)).decode()}
            event = CLOUD | rng.choice([{"data": event}, encoded])
        case 5:
            names = ("ce_specversion", "ce_id", "ce_time", "traceparent", "content-type")
            headers = {name: ascii(rng.choice(ODD_VALUES)) for name in names}
    return damaged_json(event, rng), headers


def damaged_file(rng):
    data = rng.choice([*SAVED.values(), *(path.read_bytes() for path in sorted(FILES.iterdir()))])
    data = data.encode() if isinstance(data, str) else data
    if data.startswith(b"PK") and rng.random() < 0.8:
        with (
            zipfile.ZipFile(io.BytesIO(data)) as old,
            zipfile.ZipFile(new := io.BytesIO(), "w") as z,
        ):
            for name in old.namelist():
                part = old.read(name)
                z.writestr(name, damaged_bytes(part, rng) if "sheet3" in name else part)
        return new.getvalue()
    if data.startswith((b"[{", b'{"')) and b"\n" not in data and b"}{" not in data:
        return damaged_json(json.loads(data), rng)
    return damaged_bytes(gzip.compress(data, mtime=0) if rng.random() < 0.1 else data, rng)


def fuzz(count, seed):
    """One input in five is a file."""
    rng, scorer, tally, slowest = random.Random(seed), Suite(Settings()).cheap, Counter(), 0
    settings = [EventSettings(trace_wait=5), EventSettings(trace_wait=5, mapping=MAPPING)]
    readers = list(map(PartitionReader, settings))
    for number in range(count):
        is_file = number % 5 == 0
        data, headers = (damaged_file(rng), {}) if is_file else damaged_record(rng)
        started = time.process_time()
        try:
            if is_file:
                outcomes = list(read_events(io.BytesIO(data), "f", settings[0]))
                outcomes += GoldenSet(read_rows(io.BytesIO(data), "f")).refusals
            else:
                given = traces.record(data, number, number / 200, headers)
                events, refusals = readers[number % 3 == 0].read([given])
                outcomes = events + refusals
                # Spans alone may wait, or hold no retrieval.
                here = sum(outcome.source.offset == number for outcome in outcomes)
                assert here == 1 or data.startswith(b"\n") or b"resourceSpans" in data
            for outcome in outcomes:
                if isinstance(outcome, Refusal):
                    assert SECRET not in outcome.message, outcome.message
                    tally[outcome.reason] += 1
                else:
                    msgspec.json.encode([outcome, scorer.score([outcome])[0][1]])
                    tally["event"] += 1
        except Exception as error:
            error.add_note(f"input {number} of seed {seed}: {data[:2_000]!r}")
            raise
        slowest = max(slowest, time.process_time() - started)
    return {"outcomes": tally, "slowest_seconds": slowest}


if __name__ == "__main__":
    count, seed = map(int, sys.argv[1:])
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30 + count // 100,) * 2)
    report = fuzz(count, seed)
    print(
        json.dumps(report | {"peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10})
    )
