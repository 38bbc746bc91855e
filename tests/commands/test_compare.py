"""`ragmeter compare`."""

import json
import random
import re
from statistics import fmean

import pytest
import pytrec_eval
from click.testing import CliRunner

from ragmeter import Meter
from ragmeter.app.cli import main
from tests.library import golden, traffic
from tests.ranked import by_ids


@pytest.fixture
def compare(tmp_path):
    def run(before, after, *flags):
        files = tmp_path / "before.jsonl", tmp_path / "after.jsonl"
        for file, events in zip(files, (before, after), strict=True):
            file.write_text("\n".join(map(json.dumps, events)))
        return CliRunner().invoke(main, ["compare", *map(str, files), *flags])

    return run


def test_the_text_has_the_verdict_the_cause_the_metrics_and_both_retrievals(compare):
    run = compare(golden(), golden("missing"))
    assert (run.exit_code, run.stderr) == (0, "")
    assert run.stdout.startswith("default: worse\nid_based_average_precision fell from 0.")
    assert "200 events before, 200 after, 200 questions on both sides" in run.stdout
    assert re.search(r"1 missing_documents  At least \d+ chunks", run.stdout)
    assert re.search(r"id_based_hit_rate +1.000 0.750 -0.250 -0.311 to -0.189", run.stdout)
    assert re.search(
        r"\(1.00 to 0.00\)\n +before +after *\n +1 yes \[doc-.* 1  no \[doc-", run.stdout
    )


def test_json_is_what_python_gives(compare):
    sides = traffic(size=400), traffic("twice", seed=1, size=400)
    [printed] = json.loads(compare(*sides, "--format=json").stdout)["pipelines"].values()
    given = Meter().compare(*sides).to_dict()["pipelines"]["default"]
    assert printed["metrics"] == given["metrics"]
    assert printed["verdict"] == given["verdict"] == "worse"
    assert {"before", "after", "low", "high"} < set(printed["metrics"]["lexical_context_relevance"])
    assert printed["causes"][0]["kind"] == "duplicates"


@pytest.mark.parametrize(
    ("before", "after", "status", "said"),
    [
        (golden(), golden(), 0, ""),
        (golden("missing"), golden(), 0, ""),
        (golden(), golden("missing"), 1, "default got worse"),
        ([by_ids(pipeline="v1")] * 30, [by_ids("x", pipeline="v2")] * 30, 1, "v2 got worse"),
        ([by_ids(pipeline="a"), by_ids()], [by_ids()], 1, "a has no metric on both sides"),
        ([by_ids()], [{"retrieved_context_ids": ["a"]}], 1, "no metric on both sides"),
        ([by_ids()], [by_ids(), {"oops": 1}], 1, "1 rows were refused"),
        ([by_ids()], [], 1, "after.jsonl has no event"),
    ],
)
def test_the_gate(compare, before, after, status, said):
    run = compare(before, after, "--fail-if-worse")
    assert run.exit_code == status
    assert said in run.stderr


@pytest.mark.parametrize("page", ["before.jsonl", "nowhere/page.html"])
def test_a_page_that_cannot_be_written_is_refused_first(compare, tmp_path, page):
    assert compare([by_ids()], [by_ids()], f"--html={tmp_path / page}").exit_code == 2
    assert json.loads((tmp_path / "before.jsonl").read_text()) == by_ids()


def test_text_stays_text(compare):
    text = "\x1b[2J[red]:smile:\u202e"
    sides = [
        [
            each
            | {"user_input": text + each["user_input"], "pipeline": text}
            | {"retrieved_context_ids": [text + name for name in each["retrieved_context_ids"]]}
            for each in traffic(fault, size=400)
        ]
        for fault in (None, "missing")
    ]
    output = compare(*sides).stdout
    assert output.replace("\n", "").isprintable()
    assert r"such as “\x1b[2J[red]:smile:\u202edoc-" in output


def test_files_past_the_memory_are_sampled_by_question(compare, monkeypatch):
    monkeypatch.setattr("ragmeter.analysis.sample.MAX_BYTES", 500_000)
    run = compare(golden(), golden()[::-1], "--format=json")
    report = json.loads(run.stdout)["pipelines"]["default"]
    assert 20 < report["shared_questions"] == report["events_before"] < 100
    assert f"compared a random {report['events_before']} of its 200 events" in run.stderr


def test_the_judge_reads_a_sample_and_its_cost_is_shown(compare, judge_server):
    events = [
        {"user_input": f"Which {n}?", "retrieved_contexts": ["a useful text"]} for n in range(5)
    ]
    worse = [each | {"retrieved_contexts": ["noise"]} for each in events]
    run = compare(
        events, worse, "--format=json", f"--set=judge={json.dumps(judge_server.settings())}"
    )
    judged = json.loads(run.stdout)["pipelines"]["default"]["metrics"]["context_relevance"]
    assert (judged["before"], judged["after"]) == (1, 0)
    assert "the judge cost $" in run.stderr


@pytest.mark.parametrize("k", [5, 40])
def test_trec_files_give_pytrec_evals_figures(tmp_path, k):
    rng, documents = random.Random(k), [f"d{n}" for n in range(80)]
    qrels = {
        str(q): {d: rng.choice([0, 0, 1, 2]) for d in rng.sample(documents, 12)} | {"d0": 1}
        for q in range(60)
    }
    # Few distinct scores, so that ties are broken too.
    runs = {
        name: {q: {d: float(rng.randrange(20)) for d in rng.sample(documents, 50)} for q in qrels}
        for name in ("before", "after")
    }
    lines = (f"{q} 0 {d} {grade}\n" for q in qrels for d, grade in qrels[q].items())
    (tmp_path / "test.qrels").write_text("".join(lines))
    for name, run in runs.items():
        lines = (f"{q} Q0 {d} 0 {score} {name}\n" for q in run for d, score in run[q].items())
        (tmp_path / f"{name}.run").write_text("".join(lines))
    flags = f"--set=scoring.golden_set={tmp_path}/test.qrels", f"--set=scoring.top_k={k}"
    files = (f"{tmp_path}/{name}.run" for name in runs)
    output = CliRunner().invoke(main, ["compare", *files, *flags, "--format=json"]).stdout
    [report] = json.loads(output)["pipelines"].values()
    assert report["shared_questions"] == 60
    names = {"context_precision": "P", "context_recall": "recall", "hit_rate": "success"}
    evaluator = pytrec_eval.RelevanceEvaluator(qrels, {f"{each}.{k}" for each in names.values()})
    for side, run in runs.items():
        for ours, theirs in names.items():
            expected = fmean(each[f"{theirs}_{k}"] for each in evaluator.evaluate(run).values())
            assert report["metrics"][f"id_based_{ours}"][side] == pytest.approx(expected, abs=1e-12)


def test_the_page_alone_can_go_to_standard_output(compare):
    page = compare([by_ids()], [by_ids()], "--html=-").stdout.strip()
    assert page.startswith("<!doctype html>")
    assert page.endswith("</html>")
