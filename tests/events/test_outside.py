"""Inputs of the kinds that other projects save, through `ragmeter score`."""

import json

import pytest
from click.testing import CliRunner

from ragmeter.app.cli import main
from tests.paths import CASES

OUTSIDE = CASES / "outside"
EXPECTED = [*map(json.loads, (OUTSIDE / "expected.jsonl").read_bytes().splitlines())]


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_each_gives_its_scores(case, monkeypatch, tmp_path):
    monkeypatch.chdir(OUTSIDE)
    output = tmp_path / "results.jsonl"
    arguments = ["score", case["file"], "--output", str(output), *case.get("args", ())]
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    results = [*map(json.loads, output.read_bytes().splitlines())]
    if "scores" not in case:
        assert (results, done.exit_code) == ([], 1)
        assert any(words in done.stderr for words in case["or_message"])
        return
    assert done.exit_code == 0, done.stderr
    for result, scores in zip(results, case["scores"], strict=True):
        found = {metric: result["scores"][metric]["value"] for metric in scores}
        assert found == pytest.approx(scores, abs=0.001)
        if "chunks" in case:
            assert {len(result["scores"][m]["verdicts"]) for m in scores} == {case["chunks"]}
    if "pipelines" in case:
        assert [result["pipeline"] for result in results] == case["pipelines"]
