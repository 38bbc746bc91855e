"""From events on Kafka to a notification, with each minute of the rules shortened to a second."""

import itertools
import json
import random
import signal
import threading
from contextlib import contextmanager

from ragmeter.rules.files import write
from ragmeter.rules.options import Options
from tests.servers.alertmanager import Alertmanager
from tests.servers.monitor import Monitor
from tests.servers.process import in_background, wait_for
from tests.servers.prometheus import Prometheus

# The chances of each rank for the one relevant chunk. Mean AP is 0.86 and 0.61, above the floor.
HEALTHY, DEGRADED = [15, 3, 2], [6, 7, 7]


@contextmanager
def traffic(kafka, topic, ranks):
    """Sends about 200 events a second for each pipeline in `ranks`, which may change meanwhile."""
    done, rng = threading.Event(), random.Random(0)

    def send():
        producer = kafka.producer()
        while not done.wait(0.1):
            for pipeline, _ in itertools.product(ranks, range(20)):
                event = {
                    "pipeline": pipeline,
                    "retrieved_context_ids": ["a", "b", "c"],
                    "reference_context_ids": rng.choices("abc", ranks[pipeline]),
                }
                producer.produce(topic, json.dumps(event))
            producer.poll(0)
        producer.flush(30)

    with in_background(send, done):
        yield


def test_a_regression_is_notified_once_and_resolved(apache_kafka, tmp_path):
    topic = apache_kafka.topic()
    ranks = {"support": HEALTHY, "search": HEALTHY}
    with (
        Alertmanager(tmp_path) as alertmanager,
        Monitor(tmp_path, apache_kafka, topic) as monitor,
        traffic(apache_kafka, topic, ranks),
    ):
        config = {
            "rule_files": ["rules/recording-*.yaml", "rules/prometheus-*.yaml"],
            "alerting": {
                "alertmanagers": [{"static_configs": [{"targets": [alertmanager.address]}]}]
            },
        }
        notifications = alertmanager.notifications
        with Prometheus(tmp_path, [monitor.address], config) as prometheus:
            # Finding its targets takes Prometheus five seconds, which here would be an outage.
            wait_for(lambda: prometheus.value("up"))
            write(tmp_path / "rules", Options(speed=60))
            prometheus.process.send_signal(signal.SIGHUP)
            history = "min(ragmeter:baseline:seconds)"
            wait_for(lambda: (prometheus.value(history) or 0) >= 1800, interval=0.5)
            assert notifications == []

            ranks["support"] = DEGRADED
            wait_for(lambda: notifications)
            ranks["support"] = HEALTHY
            wait_for(lambda: notifications[-1]["status"] == "resolved")

            groups = prometheus.api("rules")["groups"]
            assert {rule["health"] for group in groups for rule in group["rules"]} == {"ok"}

    assert [notification["status"] for notification in notifications] == ["firing", "resolved"]
    [alert] = notifications[0]["alerts"]
    assert alert["labels"] == {
        "alertname": "RagmeterPrecisionDrift",
        "job": "ragmeter",
        "pipeline": "support",
        "severity": "critical",
    }
    fell = "the mean score of id_based_average_precision fell from 0.8"
    assert f"In pipeline support, {fell}" in alert["annotations"]["description"]
