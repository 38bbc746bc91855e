"""What users stored with version 0.1.0 still means the same. The literals were written by it."""

import asyncio
import json

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from ragmeter.metrics import registry
from tests import metric_names as metrics
from tests.servers.monitor import Monitor
from tests.servers.process import wait_for
from tests.traces.spans import START, as_json, llm, retriever, span

NAMES = (metrics.ID_PRECISION, metrics.ID_AP, metrics.STRING_AP, metrics.OVERLAP, *metrics.JUDGED)
CHANGED = {
    "judge": {"model": "m", "redact": ["x+"], "labels": {"a": ["b"]}, "chunks_per_call": 3},
    "scoring": {
        "top_k": 3,
        "metrics": [metrics.PRECISION],
        "similarity": {"distance": "jaro"},
        "pipelines": {"p": {"baseline": "v2"}},
    },
}


@pytest.mark.parametrize(
    ("given", "labels"),
    [
        ({}, "09cf7f37 07e3bc28 90e750de 0982b8a0 70c8d8dc c0034d5f 590b45f8"),
        (CHANGED, "821f5d31 f6c4fd31 fb7ec60c 8b0f417f 76360258 7f062656 602def22"),
    ],
)
def test_the_method_labels_keep_users_their_baselines(given, labels):
    settings, known = registry.settings_of(given), registry.metrics()
    assert [registry.method_of(settings, known[name], "p") for name in NAMES] == labels.split()


async def commit(kafka, topic, offset, metadata):
    options = {"bootstrap_servers": kafka.address, "group_id": topic, "enable_auto_commit": False}
    async with AIOKafkaConsumer(**options) as group:
        group.assign([partition := TopicPartition(topic, 0)])
        await group.commit({partition: (offset, metadata)})


def test_a_group_that_stopped_in_mid_trace_loses_and_repeats_nothing(apache_kafka, tmp_path):
    def retrieval(trace):
        return as_json([span(2, 1, (1, 2), retriever([f"chunk {trace}"]), trace)])

    def ending(trace):
        answer = span(3, 1, (3, 4), llm(f"chunk {trace}"), trace)
        return as_json([answer, span(1, 0, (0, 5), trace=trace)])

    kafka = apache_kafka
    topic, results, letters = kafka.topic(1), kafka.topic(1), kafka.topic(1)
    plain = json.dumps({"response": "plain", "retrieved_contexts": ["c"]}).encode()
    # The first trace had expired, the third was scored, and the second was still waiting.
    read = {0: retrieval(1), 100: retrieval(2), 101: retrieval(3), 102: plain, 103: b"refuse me"}
    read[125] = ending(3)
    for second, value in (read | {126: ending(2), 127: plain}).items():
        kafka.send(topic, [value], timestamp=(START + second) * 1000)
    asyncio.run(commit(kafka, topic, 1, "ragmeter read_to=6 expired_to=1"))

    outputs = {"results_topic": results, "dead_letter_topic": letters}
    with Monitor(tmp_path, kafka, topic, kafka=outputs) as monitor:
        wait_for(lambda: kafka.committed(topic, topic) == 8)
        assert monitor.stop() == 0
    scored = [result for result in kafka.results(results) if result["kind"] == "scored"]
    overlap = [(r["source"]["offset"], r["scores"][metrics.OVERLAP]["value"]) for r in scored]
    assert sorted(overlap) == [(1, 1), (7, 0)]
    assert list(kafka.records(letters)) == []
