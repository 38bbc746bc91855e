"""`ragmeter check` against real servers."""

import json
import os
import re
import subprocess

import pytest

from ragmeter.app.checks.collector import check_collector
from ragmeter.app.checks.judge import check_judge
from ragmeter.settings import Settings
from tests import metric_names as metrics
from tests.servers.judge import Answer, verdicts
from tests.servers.monitor import RAGMETER
from tests.servers.process import free_port
from tests.traces import spans

SECRET = "sk-never-shown"
EVENT = {
    "user_input": "Is order 4711 late?",
    "response": "The parcel left the warehouse today.",
    "retrieved_contexts": ["The parcel left the warehouse today.", "Opening hours\x9b"],
}


class Check:
    def __init__(self, address, topic, *flags, env=None, **settings):
        kafka = {"bootstrap_servers": address, "topic": topic, "group_id": topic}
        settings["kafka"] = kafka | settings.get("kafka", {})
        flags += tuple(f"--set={name}={json.dumps(value)}" for name, value in settings.items())
        command, env = [RAGMETER, "check", *flags], os.environ | (env or {})
        run = subprocess.run(command, capture_output=True, text=True, env=env)
        self.status, self.output = run.returncode, run.stdout + run.stderr
        found = re.findall(r"^(\w{2,4})  +(\S+(?: topics)?)  +(.*)", run.stdout, re.MULTILINE)
        self.lines = {subject: f"{state} {text}" for state, subject, text in found}


def test_all_is_well(kafka, collector, judge_server):
    topic, results = kafka.topic(), kafka.topic()
    kafka.send(topic, [EVENT, EVENT, EVENT | {"reference": "Yes."}, b"{"])
    judge_server.script = lambda body: verdicts(body, lambda *_: True)
    check = Check(
        kafka.address,
        topic,
        "--show-prompt",
        env=collector.variables(),
        kafka={"results_topic": results},
        judge=judge_server.settings(redact=[r"\d{4}"]),
    )
    assert check.status == 0, check.output
    for subject in ("settings", "broker", "authentication", "topic", "output topics"):
        assert check.lines[subject].startswith("ok")
    assert check.lines["judge"].startswith("ok scripted answered in")
    assert check.lines["collector"] == "ok accepts spans"
    assert check.lines["events"] == "ok 3 of the newest 3 can be scored"
    assert check.lines["refused"].startswith(f"warn 1 as not_json, such as {topic}:")
    assert check.lines[metrics.OVERLAP] == "ok 3 of 3"
    assert check.lines[metrics.PRECISION] == "ok 1 of 3; 2 without reference"
    assert check.lines[metrics.STRING_AP] == "off 0 of 3; 3 without reference_contexts"
    assert check.lines[metrics.ID_AP].endswith("retrieved_context_ids and reference_context_ids")
    assert '"question": "Is order [redacted] late?"' in check.output
    assert r'"passages": {"1": "Opening hours\x9b"}' in check.output
    (request,) = judge_server.requests
    assert request["messages"][0]["content"] in check.output
    assert "order" not in request["messages"][1]["content"]
    assert kafka.committed(topic, topic) == 0
    assert collector.spans() == list(kafka.records(results)) == []


def test_each_failure_says_what_to_change(apache_kafka):
    closed = f"127.0.0.1:{free_port()}"
    env = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://user:{SECRET}@{closed}",
        "OTEL_EXPORTER_OTLP_HEADERS": f"authorization={SECRET}",
        "OTEL_EXPORTER_OTLP_TIMEOUT": "1",
    }
    prometheus, outputs = f"--prometheus=http://u:{SECRET}@{closed}", {"dead_letter_topic": "lost"}
    check = Check(apache_kafka.address, "absent", prometheus, env=env, kafka=outputs)
    assert check.status == 1
    assert check.lines["topic"].endswith("does not exist; create it, or correct kafka.topic")
    assert check.lines["output topics"].endswith("correct kafka.dead_letter_topic")
    assert check.lines["collector"].startswith("FAIL did not accept an export; check OTEL_")
    assert check.lines["prometheus"].startswith("FAIL cannot be reached")
    assert SECRET not in check.output


def test_without_a_broker_the_rest_is_still_tried():
    check = Check(f"127.0.0.1:{free_port()}", "events", "--show-prompt")
    assert check.status == 1
    assert "is unreachable; check kafka.bootstrap_servers" in check.lines["broker"]
    assert check.lines["topic"] == "skip needs a connection"
    assert check.lines["judge"].startswith("off set judge.model")
    assert "context_utilization of an example" in check.output


@pytest.mark.parametrize(
    ("kafka", "said"),
    [({"topc": "x"}, "did you mean topic?"), ({"tls": {"ca_file": "absent"}}, "No such file")],
)
def test_wrong_settings(kafka, said):
    check = Check(f"127.0.0.1:{free_port()}", "events", kafka=kafka)
    assert check.status == 2
    assert said in check.lines["settings"]


@pytest.mark.parametrize(
    ("records", "said"),
    [
        ([], "warn the topic holds none yet"),
        ([{"question": "?"}], "FAIL no recent record is an event"),
        ([EVENT | {"response": " ", "user_input": None}], "FAIL 0 of the newest 1 can be scored"),
        ([EVENT | {"timestamp": "2020-01-01T00:00Z"}], "warn 1 of the newest 1 can be scored, but"),
    ],
)
def test_events_that_would_leave_the_alerts_blind(kafka, records, said):
    topic = kafka.topic()
    kafka.send(topic, records)
    check = Check(kafka.address, topic)
    assert check.lines["events"].startswith(said)
    assert check.status == said.startswith("FAIL")


def test_a_pipeline_that_repeats_a_few_questions_is_named(kafka):
    topic, labelled = kafka.topic(), {"pipeline": "golden", "reference": "Yes."}
    kafka.send(topic, [EVENT | {"pipeline": "trial"}, EVENT | labelled] * 100)
    check = Check(kafka.address, topic)
    assert check.lines["repeats"].startswith("warn trial repeats a few questions (1)")
    assert "golden repeats" not in check.output


def test_it_says_how_to_get_the_model_and_what_the_model_cannot_read(kafka, reranker_model):
    topic, asked = kafka.topic(), EVENT | {"response": None}
    kafka.send(topic, [asked, asked | {"user_input": "订单晚点了吗？"}])
    check = Check(kafka.address, topic)
    assert check.status == 0
    assert check.lines["reranker"].startswith("warn no model yet; run `ragmeter fetch-model`")
    assert check.lines[metrics.LEXICAL] == "ok 2 of 2"
    assert check.lines[metrics.RERANKED] == "off 2 of 2; run `ragmeter fetch-model`"
    check = Check(kafka.address, topic, reranker={"model": str(reranker_model)})
    assert check.lines["reranker"] == f"ok {reranker_model} loads"
    assert check.lines[metrics.RERANKED] == "ok 1 of 2; 1 skipped as unsupported_language"


def test_traces_are_joined_and_their_gaps_named(kafka):
    topic = kafka.topic()
    answer = spans.span(3, 1, (1, 2), spans.llm(EVENT["response"]))
    whole = spans.span(2, 1, (0, 1), spans.retriever(EVENT["retrieved_contexts"]))
    hidden = spans.span(2, 1, (0, 1), spans.retriever(["__REDACTED__"]), trace=2)
    kafka.send(topic, [spans.as_protobuf([span]) for span in (whole, answer, hidden)], partition=0)
    line = Check(kafka.address, topic).lines[metrics.OVERLAP]
    assert line == "ok 1 of 2; 1 without retrieved_contexts (redacted) and response"


def test_the_golden_set_supplies_references(kafka, tmp_path):
    topic, golden = kafka.topic(), tmp_path / "golden.jsonl"
    golden.write_text(json.dumps({"user_input": EVENT["user_input"], "reference_contexts": ["x"]}))
    kafka.send(topic, [EVENT])
    scoring = {"golden_set": str(golden), "metrics": [metrics.STRING_AP]}
    check = Check(kafka.address, topic, scoring=scoring)
    assert check.lines[metrics.STRING_AP] == "ok 1 of 1"
    assert check.lines[metrics.OVERLAP] == "off add it to scoring.metrics"


@pytest.mark.parametrize(
    ("script", "state", "said"),
    [
        (lambda _: Answer(SECRET, status=401), "FAIL", "unauthorized; check the provider's key"),
        (lambda _: Answer(SECRET, status=404), "FAIL", "check judge.model"),
        (lambda _: Answer(delay=60), "FAIL", "raise judge.timeout"),
        (lambda _: "Who knows?", "FAIL", "the reply held no verdict"),
        (lambda body: verdicts(body, lambda *_: False), "warn", "rejected a relevant passage"),
    ],
)
async def test_a_judge_that_does_not_work(judge_server, script, state, said):
    judge_server.script = script
    timeout = 1 if "timeout" in said else 60
    finding = await check_judge(Settings.of({"judge": judge_server.settings(timeout=timeout)}))
    assert finding.state == state
    assert said in finding.text
    assert SECRET not in finding.text


async def test_a_collector_over_grpc_and_on_the_wrong_port(collector, monkeypatch):
    for name, value in collector.variables("grpc").items():
        monkeypatch.setenv(name, value)
    assert (await check_collector()).state == "ok"
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "1")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf")
    assert (await check_collector()).state == "FAIL"
