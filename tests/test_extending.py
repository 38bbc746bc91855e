"""A new metric, sampled scorer or codec is one file. Each is dropped into a copy of the package."""

import json
import shutil
import subprocess

import pytest

from tests.paths import ROOT
from tests.servers.collector import attributes
from tests.servers.monitor import RAGMETER, Monitor
from tests.servers.process import wait_for

CHEAP = """
from ragmeter.metrics.scorer import CheapScorer
from ragmeter.model.metric import Metric

class Brevity(CheapScorer):
    metrics = [Metric(name="brevity", side="question", needs=("retrieved_contexts", "user_input"))]

    def verdicts(self, events):
        return [[int(len(chunk) < 6) for chunk in event.retrieved_contexts] for event in events]
"""
SAMPLED = """
from ragmeter.model.metric import Metric
from ragmeter.sampling.local import LocalScorer

class Oracle(LocalScorer):
    name, kind = "oracle", "foretold"
    metrics = [
        Metric(name="omen", side="question", needs=("retrieved_contexts",), sampled_by="oracle")
    ]

    def cores(self, settings):
        return 1

    def verdicts(self, event, metric):
        return [int(len(chunk) < 6) for chunk in event.retrieved_contexts]
"""
CODEC = """
from msgspec.structs import replace
from ragmeter.decode.codec import Codec

class Bars(Codec):
    order, reads = 10, bytes

    def decode(self, record):
        if record.value.startswith(b"BARS|"):
            _, question, *chunks = record.value.decode().split("|")
            return replace(record, value={"user_input": question, "retrieved_contexts": chunks})

class Wrapped(Codec):
    order, reads = 80, dict

    def decode(self, record):
        if "wrapped" in record.value:
            return replace(record, value=record.value["wrapped"])
"""
EVENT = {"user_input": "q", "retrieved_contexts": ["a long chunk", "short"]}
NEW = ["brevity", "omen"]


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(ROOT / "monitor/ragmeter", folder / "ragmeter")
    (package / "metrics/brevity.py").write_text(CHEAP)
    (package / "metrics/oracle.py").write_text(SAMPLED)
    (package / "decode/codecs/bars.py").write_text(CODEC)
    return {"PYTHONPATH": str(folder)}


def run(env, *arguments, stdin=None):
    done = subprocess.run(
        [RAGMETER, *arguments], env=env, input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_they_appear_in_score(env):
    options = ["--output=-", "--set=scoring.thresholds.omen.pass_mark=0.4"]
    done = run(env, "score", "-", *options, stdin=json.dumps({"wrapped": EVENT}))
    scores = json.loads(done.stdout)["scores"]
    assert scores["brevity"] == {"value": 0.5, "passed": False, "verdicts": [0, 1]}
    assert scores["omen"] == {"value": 0.5, "passed": True, "verdicts": [0, 1]}
    assert all(f"\n{metric} " in done.stderr for metric in NEW)


def test_they_appear_in_series_spans_results_and_check(env, kafka, collector, tmp_path):
    topic, results = kafka.topic(), kafka.topic()
    variables = env | collector.variables()
    with Monitor(tmp_path, kafka, topic, variables, kafka={"results_topic": results}) as monitor:
        kafka.send(topic, [b"BARS|q|a long chunk|short"])
        (span,) = wait_for(collector.spans)
        assert [monitor.total("score_sum", metric=metric) for metric in NEW] == [0.5, 0.5]
        assert monitor.total("oracle_events_total", outcome="judged") == 1
        assert monitor.total("oracle_sample_ratio") == 1
        assert monitor.total("judged_sums_total", metric="omen", measure="score", term="wy") == 0.5
        assert monitor.stop() == 0
    evaluations = list(map(attributes, span["events"]))
    values = {e["gen_ai.evaluation.name"]: e["gen_ai.evaluation.score.value"] for e in evaluations}
    assert [values[metric] for metric in NEW] == [0.5, 0.5]
    assert {"scored", "foretold"} <= {result["kind"] for result in kafka.results(results)}

    kafka.send(topic, [{"retrieved_contexts": ["no question"]}])
    settings = [f"--set=kafka.bootstrap_servers={kafka.address}", f"--set=kafka.topic={topic}"]
    lines = {" ".join(line.split()) for line in run(env, "check", *settings).stdout.splitlines()}
    assert {"ok brevity 1 of 2; 1 without user_input", "ok omen 2 of 2"} <= lines
