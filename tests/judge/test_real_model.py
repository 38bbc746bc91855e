"""A real model server. This shows that the protocol works, and nothing about verdict quality."""

import pytest

from ragmeter import Meter
from tests.servers.process import CACHE, Server, free_port, get, missing


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    if not (CACHE / "model.gguf").exists():
        missing("model")
    port = free_port()
    command = [CACHE / "llama/bin/llama-server", "--model", CACHE / "model.gguf", "--offline"]
    command += ["--host", "127.0.0.1", "--port", port, "--ctx-size", 4096, "--threads", 1]
    url = f"http://127.0.0.1:{port}"
    with Server(command, tmp_path_factory.mktemp("llama"), lambda: get(f"{url}/health")):
        yield f"{url}/v1"


@pytest.mark.parametrize("chunks_per_call", [1, 2])
def test_a_tiny_model_gives_a_verdict_and_a_reason_for_each_chunk(llama, chunks_per_call):
    judge = {"model": "smollm2", "api_base": llama, "chunks_per_call": chunks_per_call}
    result = Meter(
        ["context_relevance"], judge=judge | {"timeout": 200, "reasoning_tokens": 0}
    ).score(
        {
            "user_input": "When does the ferry leave?",
            "retrieved_contexts": ["The ferry leaves at seven.", "Bread needs a long rise."],
        }
    )
    assert not result.skipped
    score = result.scores["context_relevance"]
    assert len(score.verdicts) == len(score.reasons) == 2
    assert set(score.verdicts) <= {0, 1}
    assert all(score.reasons)
