"""The installed chart's pods, run from the Dockerfile's wheel against real Kafka."""

import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.deploy.chart import CHART
from tests.deploy.node import Image, Pod
from tests.servers.process import free_port, listening, wait_for
from tests.servers.secure_kafka import PASSWORD, USER, SecureKafka

KEY = "sk-never-shown"
EVENT = {"user_input": "Which?", "retrieved_contexts": ["noise", "a useful text"]}


@pytest.fixture
def image():
    # Not tmp_path, which no other user may enter.
    with tempfile.TemporaryDirectory() as root:
        Path(root).chmod(0o755)
        yield Image(Path(root)).build()


@pytest.fixture
def broker(tmp_path):
    with SecureKafka(tmp_path) as server:
        yield server


def test_the_pods_work(cluster, image, broker, judge_server, collector, tmp_path):
    namespace, client, port = cluster.namespace(), broker.client(), free_port()
    topic, results = client.topic(2), client.topic(1)
    files = {name: (tmp_path / name).read_text() for name in ("ca.crt", "client.crt", "client.key")}
    secrets = {"kafka": files | {"username": USER, "password": f"{PASSWORD}\n"}}
    secrets["judge"] = {"OPENAI_API_KEY": KEY}
    golden = {"golden.jsonl": json.dumps({"user_input": "Which?", "reference_contexts": ["noise"]})}

    def made(kind, name, **content):
        metadata = {"name": name, "namespace": namespace}
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **content}

    cluster.apply(
        made("ConfigMap", "golden", data=golden),
        *(made("Secret", name, stringData=data) for name, data in secrets.items()),
    )
    kafka = {"bootstrap_servers": broker.listeners["LOGIN"], "topic": topic}
    values = {
        "image": {"repository": "ragmeter"},
        "config": {
            "kafka": kafka | {"results_topic": results},
            "judge": judge_server.settings(sample_rate=1),
            "http": {"port": port},
        },
        "secrets": {
            "env": ["judge"],
            "kafkaUser": {"name": "kafka"},
            "kafkaCa": {"name": "kafka"},
            "kafkaCertificate": {"name": "kafka", "certKey": "client.crt", "keyKey": "client.key"},
        },
        "goldenSet": {"configMap": "golden"},
        "otlp": {"endpoint": collector.endpoints["http"]},
    }
    where = f"--namespace={namespace}"
    cluster.succeed("helm", "install", "ragmeter", CHART, where, "--values=-", document=values)
    objects = cluster.objects(namespace, "deployment,configmap,secret")
    spec = objects["Deployment", "ragmeter"]["spec"]["template"]["spec"]

    with Pod(image, spec, objects, tmp_path) as pod:
        assert psutil.Process(pod.process.pid).uids().effective == (os.getuid() or 65532)
        wait_for(lambda: pod.probe("readinessProbe"))
        assert pod.probe("livenessProbe") == "ok\n"
        assert not listening(port), "it listens on the pod's address alone"
        client.send(topic, [EVENT])
        scores = {}
        for result in client.results(results, at_least=3):
            scores |= {metric: score["value"] for metric, score in result["scores"].items()}
        assert scores["non_llm_context_precision_with_reference"] == 1
        assert scores["context_relevance"] == 0.5
        assert 0 < scores["reranker_context_relevance"] < 1, "the image holds the default model"
        assert 'outcome="scored"' in pod.get("/metrics")
        inspected = pod.execute("inspect")
        assert "because 1" in inspected.stdout, inspected.stderr
        assert pod.stop() == 0
    assert wait_for(collector.spans)

    with ThreadPoolExecutor() as threads:
        test = threads.submit(cluster.succeed, "helm", "test", "ragmeter", where, "--timeout=3m")
        (hook,) = wait_for(lambda: cluster.objects(namespace, "pod")).values()
        check = Pod(image, hook["spec"], objects, tmp_path).launch()
        status = {"status": {"phase": "Failed" if check.process.wait(120) else "Succeeded"}}
        patch = ["--subresource=status", "--type=merge", f"--patch={json.dumps(status)}"]
        cluster.succeed("kubectl", "patch", "pod", hook["metadata"]["name"], where, *patch)
        assert check.process.returncode == 0, check.log
        assert "Succeeded" in test.result()
    assert f"{USER} with SCRAM-SHA-512, over TLS" in check.log
    for secret in (PASSWORD, KEY):
        assert secret not in pod.log + check.log + inspected.stdout + inspected.stderr
    assert not [path for path in image.root.glob("[eo]*/**/*") if path.stat().st_uid != os.getuid()]
