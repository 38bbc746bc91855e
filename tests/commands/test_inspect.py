"""`ragmeter inspect` against a real broker."""

import json
import re
import subprocess
import sys
import time
from collections import Counter
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from ragmeter import Meter, SettingsError
from ragmeter.app.cli import main
from ragmeter.app.inspection import Inspection, Selection
from ragmeter.decode.partition import StreamReader
from ragmeter.settings import Settings
from ragmeter.sources.kafka.diagnosis import reach
from ragmeter.sources.kafka.recent import Recent
from ragmeter.sources.kafka.spread import Spread
from tests.ranked import by_ids
from tests.servers.monitor import RAGMETER, Monitor
from tests.servers.process import free_port, wait_for

AP = "id_based_average_precision"


def event(name, ids, **fields):
    return by_ids(ids, event_id=name, **fields)


def inspect(address, topic, *flags):
    where = {"bootstrap_servers": address, "topic": topic, "group_id": topic}
    flags += tuple(f"--set=kafka.{key}={value}" for key, value in where.items())
    return subprocess.run([RAGMETER, "inspect", *flags], capture_output=True, text=True)


def shown(run):
    assert run.returncode == 0, run.stderr
    return re.findall(r"^\d\.\d\d \w+  pipeline \S+  event (\S+)", run.stdout, re.MULTILINE)


@pytest.fixture(scope="module")
def topic(kafka):
    topic = kafka.topic()
    kafka.send(topic, [event("old", "xyz")], timestamp=int((time.time() - 7200) * 1000))
    texts = {
        "retrieved_contexts": ["Opening hours", "Refunds take a week"],
        "user_input": "Refund?",
    }
    events = [
        event("perfect", "ab"),
        event("thin", "axyz"),
        event("second", "xa", pipeline="support", labels={"index": 7}, **texts),
        event("third", "xya", pipeline="support"),
        event("empty", ""),
        {"event_id": "bare", "retrieved_contexts": ["text"]},
        b"not an event",
    ]
    kafka.send(topic, events)
    return topic


def test_the_worst_come_first_and_offsets_stay(kafka, topic):
    run = inspect(kafka.address, topic)
    assert shown(run) == ["empty", "third", "second", "thin", "perfect"]
    assert run.stderr == "the worst 5 of 5 events; 1 had no score; 1 refused\n"
    lines = [line.strip() for line in run.stdout.splitlines()]
    first = lines.index(f"0.50 {AP}  pipeline support  event second")
    assert re.fullmatch(rf"at 20[-\d]+ [:\d]+ UTC  {topic}:\d:\d", lines[first + 1])
    assert lines[first + 2 : first + 8] == [
        "labels index=7",
        "also id_based_context_precision 0.50, lexical_context_relevance 0.50",
        "question Refund?",
        "wanted a, b",
        "1  no [x] Opening hours",
        "2 yes [a] Refunds take a week",
    ]
    assert "nothing was retrieved" in lines
    assert kafka.committed(topic, topic) == 0


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--since=3h", "--worst=2"], ["empty", "old"]),
        (["--pipeline=support"], ["third", "second"]),
        (["--until=90m"], ["old"]),
        (["--label=index=7"], ["second"]),
        (["--metric=id_based_context_precision"], ["thin", "third", "second", "perfect"]),
    ],
)
def test_choosing_events(kafka, topic, flags, expected):
    assert shown(inspect(kafka.address, topic, *flags)) == expected


def test_a_mistyped_pipeline_brings_up_the_real_ones(kafka, topic):
    run = inspect(kafka.address, topic, "--pipeline=suport")
    assert shown(run) == []
    assert "other pipelines: default, support" in run.stderr


@pytest.mark.parametrize(
    ("flag", "status", "said"),
    [
        ("--metric=context_precison", 2, "did you mean context_precision?"),
        ("--metric=context_precision", 2, "kafka.results_topic"),
        ("--since=soon", 2, "expected a duration"),
        ("--until=14:30", 2, "or a time such as"),
        ("--label=tenant", 2, "expected KEY=VALUE"),
        ("--worst=5", 1, "is unreachable"),
    ],
)
def test_errors(flag, status, said):
    run = inspect(f"127.0.0.1:{free_port()}", "events", flag)
    assert (run.returncode, run.stdout) == (status, "")
    assert said in run.stderr


def test_an_empty_retrieval_is_shown_even_without_a_score(kafka):
    topic = kafka.topic()
    kafka.send(topic, [event("poor", "xa"), {"user_input": "Anyone?", "retrieved_context_ids": []}])
    run = inspect(kafka.address, topic, "--worst=1")
    assert re.match(r"no score .*question Anyone\?\s+nothing was retrieved", run.stdout, re.DOTALL)


def test_text_stays_text_and_short(kafka):
    topic, text = kafka.topic(), "\x1b[2J[red]:smile:\n\u202e"
    fields = dict.fromkeys(("pipeline", "user_input", "response", "reference"), text)
    chunks = [text + "long " * 1000] * 30
    kafka.send(
        topic, [event(text, [text], labels={text: text}, retrieved_contexts=chunks, **fields)]
    )
    output = inspect(kafka.address, topic).stdout
    assert output.count(r"\x1b[2J[red]:smile: \u202e") == 28
    assert output.replace("\n", "").isprintable()
    assert "and 10 more chunks" in output
    assert output.count("long") < 20 * 60


def test_verdicts_come_from_the_results_topic_at_no_cost(kafka, judge_server, tmp_path):
    topic, results = kafka.topic(), kafka.topic()
    asked = {"user_input": "Which?", "retrieved_contexts": ["noise", "a useful text"]}
    judge = judge_server.settings(sample_rate=1)
    kafka.send(results, [b'"judged" by someone else', None])
    with Monitor(tmp_path, kafka, topic, kafka={"results_topic": results}, judge=judge):
        kafka.send(topic, [{"event_id": "e1", **asked}])
        wait_for(lambda: len(list(kafka.records(results))) == 4)
    calls = len(judge_server.requests)
    flags = [f"--set=kafka.results_topic={results}", f"--set=judge={json.dumps(judge)}"]
    run = inspect(kafka.address, topic, "--metric=context_relevance", *flags)
    assert shown(run) == ["e1"]
    assert re.search(
        r"0.50 context_relevance.*2 yes a useful text\s+judge yes because 1", run.stdout, re.DOTALL
    )
    assert len(judge_server.requests) == calls


def settings_of(broker, topic):
    return Settings.of({"kafka": {"bootstrap_servers": broker.address, "topic": topic}})


async def ids_in(settings, kind=Recent, **limits):
    recent = kind(await reach(settings.kafka), "topic", 280, **limits)
    read = StreamReader(settings.events).read
    return [e.event_id async for each in recent.deliveries() for e in read(each)[0]], recent


@pytest.fixture(scope="module")
def large(apache_kafka):
    """9,000 events in one partition, 1,000 in another, and none in the third."""
    topic = apache_kafka.topic(3)
    apache_kafka.send(topic, (event(n, "xa") for n in range(9_000)), partition=0)
    apache_kafka.send(topic, (event(n, "xa") for n in range(9_000, 10_000)), partition=1)
    return settings_of(apache_kafka, topic)


async def test_slices_cover_each_record_once_and_the_newest_first(large):
    ids, _ = await ids_in(large)
    assert sorted(ids) == list(range(10_000))
    ids, recent = await ids_in(large, slices=1)
    assert sorted(ids) == [*range(8_100, 9_000), *range(9_900, 10_000)]
    assert (recent.covered, recent.total) == (1_000, 10_000)


def test_it_stops_in_time_and_says_so(large, monkeypatch, capsys):
    """Time passes only with the reading: a second for every hundred events."""
    inspection = Inspection(large, Selection(None, [], None, None), 5, None)
    clock = SimpleNamespace(monotonic=lambda: inspection._worst.ranked / 100)
    monkeypatch.setattr("ragmeter.sources.kafka.recent.time", clock)
    inspection.read_topic()
    said = re.search(r"only the newest part: ([\d,]+) of 10,000 records", capsys.readouterr().err)
    assert 2_000 < int(said[1].replace(",", "")) < 2_600


async def test_a_spread_covers_each_record_once_and_is_even_wherever_it_stops(large):
    ids, _ = await ids_in(large, Spread)
    assert sorted(ids) == list(range(10_000))
    ids, _ = await ids_in(large, Spread, slices=30)
    tenths = Counter(each // 1_000 for each in ids)
    assert len(tenths) == 10
    assert max(tenths.values()) <= 2.5 * min(tenths.values()) < len(ids) / 2


def test_the_worst_1000_of_large_events_take_little_memory(apache_kafka):
    kafka = apache_kafka

    def events():
        for n in range(1000):
            texts = [f"{n} {rank} " + "word " * 40_000 for rank in range(4)]
            yield event(n, "xyza", retrieved_contexts=texts)

    topic = kafka.topic()
    kafka.send(topic, events(), {"compression.type": "zstd"})
    where = f"--set=kafka.bootstrap_servers={kafka.address}", f"--set=kafka.topic={topic}"
    # However busy the machine is, every event is read.
    program = (
        "import ragmeter.app.inspection as i, ragmeter.app.cli as c; i.EVENTS_SECONDS = 280;"
        "c.main(standalone_mode=False); print(open('/proc/self/status').read())"
    )
    command = [sys.executable, "-c", program, "inspect", "--worst=1000", *where]
    run = subprocess.run(command, capture_output=True, text=True)
    assert len(shown(run)) == 1000
    print("peak MB", peak := int(re.search(r"VmHWM:\s+(\d+)", run.stdout)[1]) / 1024)
    assert peak < 250


def inspect_file(tmp_path, events, *flags):
    (file := tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    return CliRunner().invoke(main, ["inspect", str(file), *flags])


def ids_of(run):
    assert run.exit_code == 0, run.output
    return [each["event_id"] for each in json.loads(run.stdout)["events"]]


def test_a_question_is_shown_once_with_its_worst_retrieval(tmp_path):
    events = [event(n, "xa", user_input="Refund?") for n in range(50)]
    events += [event("worst", "xya", user_input=" refund? "), event("other", "a", user_input="Hi")]
    assert ids_of(inspect_file(tmp_path, events, "--format=json")) == ["worst", "other"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--label=tenant=a=b"], [0, 1]),
        (["--label=tenant=a=b", "--label=beta=true"], [1]),
        (["--until=2026-03-01T01:30"], [0, 1]),
        (["--since=2026-03-01 02:30+02:00", "--until=2026-03-01 01:30 UTC"], [1]),
        (["--metric=id_based_hit_rate", "--worst=1"], [2]),
    ],
)
def test_choosing_events_of_a_file(tmp_path, flags, expected):
    labels = [{"tenant": "a=b"}, {"tenant": "a=b", "beta": True}, {"tenant": "c"}]
    events = [
        event(n, ids, labels=labels[n], timestamp=f"2026-03-01T0{n}:00:00Z")
        for n, ids in enumerate(["xa", "a", "x"])
    ]
    assert ids_of(inspect_file(tmp_path, events, "--format=json", *flags)) == expected


def test_draft_rows_become_a_golden_set_once_they_have_references(tmp_path):
    draft, long = tmp_path / "draft.jsonl", "Why? " * 100 + "Really?"
    events = [
        {"user_input": question, "retrieved_contexts": ["a", "b"], "retrieved_context_ids": [1, 2]}
        for question in (long, "Too long " * 1000)
    ]
    assert inspect_file(tmp_path, events, f"--draft-golden={draft}").exit_code == 0
    row = json.loads(draft.read_text())
    with pytest.raises(SettingsError, match="needs reference"):
        Meter(golden_set=draft)
    draft.write_text(
        done := json.dumps(row | {"reference_context_ids": [row["candidates"][1]["id"]]})
    )
    assert Meter(golden_set=draft).score(events[0]).scores[AP].value == 0.5
    assert inspect_file(tmp_path, events, f"--draft-golden={draft}").exit_code == 2
    assert draft.read_text() == done


async def test_transactions_hide_aborted_events_and_leave_no_gap(apache_kafka):
    topic = apache_kafka.topic(1)
    producer = apache_kafka.producer({"transactional.id": topic})
    producer.init_transactions(60)
    for name, end in {
        "kept": producer.commit_transaction,
        "no": producer.abort_transaction,
    }.items():
        producer.begin_transaction()
        producer.produce(topic, json.dumps(event(name, "a")))
        producer.flush(60)
        end(60)
    ids, recent = await ids_in(settings_of(apache_kafka, topic))
    assert ids == ["kept"]
    assert recent.covered == recent.total


@pytest.mark.parametrize("order", [1, -1], ids=["feedback last", "feedback first"])
def test_what_users_disliked_comes_first(tmp_path, order):
    events = [event(name, "a", pipeline="support") for name in ("liked", "unrated", 7)]
    events += [event("poor", "xa", pipeline="support"), event("meh", "a", feedback=0.4)]
    events += [{"event_id": "7", "feedback": "thumbs_down"}, {"event_id": "liked", "feedback": 1}]

    def worst(*flags):
        return ids_of(inspect_file(tmp_path, events[::order], "--format=json", *flags))

    assert worst("--worst=3") == [7, "meh", "poor"]
    assert worst("--metric=user_feedback", "--pipeline=support") == [7, "liked"]
    run = inspect_file(tmp_path, events[::order], "--metric=user_feedback", "--worst=1")
    assert re.match(r"0.00 user_feedback .* 1 yes \[a\]", run.stdout, re.DOTALL)
    assert run.stderr == "the worst 1 of 3 events; 2 had no user_feedback\n"
