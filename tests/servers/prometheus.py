"""A Prometheus server. With RAGMETER_TEST_PROMETHEUS=3, the one from install-prometheus3.sh."""

import json
import os
from urllib.parse import urlencode

import yaml

from tests.servers.process import Server, free_port, get, program


def tool(name):
    """The path of `prometheus` or `promtool`."""
    return program(name + os.getenv("RAGMETER_TEST_PROMETHEUS", ""), "prometheus")


class Prometheus(Server):
    """Scrapes `targets` each second as job `ragmeter`, with its data in `folder`/prometheus."""

    def __init__(self, folder, targets=(), config=None, flags=()):
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        job = {"job_name": "ragmeter", "static_configs": [{"targets": list(targets)}]}
        defaults = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "scrape_configs": [job],
        }
        (folder / "prometheus.yaml").write_text(yaml.safe_dump(defaults | (config or {})))
        command = [
            tool("prometheus"),
            f"--config.file={folder / 'prometheus.yaml'}",
            f"--storage.tsdb.path={folder / 'prometheus'}",
            f"--web.listen-address={address}",
            "--enable-feature=exemplar-storage",
            *flags,
        ]
        super().__init__(command, folder, lambda: get(f"{self.url}/-/ready"))

    def api(self, path, **parameters):
        return json.loads(get(f"{self.url}/api/v1/{path}?{urlencode(parameters)}"))["data"]

    def value(self, query):
        """The value of a query that gives one series, or None if it gives none."""
        series = self.api("query", query=query)["result"]
        assert len(series) <= 1, series
        return float(series[0]["value"][1]) if series else None
