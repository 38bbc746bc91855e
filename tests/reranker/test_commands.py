"""Getting the model, and scoring files with it, as users do."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from ragmeter import Meter
from ragmeter.metrics.registry import method_of, metrics
from ragmeter.reranker.fetch import fetch
from ragmeter.settings import Settings
from tests.metric_names import LEXICAL, RERANKED
from tests.reranker.checkpoints import Checkpoint
from tests.servers.monitor import RAGMETER
from tests.servers.process import free_port

SEARCH = {"user_input": "When is the ferry?", "retrieved_contexts": ["The ferry is at noon."]}
LISTED = f"--set=scoring.metrics={RERANKED}"


@pytest.fixture
def ragmeter(tmp_path):
    """With a model cache of its own. Unless `online`, the hub is a closed port."""

    def run(*arguments, online=False):
        env = os.environ | {"HF_ASSETS_CACHE": str(tmp_path / "cache")}
        if not online:
            env["HF_ENDPOINT"] = f"http://127.0.0.1:{free_port()}"
        command, event = [RAGMETER, *arguments], json.dumps(SEARCH)
        return subprocess.run(command, input=event, capture_output=True, text=True, env=env)

    return run


def test_a_fetched_model_scores_a_file_when_it_is_listed(ragmeter):
    before = ragmeter("score", "-", LISTED)
    assert before.returncode == 2
    assert before.stderr.endswith("cannot run; run `ragmeter fetch-model`\n")
    fetched = ragmeter("fetch-model", LISTED, online=True)
    assert " is ready in " in fetched.stdout, fetched.stderr
    listed = json.loads(ragmeter("score", "-", "--output=-", LISTED).stdout)
    assert listed["scores"][RERANKED]["value"] > 0.9
    assert list(json.loads(ragmeter("score", "-", "--output=-").stdout)["scores"]) == [LEXICAL]


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("someone/uncached", "someone/uncached: the download failed"),
        ("/no/such/folder", "neither a folder nor a model"),
        (Path(__file__).parent, "lacks config.json"),
        ("null", "nothing to fetch"),
    ],
)
def test_a_failure_to_fetch_names_its_cause(ragmeter, model, said):
    done = ragmeter("fetch-model", f"--set=reranker.model={model}")
    assert done.returncode
    assert said in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_a_folder_without_a_model_is_a_wrong_setting(ragmeter, tmp_path):
    done = ragmeter("score", "-", LISTED, f"--set=reranker.model={tmp_path}")
    assert done.returncode == 2
    assert done.stderr.startswith("Error: reranker.model: the model lacks")


def test_empty_retrievals_give_a_foreign_pipeline_no_score(reranker_model):
    def event(pipeline, question, *chunks):
        return {"pipeline": pipeline, "user_input": question, "retrieved_contexts": list(chunks)}

    events = [
        event("de", "Wann fährt die Fähre?"),
        event("en", "When is the ferry?"),
        event("de", "Wann?", "Werktags verlässt die erste Fähre den nördlichen Anleger."),
        event("en", "When?", "The ferry is at noon."),
        event("de", "Was ist das?"),
        event("en", "Kubectl Argocd?"),
    ]
    results = Meter([RERANKED], reranker=reranker_model).score_many(events)
    assert [result.skipped for result in results[::2]] == [{RERANKED: "unsupported_language"}] * 3
    assert [result.scores[RERANKED].value == 0 for result in results[1::2]] == [True, False, True]


def test_the_baseline_follows_the_weights_and_not_the_folder(tmp_path, reranker_model):
    def method(folder):
        settings = Settings.of({"reranker": {"model": str(folder)}})
        return method_of(settings, metrics()[RERANKED], "default")

    source = Checkpoint("bert").save(tmp_path / "source")
    assert (
        method(source) == method(fetch(str(source), tmp_path / "built")) != method(reranker_model)
    )
