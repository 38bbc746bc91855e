"""Input and neighbours that would take the monitor down if they could."""

import random
import socket
import time

import pytest

from ragmeter.model.slots import IDLE_SECONDS, Slots
from tests.faults.traffic import copies, event
from tests.servers.kafka import LARGE_RECORDS
from tests.servers.monitor import Monitor
from tests.servers.process import get, wait_for
from tests.servers.prometheus import Prometheus


def test_a_flood_of_names_stays_at_the_cap_and_hides_no_steady_pipeline(kafka, tmp_path):
    topic, flood = kafka.topic(), 100_000

    def steady(name):
        return [event(0, pipeline=name, labels={"tenant": name})] * 50

    def strays(numbers):
        return [event(0, pipeline=f"p{n}", labels={"tenant": f"t{n}"}) for n in numbers]

    with Monitor(tmp_path, kafka, topic, prometheus={"labels": ["tenant"]}) as monitor:
        # These series come with the first answer about the lag, which may be later than an event.
        wait_for(lambda: sum("consumer_lag" in s.name for s in monitor.samples()) == 4)
        sent = 0
        for batch in (
            steady("old"),
            strays(range(1_000)),
            strays(range(1_000, flood)),
            steady("new"),
        ):
            series_before = len(monitor.samples())
            for start in range(0, len(batch), 20_000):  # the embedded broker keeps little
                kafka.send(topic, part := batch[start : start + 20_000])
                wait_for(lambda: monitor.total("events_total") == sent + len(part), interval=1)  # noqa: B023
                sent += len(part)
            if len(batch) > 1_000:
                assert len(monitor.samples()) == series_before
        assert (
            len({s.labels.get("pipeline") for s in monitor.samples()} - {None, "_unknown"}) == 101
        )
        assert monitor.total("events_total", pipeline="old") == 50
        assert monitor.total("events_total", pipeline="new") == 41
        assert monitor.total("label_scores_total", tenant="new") > 0
        assert monitor.total("label_overflow_total", label="pipeline") == flood - 99 + 9


def test_an_established_name_gives_way_only_after_a_day_of_silence():
    slots = Slots(1, str.upper)
    assert [slots.use("old", now=0) for _ in range(10)] == ["OLD"] * 10
    assert [slots.use("new", now=60) for _ in range(30)] == [None] * 30
    assert [slots.use("new", now=IDLE_SECONDS + 1) for _ in range(10)][-1] == "NEW"


def test_hostile_names_stay_text_in_prometheus_and_the_log(kafka, tmp_path):
    topic, name = kafka.topic(), 'a"} 1\nragmeter_broker_up{x="\\ # {{渡😀}} \x1b[2J\r<b>'
    with (
        Monitor(tmp_path, kafka, topic, prometheus={"labels": ["tenant"]}) as monitor,
        Prometheus(tmp_path, [monitor.address]) as prometheus,
    ):
        kafka.send(topic, [event(name, pipeline=name, labels={"tenant": name}), {name: name}])
        kafka.send(topic, [event(1, pipeline="nul\0byte", labels={"tenant": "nul\0byte"})])
        wait_for(lambda: prometheus.value("sum(ragmeter_events_total)") == 3)
        assert name in prometheus.api("label/pipeline/values")
        assert name in prometheus.api("label/tenant/values")
        assert prometheus.value("count(ragmeter_broker_up)") == 1
    assert all(line["event"] for line in monitor.logs())


def test_the_largest_real_events_hold_up_neither_scrapes_nor_heartbeats(apache_kafka, tmp_path):
    kafka, topic, results = (
        apache_kafka,
        apache_kafka.topic(1, config=LARGE_RECORDS),
        apache_kafka.topic(),
    )
    rng = random.Random(0)
    texts = ["".join(rng.choices("etaoin shrdlu", k=20_000)) for _ in range(204)]
    large = {
        "retrieved_contexts": texts[:200],
        "reference_contexts": texts[199:],
        "response": texts[0],
    }
    with Monitor(tmp_path, kafka, topic, kafka={"results_topic": results}) as monitor:
        kafka.send(topic, [event(0, **large)])
        answers = 0
        while monitor.total("events_total") == 0:
            answers += get(f"{monitor.url}/healthz") == "ok\n"
            time.sleep(0.02)
    (result,) = kafka.results(results)
    verdicts = result["scores"]["non_llm_context_precision_with_reference"]["verdicts"]
    assert verdicts == [0] * 199 + [1]
    assert answers >= 10
    assert monitor.log.count("partitions assigned") == 1


@pytest.mark.parametrize("state", ["dead", "silent"])
def test_a_failing_collector_costs_only_counted_spans(kafka, tmp_path, state):
    topic, results = kafka.topic(), kafka.topic()
    with socket.socket() as collector:
        collector.bind(("127.0.0.1", 0))
        if state == "silent":
            collector.listen()
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.getsockname()[1]}",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "3",
            "OTEL_BSP_MAX_QUEUE_SIZE": "50",
        }
        with Monitor(tmp_path, kafka, topic, env, kafka={"results_topic": results}) as monitor:
            kafka.send(topic, map(event, range(2_000)))
            wait_for(lambda: monitor.total("spans_total") == 2_000)
            assert monitor.total("spans_total", outcome="queue_full") > 0
            assert monitor.total("spans_total", outcome="export_failed") > 0
            assert monitor.total("spans_total", outcome="exported") == 0
            assert monitor.stop() == 0
    assert copies(kafka, results) == dict.fromkeys(range(2_000), 1)
