"""Events built from the labelled public data, which lives outside the repository."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.paths import ROOT

SHARED = Path(os.getenv("RAGMETER_TEST_DATA", ROOT.parent / "shared"))


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"{path} is not in {SHARED}; set RAGMETER_TEST_DATA")
    return SHARED / path


def make_events(corpus, count, *options):
    """JSON lines, as bytes."""
    command = [sys.executable, shared("tools/make_events.py"), corpus, f"--count={count}", *options]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
