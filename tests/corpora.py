"""Events built from the labelled public data, which lives outside the repository."""

import subprocess
import sys

import pytest

from benchmarks.events.data import SHARED
from tests.paths import ROOT


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"{path} is not in {SHARED}; see CONTRIBUTING.md")
    return SHARED / path


def make_events(corpus, count, *options, generator="make_events"):
    """JSON lines, as bytes."""
    shared("data/mtrag" if corpus == "mtrag" else "data/xquad")
    module = f"benchmarks.events.{generator}"
    command = [sys.executable, "-m", module, corpus, f"--count={count}", *options]
    return subprocess.check_output(command, cwd=ROOT).splitlines()
