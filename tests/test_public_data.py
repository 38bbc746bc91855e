"""The command that gets the benchmarks' data, against a copy of its sources on loopback."""

import sys

import pytest

from benchmarks.events import data
from tests.corpora import shared
from tests.servers.process import Server, free_port, listening


def test_the_data_is_fetched_once_and_a_changed_source_is_refused(tmp_path):
    sources, port = tmp_path / "sources", free_port()
    for name, (source, _) in data.FILES.items():
        (sources / source).parent.mkdir(parents=True, exist_ok=True)
        (sources / source).write_bytes(shared(f"data/{name}").read_bytes())
    serve = [sys.executable, "-m", "http.server", port, "--bind=127.0.0.1", "-d", sources]
    with Server(serve, tmp_path, lambda: listening(port)) as server:
        for _ in range(2):
            data.fetch(tmp_path / "data", f"http://127.0.0.1:{port}")
        assert server.log.count("GET") == len(data.FILES)
        (sources / source).write_text("changed")
        with pytest.raises(ValueError, match="does not match"):
            data.fetch(tmp_path / "other", f"http://127.0.0.1:{port}")
    assert (tmp_path / "data" / name).read_bytes() == shared(f"data/{name}").read_bytes()
