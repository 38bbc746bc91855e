"""Runs Ragas in a process of its own."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from tests.paths import ROOT

PYTHON = ROOT / ".venv-ragas/bin/python"
SHARED_METRICS = ["id_based_context_precision", "non_llm_context_precision_with_reference"]
NO_TELEMETRY = {"RAGAS_DO_NOT_TRACK": "true", "LANGSMITH_TRACING": "false"}


def ragas(lines, kind="cheap", option="levenshtein"):
    """The `scores` of these JSON lines, and the `wall` and `cpu` seconds that they took."""
    assert PYTHON.exists(), "run `make .venv-ragas`"
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"\n".join(lines))
        file.flush()
        script = Path(__file__).with_name("ragas_peer.py")
        command = [PYTHON, "-P", "-W", "ignore", script, file.name, kind, option]
        return json.loads(subprocess.check_output(command, env=os.environ | NO_TELEMETRY))


def sample_of(lines):
    """As many of the events as Ragas scores in a few seconds."""
    return lines[: max(10, min(len(lines) // 20, 20_000))]
