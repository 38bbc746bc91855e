"""From events on Kafka to a notification, with each minute of the rules shortened to a second."""

import itertools
import json
import random
import signal
import threading
from contextlib import contextmanager

import pytest

from ragmeter.rules.files import write
from ragmeter.rules.options import Options
from tests.corpora import make_events
from tests.servers.alertmanager import Alertmanager
from tests.servers.monitor import Monitor
from tests.servers.process import in_background, wait_for
from tests.servers.prometheus import Prometheus

# The chances of each rank for the one relevant chunk. Mean AP is 0.86 and 0.61, above the floor.
HEALTHY, DEGRADED = [15, 3, 2], [6, 7, 7]
PAGE = {
    "alertname": "RagmeterPrecisionDrift",
    "job": "ragmeter",
    "pipeline": "support",
    "severity": "critical",
}


@contextmanager
def traffic(kafka, topic, next_events):
    """Sends what `next_events` gives, ten times a second."""
    done = threading.Event()

    def send():
        producer = kafka.producer()
        while not done.wait(0.1):
            for event in next_events():
                producer.produce(topic, json.dumps(event))
            producer.poll(0)
        producer.flush(30)

    with in_background(send, done):
        yield


@contextmanager
def watched(kafka, folder, next_events, **settings):
    """Gives Alertmanager's notifications, once there is half an hour of baseline."""
    topic = kafka.topic()
    with (
        Alertmanager(folder) as alertmanager,
        Monitor(folder, kafka, topic, **settings) as monitor,
        traffic(kafka, topic, next_events),
    ):
        config = {
            "rule_files": ["rules/recording-*.yaml", "rules/prometheus-*.yaml"],
            "alerting": {
                "alertmanagers": [{"static_configs": [{"targets": [alertmanager.address]}]}]
            },
        }
        with Prometheus(folder, [monitor.address], config) as prometheus:
            # Finding its targets takes Prometheus five seconds, which here would be an outage.
            wait_for(lambda: prometheus.value("up"))
            write(folder / "rules", Options(speed=60))
            prometheus.process.send_signal(signal.SIGHUP)
            history = "min(ragmeter:baseline:seconds)"
            wait_for(lambda: (prometheus.value(history) or 0) >= 1800, interval=0.5)
            assert alertmanager.notifications == []
            yield alertmanager.notifications
            groups = prometheus.api("rules")["groups"]
            assert {rule["health"] for group in groups for rule in group["rules"]} == {"ok"}


def test_a_regression_is_notified_once_and_resolved(apache_kafka, tmp_path):
    ranks, rng = {"support": HEALTHY, "search": HEALTHY}, random.Random(0)

    def next_events():
        for pipeline, _ in itertools.product(ranks, range(20)):
            yield {
                "pipeline": pipeline,
                "retrieved_context_ids": ["a", "b", "c"],
                "reference_context_ids": rng.choices("abc", ranks[pipeline]),
            }

    with watched(apache_kafka, tmp_path, next_events) as notifications:
        ranks["support"] = DEGRADED
        wait_for(lambda: notifications)
        ranks["support"] = HEALTHY
        wait_for(lambda: notifications[-1]["status"] == "resolved")

    assert [notification["status"] for notification in notifications] == ["firing", "resolved"]
    [alert] = notifications[0]["alerts"]
    assert alert["labels"] == PAGE
    fell = "the mean score of id_based_average_precision fell from 0.8"
    assert f"In pipeline support, {fell}" in alert["annotations"]["description"]


@pytest.mark.long
def test_a_lost_half_of_the_index_pages_with_no_references_and_no_judge(
    apache_kafka, reranker_model, tmp_path
):
    def incident(change, seed):
        lines = make_events("xquad-en", 5000, change, f"--seed={seed}", generator="make_incident")
        return map(json.loads, lines)

    def pages():
        alerts = (alert for notification in notifications for alert in notification["alerts"])
        return [alert for alert in alerts if alert["labels"]["severity"] == "critical"]

    sources = [incident("none", 1), incident("half_index", 2)]
    settings = {
        "reranker": {"model": str(reranker_model)},
        "prometheus": {"labels": ["tenant", "index_version"]},
    }
    with watched(
        apache_kafka, tmp_path, lambda: itertools.islice(sources[0], 5), **settings
    ) as notifications:
        del sources[0]
        page, *_ = wait_for(pages)

    assert page["labels"] == PAGE
    assert "(reranker_context_relevance -0." in page["annotations"]["description"]
    assert "(lexical_context_relevance -0." in page["annotations"]["description"]
