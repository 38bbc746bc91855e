"""The reranker inside the running monitor."""

import json
import random
import time

import psutil

from ragmeter.app.demo.corpus import ARTICLES
from ragmeter.reranker.encoder import CrossEncoder
from tests.metric_names import LEXICAL, RERANKED
from tests.servers.monitor import Monitor
from tests.servers.process import wait_for


def search(number, chunks=2, repeats=1):
    """An event with a question that is new, and no response."""
    found = random.Random(number).sample(ARTICLES, chunks)
    return {
        "event_id": number,
        "user_input": f"{found[0].question} {number}",
        "retrieved_contexts": [" ".join([article.text] * repeats) for article in found],
    }


def test_without_the_model_the_rest_runs_and_one_line_says_how_to_get_it(kafka, tmp_path):
    kafka.send(topic := kafka.topic(), [search(1)])
    with Monitor(tmp_path, kafka, topic) as monitor:
        wait_for(lambda: monitor.total("score_count", metric=LEXICAL) == 1)
        assert monitor.log.count("ragmeter fetch-model") == 1


def test_light_traffic_is_scored_whole(kafka, tmp_path, reranker_model):
    topic, results = kafka.topic(), kafka.topic()
    events, reranker = list(map(search, range(8))), {"model": str(reranker_model)}

    def published():
        records = [json.loads(record.value()) for record in kafka.records(results)]
        return {r["event_id"]: r["scores"][RERANKED] for r in records if r["kind"] == "reranked"}

    with Monitor(tmp_path, kafka, topic, reranker=reranker, kafka={"results_topic": results}) as m:
        for count, event in enumerate(events, 1):
            kafka.send(topic, [event])
            wait_for(lambda count=count: m.total("score_count", metric=RERANKED) == count, 30)
        assert m.total("reranker_sample_ratio") == 1
        assert psutil.Process(m.process.pid).memory_info().rss < 300e6
        wait_for(lambda: len(published()) == len(events))
    encoder = CrossEncoder(reranker_model)
    assert [score["verdicts"] for _, score in sorted(published().items())] == [
        encoder.verdicts(event["user_input"], event["retrieved_contexts"]) for event in events
    ]


def test_heavy_traffic_is_sampled_within_the_cpu_and_holds_up_no_commit(
    kafka, tmp_path, reranker_model
):
    topic, cpu, count = kafka.topic(), 0.02, 600
    reranker, start = {"model": str(reranker_model), "cpu": cpu}, time.monotonic()
    with Monitor(tmp_path, kafka, topic, reranker=reranker) as monitor:
        for first in range(0, count, 50):
            kafka.send(topic, [search(n, chunks=5, repeats=10) for n in range(first, first + 50)])
            monitor.wait_for_events(first + 50)
        wait_for(lambda: kafka.committed(topic, topic) == count)
        scored = wait_for(lambda: monitor.total("score_count", metric=RERANKED))
        assert monitor.total("score_count", metric=LEXICAL) == count
        assert monitor.total("reranker_sample_ratio") < 1
    # No processor scores five such chunks in a millisecond.
    assert scored <= 2 + cpu * (time.monotonic() - start) / 0.001
