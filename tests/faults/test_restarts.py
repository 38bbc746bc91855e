"""Replicas and brokers come and go under traffic, and every event still gets its result."""

import random
import time
from contextlib import ExitStack

import pytest

from tests.faults import mixed
from tests.faults.traffic import Feeder, copies, event
from tests.metric_names import OVERLAP
from tests.servers.kafka import Kafka
from tests.servers.monitor import Monitor
from tests.servers.process import get, wait_for

REPEATED_SECONDS = 5


@pytest.mark.parametrize(
    ("events", "per_second", "clean", "kills", "outages"),
    [
        pytest.param(20_000, 300, 3, 1, 1, id="quick"),
        pytest.param(1_000_000, 1_500, 20, 20, 5, id="million", marks=pytest.mark.long),
    ],
)
def test_none_missing_and_repeats_only_after_a_crash(
    tmp_path, reranker_model, events, per_second, clean, kills, outages
):
    rng = random.Random(0)
    with ExitStack() as stack:
        broker = stack.enter_context(Kafka(tmp_path))
        kafka = broker.client()
        topic, results = kafka.topic(6), kafka.topic()
        settings = {
            "kafka": {"results_topic": results},
            "events": mixed.SETTINGS,
            "reranker": {"model": str(reranker_model)},
        }
        replicas = [
            stack.enter_context(Monitor(tmp_path, kafka, topic, **settings)) for _ in range(3)
        ]
        feeder = stack.enter_context(
            Feeder(kafka, topic, per_second, lambda number: mixed.records_of(mixed.whole(number)))
        )
        for _ in range(clean):
            leaving = rng.sample(replicas, rng.choice([1, 2]))
            feeder.send(per_second)  # so that work is in flight
            assert [replica.stop() for replica in leaving] == [0] * len(leaving)
            time.sleep(rng.uniform(0, 2))
            for replica in leaving:
                replica.start()
        after_clean = feeder.settle()
        for _ in range(kills):
            time.sleep(rng.uniform(1, 3))
            victim = rng.choice(replicas)
            victim.kill()
            victim.start()
        after_kills = feeder.settle()
        for number in range(outages):
            time.sleep(rng.uniform(1, 3))
            broker.kill() if number % 2 == 0 else broker.stop()
            broker.start()
            for replica in replicas:
                wait_for(lambda replica=replica: get(f"{replica.url}/readyz"), 180)
        feeder.per_second = 0
        feeder.send(max(0, events - feeder.sent))
        time.sleep(0.2)
        total = feeder.settle()
        assert [replica.process.poll() for replica in replicas] == [None] * 3
        found = copies(kafka, results)
        unanswered = sum(OVERLAP in r["skipped"] for r in kafka.results(results))
    phases = [range(after_clean), range(after_clean, after_kills), range(after_kills, total)]
    repeats = [sum(found[number] - 1 for number in phase) for phase in phases]
    print(f"{total} events; repeats after clean stops, kills and broker restarts: {repeats}")
    print(f"{unanswered} were scored without their answer")
    assert found.keys() == set(range(total))
    assert repeats[0] == unanswered == 0
    assert repeats[1] <= kills * REPEATED_SECONDS * per_second


@pytest.mark.parametrize("seconds", [0, pytest.param(120, marks=pytest.mark.long)])
def test_an_outage_shows_in_readiness_not_liveness_and_passes_by_itself(tmp_path, seconds):
    with Kafka(tmp_path) as broker:
        kafka = broker.client()
        topic, results = kafka.topic(), kafka.topic()
        with Monitor(tmp_path, kafka, topic, kafka={"results_topic": results}) as monitor:
            kafka.send(topic, map(event, range(100)))
            wait_for(lambda: kafka.committed(topic, topic) == 100)
            broker.kill()
            back_at = time.monotonic() + seconds
            wait_for(lambda: monitor.total("broker_up") == 0)
            while True:
                assert get(f"{monitor.url}/healthz") == "ok\n"
                with pytest.raises(OSError, match="503"):
                    get(f"{monitor.url}/readyz")
                if time.monotonic() > back_at:
                    break
                time.sleep(2)
            broker.start()
            kafka.send(topic, map(event, range(100, 200)))
            monitor.wait_for_events(200)
            wait_for(lambda: get(f"{monitor.url}/readyz"))
            assert copies(kafka, results) == dict.fromkeys(range(200), 1)
            broker.kill()
            assert monitor.stop() == 0
