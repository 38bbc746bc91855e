"""`ragmeter demo`, as a newcomer runs it."""

import json
import os
import pty
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from rich.text import Text

from ragmeter.app.demo.corpus import ARTICLES
from ragmeter.app.demo.traffic import DECLINE, make_event
from tests.metric_names import ID_AP, LEXICAL, OVERLAP, RERANKED
from tests.paths import ROOT
from tests.servers.judge import ScriptedJudge, verdicts
from tests.servers.monitor import RAGMETER
from tests.servers.process import free_port

UV = Path(sys.executable).parent / "uv"
DEMO = ["demo", "--duration", "12", "--set", "http.port=0"]
ENDING = "\nWhat `ragmeter explain"
LINE = re.compile(r"  (\w+) +(\w+) +(\d\.\d\d)(?: fell from (\d\.\d\d))?")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def last_report(output):
    """By pipeline and metric: the score, and what it fell from, if it did."""
    *_, last = re.split(r"(?m)^\d+ s: .*\n", output.split("\n\n")[0])
    lines = [LINE.fullmatch(line).groups() for line in last.splitlines()]
    return {(p, m): (float(now), before and float(before)) for p, m, now, before in lines}


@pytest.fixture(scope="module")
def runs(tmp_path_factory, reranker_model):
    """Each way to run it, started together, as a demo mostly waits."""
    ways = [with_a_judge, on_a_terminal, from_a_wheel, from_git]
    with ThreadPoolExecutor(len(ways) + 1) as pool:
        started = {way: pool.submit(way, tmp_path_factory.mktemp("demo")) for way in ways}
        yield started | {with_the_model: pool.submit(with_the_model, reranker_model)}


def on_a_terminal(_):
    ours, theirs = pty.openpty()
    env = {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24", "LANG": "C.UTF-8"}
    env["RAGMETER_RERANKER__MODEL"] = "null"  # or it would find one that the developer fetched
    with subprocess.Popen([RAGMETER, *DEMO], stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        output = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while data := os.read(ours, 65536):
                output += data
    os.close(ours)
    assert process.returncode == 0, output
    return output.decode()


def test_the_live_view_fits_a_small_terminal(runs):
    *earlier, frame = runs[on_a_terminal].result().replace("\r\n", "\n").split("\x1b[2K")
    assert earlier, "it redraws in place"
    assert "\x1b[?25h" in frame, "it gives the cursor back"
    screen = Text.from_ansi(frame.replace("\x1b[?25h", "")).plain.split(ENDING)[0]
    assert max(map(len, screen.splitlines())) <= 80
    support, chatbot = screen.split("\nchatbot")
    assert re.search(rf"\n{OVERLAP} +[▆-█]+[▂-▆]{{3,7}} +0\.[89]\d 0\.[2-6]\d ▼", support), screen
    assert re.search(rf"\n{ID_AP} +[▆-█]{{8,12}} +0\.[89]\d 0\.[89]\d *\n", chatbot), screen
    assert "non_llm_context_precision_with_reference " in screen


def with_a_judge(folder):
    with ScriptedJudge(lambda body: verdicts(body, lambda *_: True)) as judge:
        file = folder / "settings.yaml"
        file.write_text(json.dumps({"judge": judge.settings(events_per_minute=600)}))
        return run(RAGMETER, *DEMO, "--config", file)


def test_a_judge_scores_both_pipelines(runs):
    report = last_report(runs[with_a_judge].result().stdout)
    assert report["chatbot", "context_precision"] == (1, None)
    assert report["support", "context_utilization"] == (1, None)


def with_the_model(folder):
    return run(RAGMETER, *DEMO, "--set", f"reranker.model={folder}")


def test_the_reranker_runs_when_its_model_is_there(runs):
    done = runs[with_the_model].result()
    assert {("support", RERANKED), ("chatbot", RERANKED)} <= last_report(done.stdout).keys()
    assert "fetch-model" not in done.stderr


def test_the_generator_knows_only_what_was_retrieved():
    rng, sources = random.Random(0), {article.answer: article.id for article in ARTICLES}
    events = [make_event("support", "v2", rng) for _ in range(200)]
    answered = [event for event in events if event["response"] != DECLINE]
    assert 100 < len(answered) < 180
    assert all(sources[event["response"]] in event["retrieved_context_ids"] for event in answered)


def installed(source, folder):
    """Outside the checkout, with only the declared dependencies, at their pinned versions."""
    programs, pins = folder / "venv/bin", folder / "pins.txt"
    run(UV, "venv", "--python", sys.executable, folder / "venv")
    versions = re.findall(r"(?m)^\S+==[^\\]*", (ROOT / "requirements.txt").read_text())
    pins.write_text("\n".join(versions))
    run(UV, "pip", "install", "--python", programs / "python", "--constraint", pins, source)
    # The demo must keep to its own broker.
    elsewhere = {"RAGMETER_KAFKA__BOOTSTRAP_SERVERS": f"127.0.0.1:{free_port()}"}
    return run(programs / "ragmeter", *DEMO, cwd=folder, env=os.environ | elsewhere)


def from_a_wheel(folder):
    run(UV, "build", "--wheel", "--out-dir", folder, ROOT)
    return installed(next(folder.glob("*.whl")), folder)


def from_git(folder):
    """From a commit of the working tree, so that it has the changes under test."""
    repository = folder / "ragmeter.git"
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    git += ["--git-dir", repository, "--work-tree", ROOT]
    run("git", "init", "--bare", repository)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--no-gpg-sign", "--message", "Test", cwd=ROOT)
    return installed(f"git+{repository.as_uri()}", folder)


@pytest.mark.parametrize("install", [from_a_wheel, from_git])
def test_an_install_prints_the_drop_in_plain_lines(runs, install):
    done = runs[install].result()
    assert done.stdout.startswith("2 s: both retrievers are healthy\n")
    assert "12 s: support got a bad index at 6 s\n" in done.stdout
    report = last_report(done.stdout)
    for metric in (LEXICAL, OVERLAP):
        now, before = report["support", metric]
        assert now < 0.8 * before
    assert ("support", ID_AP) not in report
    now, before = report["chatbot", ID_AP]
    assert (now > 0.8, before) == (True, None)
    _, ending = done.stdout.split(ENDING)
    assert re.search(r"support: worse, changed at 20.*1 unrelated_chunks", ending, re.DOTALL)
    assert "index_version went from “v1” to “v2”" in ending
    assert "run `ragmeter fetch-model`" in done.stderr
    assert len(done.stderr.splitlines()) == 4, done.stderr
