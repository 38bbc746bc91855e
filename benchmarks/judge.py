"""The judge's time and prompt size per event beside Ragas's, and the stream's speed as it fails.

Usage: python -m benchmarks.judge [cost | faults]
"""

import json
import statistics
import sys
import tempfile
import time
import uuid
from pathlib import Path

from benchmarks.backlog import work_through
from benchmarks.peer import ragas
from ragmeter import Meter
from tests.corpora import make_events
from tests.servers.judge import Answer, ScriptedJudge, verdicts
from tests.servers.kafka import Kafka
from tests.servers.monitor import Monitor
from tests.servers.process import free_port

LATENCY = 0.3
EVENTS = 30
BACKLOG = 60_000
ROUNDS = 3


def characters(requests):
    """Of the messages, and of any reply schema."""
    messages = sum(len(message["content"]) for body in requests for message in body["messages"])
    schemas = [body["response_format"] for body in requests if "response_format" in body]
    return messages, sum(len(json.dumps(schema, separators=",:")) for schema in schemas)


def cost():
    lines = make_events("mtrag", EVENTS + 1)
    print("| | Seconds per event | Prompt characters per event | With the reply schema |")
    print("|---|---|---|---|")
    with ScriptedJudge(lambda _: Answer('{"reason": "r", "verdict": 1}', delay=LATENCY)) as server:
        peer_seconds = ragas(lines[1:], "judged", server.url)["wall"] / EVENTS
        peer_size = characters(server.requests[5:])[0] / EVENTS
        print(f"| Ragas | {peer_seconds:.2f} | {peer_size:,.0f} | |")
        server.script = lambda body: Answer(verdicts(body), delay=LATENCY)
        for chunks in (1, 10):
            meter = Meter(["context_precision"], judge=server.settings(chunks_per_call=chunks))
            meter.score(json.loads(lines[0]))  # warms up
            server.requests.clear()
            start = time.perf_counter()
            assert all(meter.score(json.loads(line)).scores for line in lines[1:])
            seconds = (time.perf_counter() - start) / EVENTS
            size, schema = (count / EVENTS for count in characters(server.requests))
            print(
                f"| `chunks_per_call: {chunks}` | {seconds:.2f} ({seconds / peer_seconds:.0%}) "
                f"| {size:,.0f} ({size / peer_size:.0%}) | {(size + schema) / peer_size:.0%} |"
            )


def faults():
    scripts = {
        "healthy": lambda body: Answer(verdicts(body), delay=LATENCY),
        "429": lambda _: Answer(status=429, headers={"Retry-After": 1}),
        "500": lambda _: Answer(status=500),
        "hung": lambda _: Answer(delay=600),
        "dead": None,
    }
    speeds = {name: [] for name in ["no judge", *scripts]}
    with tempfile.TemporaryDirectory() as folder, Kafka(Path(folder)) as broker:
        kafka = broker.client()
        topic = kafka.topic()
        kafka.send(topic, make_events("mtrag", BACKLOG))
        for name in [*speeds] * ROUNDS:
            with ScriptedJudge(scripts.get(name)) as server:
                judge = server.settings(timeout=3) if name in scripts else {}
                if name == "dead":
                    judge["api_base"] = f"http://127.0.0.1:{free_port()}"
                group = {"group_id": uuid.uuid4().hex, "max_event_age": "2h"}
                monitor = Monitor(Path(folder), kafka, topic, kafka=group, judge=judge)
                speeds[name].append(work_through([monitor], BACKLOG))
    print("| Provider | Events/s | Against no judge | MB after a third | MB at the end |")
    print("|---|---|---|---|---|")
    rates = {name: statistics.median(s.per_second for s in runs) for name, runs in speeds.items()}
    for name, rate in rates.items():
        resident = speeds[name][-1].resident_mb
        print(
            f"| {name} | {rate:,.0f} | {rate / rates['no judge']:.0%} "
            f"| {resident[len(resident) // 3]:.0f} | {resident[-1]:.0f} |"
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["cost", "faults"]:
        {"cost": cost, "faults": faults}[part]()
