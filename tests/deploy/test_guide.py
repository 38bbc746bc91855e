"""The code, commands and values that the deployment docs give."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest
import yaml

from ragmeter.app.demo.broker import EmbeddedBroker
from ragmeter.settings import Settings, read_layers
from tests import metric_names as metrics
from tests.deploy.chart import CHART, render
from tests.paths import ROOT
from tests.servers.kafka import EmbeddedClient
from tests.servers.monitor import Monitor
from tests.servers.process import free_port


def blocks(page, language):
    text = (ROOT / "docs" / f"{page}.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run_service(brokers, requests):
    (code,) = blocks("deployment", "python")
    command, env = [sys.executable, "-c", code + requests], os.environ | {"KAFKA_BROKERS": brokers}
    return subprocess.check_output(command, env=env, timeout=60)


def test_the_services_lines_send_an_event_that_is_scored(tmp_path):
    broker = EmbeddedBroker()
    kafka = EmbeddedClient(broker.address)
    topic = kafka.topic(name="retrieval-events")
    answer = "Refunds reach your account within a week."
    run_service(broker.address, f"report('When?', [{answer!r}, 'Opening hours'], {answer!r})")
    with Monitor(tmp_path, kafka, topic) as monitor:
        monitor.wait_for_events(1)
        assert monitor.total("score_sum", pipeline="support", metric=metrics.OVERLAP) > 0.8


def test_the_services_lines_neither_wait_nor_fail_without_kafka():
    requests = """
for size in [2_000_000] + [100_000] * 1_000:
    report("When?", ["x" * size], "Soon.")
print(len(producer))
"""
    queued = json.loads(run_service(f"127.0.0.1:{free_port()}", requests))
    assert 0 < queued < 400


def test_the_install_command():
    (command,) = (block for block in blocks("deployment", "sh") if block.startswith("helm install"))
    _, _, release, chart, *flags = shlex.split(command.replace("\\\n", ""))
    assert ROOT / chart == CHART
    assert ("Deployment", "ragmeter") in render(*flags, release=release, required=())


@pytest.mark.parametrize("page", ["deployment", "chart", "security"])
def test_the_values(page, tmp_path, monkeypatch):
    examples = blocks(page, "yaml")
    assert examples
    for example in examples:
        objects = render(values=yaml.safe_load(example))
        file = tmp_path / "ragmeter.yaml"
        file.write_text(objects["ConfigMap", "ragmeter"]["data"]["ragmeter.yaml"])
        (container,) = objects["Deployment", "ragmeter"]["spec"]["template"]["spec"]["containers"]
        with monkeypatch.context() as pod:
            for variable in container["env"]:
                if "secretKeyRef" in variable.get("valueFrom", {}):
                    pod.setenv(variable["name"], "from a Secret")
            Settings.of(*read_layers(file, ()))
