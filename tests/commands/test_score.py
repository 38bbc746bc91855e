"""`score`, `calibrate` and `schema`, run as users run them."""

import json
import subprocess

import jsonschema
import pytest

from tests.paths import CASES
from tests.ranked import by_ids
from tests.servers.judge import Answer
from tests.servers.monitor import RAGMETER
from tests.servers.process import free_port

AP = "id_based_average_precision"


def ragmeter(*arguments, lines=()):
    text = "".join(f"{json.dumps(line) if isinstance(line, dict) else line}\n" for line in lines)
    command = [RAGMETER, *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def event(ids, **fields):
    return by_ids(ids, "a", **fields)


def judge_flags(server):
    return [f"--set=judge={json.dumps(server.settings(price={'input': 1, 'output': 0}))}"]


def test_results_go_to_standard_output_and_a_bad_row_loses_nothing_else():
    done = ragmeter("score", "-", "--output", "-", lines=[event("a"), "", "{oops", event("xa")])
    results = list(map(json.loads, done.stdout.splitlines()))
    assert [(r["source"]["row"], r["scores"][AP]["value"]) for r in results] == [(1, 1), (4, 0.5)]
    assert "<stdin>:3: not JSON" in done.stderr
    assert "2 scored, 0 unscorable, 1 refused" in done.stderr
    assert done.returncode == 1


def test_the_summary_gives_means_intervals_and_inert_names():
    name = "[red]p\x1b[2J"
    done = ragmeter("score", "-", lines=[event(ids, pipeline=name) for ids in ["a", "x"] * 50])
    (row,) = [line.split() for line in done.stdout.splitlines() if line.startswith(AP)]
    assert row == [AP, "100", "0.500", "0.40–0.60", "50%", "█·········█"]
    assert r"[red]p\x1b[2J" in done.stdout
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("minimum", "status"),
    [
        ("0.5", 0),
        ("0.51", 1),
        ("id_based_context_precision=0.3", 0),
        ("id_based_context_precision=0.4", 1),
        ("overlap_context_utilization=0", 1),  # nothing was scored on it
        ("70", 2),
        ("typo=0.5", 2),
    ],
)
def test_fail_under_holds_for_every_pipeline(minimum, status):
    lines = [event("axy", pipeline="good"), event("xay", pipeline="worse")]
    assert ragmeter("score", "-", "--fail-under", minimum, lines=lines).returncode == status


def test_a_wrong_call_exits_with_2_and_destroys_nothing(tmp_path):
    file = tmp_path / "events.jsonl"
    file.write_text(text := json.dumps(event("a")))
    assert ragmeter("score", file, "--output", file).returncode == 2
    assert ragmeter("score", file, "--output", tmp_path / "absent" / "results").returncode == 2
    assert ragmeter("score", tmp_path / "absent").returncode == 2
    done = ragmeter("run", "--set", "kafka.topik=a")
    assert (done.returncode, "kafka.topik" in done.stderr) == (2, True)
    assert file.read_text() == text


def test_a_golden_set_is_not_overwritten_and_its_bad_rows_fail_the_run(tmp_path):
    golden = tmp_path / "golden.jsonl"
    golden.write_text(text := '{"user_input": "q", "reference": "a"}\n{"user_input": "r"}\n')
    arguments = ["score", "-", f"--set=scoring.golden_set={golden}"]
    assert ragmeter(*arguments, "--output", golden).returncode == 2
    assert golden.read_text() == text
    done = ragmeter(*arguments, lines=[event("a")])
    assert (done.returncode, "1 scored" in done.stderr) == (1, True)


def test_a_malformed_collector_header_is_named_but_not_shown(monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization: sk-secret")
    done = ragmeter("run", f"--set=kafka.bootstrap_servers=127.0.0.1:{free_port()}")
    assert (done.returncode, "OTEL_EXPORTER_OTLP_HEADERS" in done.stderr) == (2, True)
    assert "sk-secret" not in done.stderr


def test_score_judges_every_event_and_fails_when_the_judge_does(judge_server):
    lines = [{"user_input": str(n), "retrieved_contexts": ["x", "useful"]} for n in range(40)]
    arguments = ["score", "-", "--output", "-", *judge_flags(judge_server)]
    done = ragmeter(*arguments, lines=lines)
    results = list(map(json.loads, done.stdout.splitlines()))
    assert [result["scores"]["context_relevance"]["value"] for result in results] == [0.5] * 40
    assert done.stderr.splitlines()[-1] == "the judge cost $0.0080, $0.000200 an event"
    assert done.returncode == 0
    judge_server.script = lambda _: Answer(status=401)
    done = ragmeter(*arguments, lines=lines)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 40)


def test_calibrate_compares_verdicts_with_labels(judge_server):
    rankings = [["useful", "no"]] * 3 + [["no", "useful"], ["no", "no"]]
    lines = [
        event(ids, user_input=str(number), retrieved_contexts=texts, reference_contexts=["useful"])
        for number, (ids, texts) in enumerate(
            zip(["ax", "ax", "xa", "xa", "ax"], rankings, strict=True)
        )
    ]
    lines.append({"user_input": "unlabelled", "retrieved_contexts": ["useful"]})
    done = ragmeter("calibrate", "-", *judge_flags(judge_server), lines=lines)
    rows = {name: figures for name, *figures in map(str.split, done.stdout.splitlines())}
    # Agreement is 0.7 and chance 0.5. Scores are 1, 1, 1, 0.5, 0 against 1, 1, 0.5, 0.5, 1.
    expected = ["5", "0.40", "-0.10", "3", "1", "2", "4", "1.01"]
    assert rows["context_relevance"] == rows["non_llm_context_precision_with_reference"] == expected
    assert "1 left out" in done.stderr
    assert "unlabelled" not in str(judge_server.requests)
    assert done.returncode == 0


def test_the_schema_agrees_with_the_decoder():
    validator = jsonschema.Draft202012Validator(json.loads(ragmeter("schema").stdout))
    validator.check_schema(validator.schema)
    for line in (CASES / "events.jsonl").read_bytes().splitlines():
        case = json.loads(line)
        assert validator.is_valid(case["event"]) == (case["scores"] != "invalid"), case["case"]


@pytest.mark.parametrize("minimum", ["0.5", f"{AP}=0.5"])
def test_fail_under_counts_an_unscored_row_that_has_references_as_zero(minimum):
    lost = {"retrieved_contexts": ["text, and no id"], "reference_context_ids": ["a"]}
    unlabelled = {"retrieved_context_ids": ["a"]}

    def run(*lines):
        return ragmeter("score", "-", "--fail-under", minimum, lines=[event("a"), *lines])

    done = run(*[lost] * 9)
    assert (done.returncode, "is 0.1000" in done.stderr, "(9)" in done.stderr) == (1, True, True)
    assert run(lost | {"pipeline": "other"}).returncode == 1
    assert run(lost, *[unlabelled] * 9).returncode == 0


@pytest.mark.parametrize(
    ("lines", "said"),
    [([], "has no events"), ([{"retrieved_context_ids": ["a"]}], "no event could be scored")],
)
def test_a_file_without_a_score_fails(lines, said):
    done = ragmeter("score", "-", lines=lines)
    assert (done.returncode, said in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (event("a"), "no event has more than one chunk"),
        (event("xy"), "no retrieved id is ever a reference id"),
        ({"contexts": ["渡轮七点出发", "面包"], "answer": "At seven."}, "another script"),
        ({"contexts": ["a", "b"], "llm": {"output": "a"}}, "events.mapping.response=llm.output"),
        (event("xa", retrieved_contexts=["a b", "c"], response="a b"), None),
    ],
)
def test_the_summary_says_when_its_numbers_cannot_mean_much(line, said):
    messages = ragmeter("score", "-", lines=[line]).stderr.splitlines()
    assert said in messages[1] if said else len(messages) == 1
