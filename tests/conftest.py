import os
import re

import pytest

from ragmeter.app.demo.broker import EmbeddedBroker
from ragmeter.settings.reranker import RerankerSettings
from tests.paths import ROOT
from tests.servers import kafka as kafka_server
from tests.servers.collector import Collector
from tests.servers.judge import ScriptedJudge


def pytest_configure():
    """The developer's own settings must not reach a test."""
    for name in list(os.environ):
        if name.startswith("OTEL_") or re.match("RAGMETER_(?!TEST_)", name):
            del os.environ[name]
    # Nor a model that they have fetched. Tests that want the reranker name its folder.
    os.environ["HF_ASSETS_CACHE"] = str(ROOT / "tests/no-fetched-models")


@pytest.fixture(scope="session")
def reranker_model(tmp_path_factory):
    """The default model's folder. Only the first run on a machine downloads it."""
    from ragmeter.reranker.fetch import fetch

    return fetch(RerankerSettings().model, tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="session")
def apache_kafka(tmp_path_factory):
    """A client of a shared broker. A test that stops its broker starts its own."""
    with kafka_server.Kafka(tmp_path_factory.mktemp("kafka")) as server:
        yield server.client()


@pytest.fixture(scope="session")
def kafka(request):
    """Apache Kafka, or the embedded broker where that is not installed."""
    if kafka_server.installed() or os.getenv("CI") == "true":
        yield request.getfixturevalue("apache_kafka")
    else:
        broker = EmbeddedBroker()
        yield kafka_server.EmbeddedClient(broker.address)


@pytest.fixture
def collector(tmp_path):
    with Collector(tmp_path) as server:
        yield server


@pytest.fixture
def judge_server():
    with ScriptedJudge() as server:
        yield server
