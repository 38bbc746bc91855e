"""The generated files."""

import subprocess

import pytest

from grafana.rules.__main__ import COMMITTED
from grafana.rules.files import render
from tests.servers.process import program

PLAIN, CHART = COMMITTED


@pytest.mark.parametrize("folder", COMMITTED, ids=lambda folder: folder.name)
def test_committed_files_are_fresh(folder):
    for name, text in render(COMMITTED[folder]).items():
        assert (folder / name).read_text() == text, "run `python -m grafana.rules`"


def test_promtool_accepts_the_rules():
    files = [PLAIN / "recording-rules.yaml", PLAIN / "prometheus-alerts.yaml"]
    command = [program("promtool", "prometheus"), "check", "rules", "--lint-fatal", *files]
    subprocess.run(command, check=True)
