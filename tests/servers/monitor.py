"""`ragmeter run` as a separate process."""

import json
import sys
from pathlib import Path

import yaml
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from tests.servers.process import Server, free_port, get, wait_for

RAGMETER = Path(sys.executable).parent / "ragmeter"


class Monitor(Server):
    """`settings` are sections of the settings file. The group is named after the topic."""

    def __init__(self, folder, broker, topic, /, env=None, command=(RAGMETER,), **settings):
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self.url = f"http://{self.address}"
        kafka = {"bootstrap_servers": broker.address, "topic": topic, "group_id": topic}
        settings |= {"kafka": kafka | settings.get("kafka", {}), "http": {"port": port}}
        file = folder / f"monitor-{port}.yaml"
        file.write_text(yaml.safe_dump(settings))
        command = [*command, "run", "--config", file]
        # A model that the developer has fetched is not found. `reranker.model` can name a folder.
        env = {"HF_ASSETS_CACHE": str(folder / "no-models")} | (env or {})
        super().__init__(command, folder, lambda: get(f"{self.url}/readyz"), env)

    def samples(self):
        page = get(f"{self.url}/metrics", Accept="application/openmetrics-text; version=1.0.0")
        return [s for family in text_string_to_metric_families(page) for s in family.samples]

    def total(self, name, /, **labels):
        """The sum of the series `ragmeter_<name>` that have these labels."""
        return sum(
            sample.value
            for sample in self.samples()
            if sample.name == f"ragmeter_{name}" and labels.items() <= sample.labels.items()
        )

    def wait_for_events(self, count, timeout=120):
        wait_for(lambda: self.total("events_total") >= count, timeout)

    def logs(self):
        return [json.loads(line) for line in self.log.splitlines()]
