"""librdkafka's in-process cluster, which speaks the real wire protocol on loopback."""

from confluent_kafka import Producer


class EmbeddedBroker:
    """Runs for as long as it is referenced. Topics appear on first use."""

    def __init__(self) -> None:
        self._host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        (broker,) = self._host.list_topics(timeout=30).brokers.values()
        self.address = f"{broker.host}:{broker.port}"

    def create(self, topic: str) -> None:
        self._host.list_topics(topic, timeout=30)
