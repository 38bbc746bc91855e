"""How every consumer and producer reaches the brokers."""

from typing import Any

from ragmeter.settings.kafka import KafkaSettings


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    return {
        "bootstrap_servers": [server.strip() for server in settings.bootstrap_servers.split(",")],
        "client_id": "ragmeter",
        "request_timeout_ms": 40_000,
        # How soon a new topic or partition is noticed.
        "metadata_max_age_ms": 10_000,
    }
