"""`ragmeter explain` against a real broker."""

import json
import time
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from ragmeter.app import explanation
from ragmeter.app.cli import main
from ragmeter.app.topic_samples import Effort
from tests.library import traffic

HOUR = 3600
NOW = int(time.time())
CHANGE = NOW - HOUR


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    """Far fewer events than the topic has, and as much time as they take."""
    for name, events in {"OVERVIEW": 500, "CLOSER_LOOK": 300, "SIDE": 1000}.items():
        monkeypatch.setattr(explanation, name, Effort(events, 200))
    monkeypatch.setattr("ragmeter.app.topic_samples.VERDICTS_SECONDS", 200)


def timed(events, start, end, **fields):
    return [
        (start + (end - start) * n / len(events), each | fields) for n, each in enumerate(events)
    ]


def send(kafka, topic, records):
    producer = kafka.producer()
    for moment, value in sorted(records, key=lambda record: record[0]):
        producer.produce(topic, json.dumps(value), timestamp=int(moment * 1000))
    assert producer.flush(120) == 0


def explain(kafka, topic, *flags):
    where = {"bootstrap_servers": kafka.address, "topic": topic, "group_id": topic}
    flags += tuple(f"--set=kafka.{key}={value}" for key, value in where.items())
    return CliRunner().invoke(main, ["explain", *flags])


def reports(*arguments):
    run = explain(*arguments, "--format=json")
    assert run.exit_code == 0, run.output
    return json.loads(run.stdout)["pipelines"]


def changed_at(report):
    return datetime.fromisoformat(report["changed_at"]).timestamp()


@pytest.fixture(scope="module")
def topic(apache_kafka):
    topic, start = apache_kafka.topic(3), NOW - 5 * HOUR
    records = timed(traffic(size=6000), start, CHANGE, pipeline="support")
    records += timed(traffic("missing", 1, 1500), CHANGE, NOW, pipeline="support")
    records += timed(traffic(seed=2, size=2500), start, NOW, pipeline="calm")
    send(apache_kafka, topic, [*records, (start, {"not": "an event"})])
    return topic


def test_it_finds_the_change_and_its_cause_and_moves_no_offset(apache_kafka, topic):
    found = reports(apache_kafka, topic)
    support, calm = found.values()
    assert list(found) == ["support", "calm"]
    assert changed_at(support) == pytest.approx(CHANGE, abs=300)
    assert (support["verdict"], support["causes"][0]["kind"]) == ("worse", "missing_documents")
    assert (calm["verdict"], calm["causes"], calm.get("changed_at")) == ("same", [], None)
    assert "No time stands out" in calm["summary"]
    assert apache_kafka.committed(topic, topic) == 0


def test_several_topics_are_read_as_one(apache_kafka):
    old, new = apache_kafka.topic(), apache_kafka.topic()
    send(apache_kafka, old, timed(traffic(size=2000), NOW - 3 * HOUR, CHANGE))
    send(apache_kafka, new, timed(traffic("twice", 1, 1000), CHANGE, NOW))
    [report] = reports(apache_kafka, f"{old},{new}").values()
    assert changed_at(report) == pytest.approx(CHANGE, abs=300)
    assert report["causes"][0]["kind"] == "duplicates"


def test_a_given_time_is_used(apache_kafka, topic, tmp_path):
    at, page = datetime.fromtimestamp(CHANGE - HOUR, UTC), tmp_path / "page.html"
    flags = f"--at={at.isoformat()}", f"--until={CHANGE}", "--pipeline=support", f"--html={page}"
    run = explain(apache_kafka, topic, *flags)
    assert run.stdout.startswith(f"support: same, changed at {at:%Y-%m-%dT%H:%M:%SZ}\n")
    assert "over time (UTC)" in page.read_text()


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--pipeline=suport", "--since=90m"], 1, "other pipelines: calm, support"),
        (["--until=2d"], 1, "no event in that time"),
        (["--at=2h", "--since=1h"], 2, "--since must be earlier than --at"),
    ],
)
def test_errors(apache_kafka, topic, flags, status, said):
    run = explain(apache_kafka, topic, *flags)
    assert (run.exit_code, run.stdout) == (status, "")
    assert said in run.stderr


def test_events_that_were_loaded_later_go_by_their_own_times(apache_kafka):
    topic, day = apache_kafka.topic(1), NOW - 24 * HOUR
    events = timed(traffic(size=300) + traffic("twice", 1, 150), day, day + 3 * HOUR)
    loaded = [each | {"timestamp": moment} for moment, each in events]
    send(apache_kafka, topic, timed(loaded, NOW - 10, NOW))
    for flags in [], [f"--at={day + 2 * HOUR}"]:
        [report] = reports(apache_kafka, topic, *flags).values()
        assert changed_at(report) == pytest.approx(day + 2 * HOUR, abs=300)
        assert report["causes"][0]["kind"] == "duplicates"


def test_published_verdicts_are_weighted_and_the_judge_is_not_called(
    apache_kafka, topic, judge_server
):
    def judged(number, value, chance):
        score = {"value": value, "passed": value > 0, "verdicts": [value]}
        source = {"topic": topic, "partition": 9, "offset": number}
        names = {"event_id": number, "pipeline": "support", "kind": "judged", "source": source}
        return names | {
            "scores": {"context_relevance": score},
            "skipped": {},
            "sample_chance": chance,
        }

    before = [judged(n, 1, 0.1) for n in range(60)]
    after = [judged(100 + n, n % 2, 0.3 if n % 2 else 0.1) for n in range(60)]
    results = apache_kafka.topic(2)
    send(apache_kafka, results, timed(before, CHANGE - HOUR, CHANGE) + timed(after, CHANGE, NOW))
    flags = (
        f"--set=kafka.results_topic={results}",
        f"--set=judge={json.dumps(judge_server.settings())}",
    )
    [report] = reports(apache_kafka, topic, "--pipeline=support", f"--at={CHANGE}", *flags).values()
    relevance = report["metrics"]["context_relevance"]
    assert (relevance["before"], relevance["after"]) == pytest.approx((1, 0.25))
    assert report["summary"].startswith("context_relevance fell from 1.000 to 0.250")
    assert not judge_server.requests


def test_it_shows_what_users_disliked(apache_kafka):
    topic, events = apache_kafka.topic(2), traffic(size=200)
    records = timed(events, CHANGE - 600, CHANGE + 600, pipeline="support")
    feedback = {"event_id": events[-1]["event_id"], "feedback": "thumbs_down"}
    send(apache_kafka, topic, [*records, (NOW - 1, feedback)])
    output = explain(apache_kafka, topic, f"--at={CHANGE}").stdout
    assert f"Disliked by users\n{events[-1]['user_input']}" in output
    assert "default" not in output
