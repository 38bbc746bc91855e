"""Finding, starting and waiting for server programs."""

import os
import shutil
import socket
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

CACHE = Path(os.getenv("RAGMETER_TEST_SERVERS", Path.home() / ".cache/ragmeter-test-servers"))


def missing(server):
    """Skips the test, or fails it in CI, where every server must be present."""
    message = f"{server} is not installed: run tests/servers/install.sh {server}"
    if os.getenv("CI") == "true":
        pytest.fail(message)
    pytest.skip(message)


@contextmanager
def in_background(job, done):
    """Runs a job that ends once `done` is set, and raises what it raised."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(job)
        try:
            yield
        finally:
            done.set()
        running.result()


def program(name, server):
    path = os.pathsep.join([str(CACHE / "bin"), os.environ["PATH"]])
    return shutil.which(name, path=path) or missing(server)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def get(url, **headers):
    with urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=60) as reply:
        return reply.read().decode()


def wait_for(condition, timeout=90, interval=0.1):
    """Returns the condition's first true value. A connection or HTTP error counts as false."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if value := condition():
                return value
        except OSError as error:
            value = error
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(interval)


class Server:
    """A child process whose output goes to a log file. As a context manager it runs meanwhile."""

    def __init__(self, command, folder, ready, env=None):
        self.command = [str(part) for part in command]
        self.log_path = Path(folder) / f"{type(self).__name__.lower()}-{id(self)}.log"
        self.ready = ready
        self.env = {**os.environ, **(env or {})}

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def launch(self):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self.env
            )
        return self

    def start(self):
        self.launch()

        def up():
            assert self.process.poll() is None, self.log[-3000:]
            return self.ready()

        try:
            wait_for(up, timeout=180)
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        """Sends SIGTERM and returns the exit status."""
        self.process.terminate()
        return self.process.wait(90)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
