"""OpenTelemetry Collectors that write the spans that they receive to a file."""

import json
from urllib.request import Request, urlopen

import yaml

from tests.paths import ROOT
from tests.servers.process import Server, free_port, listening, program

SHIPPED = ROOT / "deploy/collector.yaml"


class Collector(Server):
    def __init__(self, folder):
        ports = {"http": free_port(), "grpc": free_port()}
        self.addresses = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        self.endpoints = {name: f"http://{address}" for name, address in self.addresses.items()}
        self.output = folder / "spans.jsonl"
        command = [program("otelcol", "collector"), "--config", self._configuration(folder)]
        command += ["--set", "service.telemetry.metrics.level=none"]
        super().__init__(command, folder, lambda: all(map(listening, ports.values())))

    def _configuration(self, folder):
        protocols = {name: {"endpoint": address} for name, address in self.addresses.items()}
        config = {
            "receivers": {"otlp": {"protocols": protocols}},
            "exporters": {"file": {"path": str(self.output), "flush_interval": "100ms"}},
            "service": {"pipelines": {"traces": {"receivers": ["otlp"], "exporters": ["file"]}}},
        }
        (folder / "collector.yaml").write_text(yaml.safe_dump(config))
        return folder / "collector.yaml"

    def variables(self, protocol="http"):
        return {
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.endpoints[protocol],
            "OTEL_EXPORTER_OTLP_PROTOCOL": {"http": "http/protobuf", "grpc": "grpc"}[protocol],
        }

    def send(self, export):
        """`export` is OTLP JSON."""
        headers = {"Content-Type": "application/json"}
        urlopen(Request(f"{self.endpoints['http']}/v1/traces", export, headers), timeout=60).close()

    def spans(self):
        whole_lines = self.output.read_text().split("\n")[:-1]
        return [
            span
            for line in whole_lines
            for resource in json.loads(line)["resourceSpans"]
            for scope in resource["scopeSpans"]
            for span in scope["spans"]
        ]


class ShippedCollector(Collector):
    """Runs deploy/collector.yaml as it is. The file stands for the user's other backends."""

    def __init__(self, folder, broker, topic, encoding, statements=None):
        """`statements` replace those that say what ragmeter is not sent."""
        super().__init__(folder)
        if statements is not None:
            change = {"processors": {"transform/for_ragmeter": {"trace_statements": statements}}}
            self.command += ["--config", f"yaml:{json.dumps(change)}"]
        self.env |= {
            "OTLP_HTTP_ADDRESS": self.addresses["http"],
            "OTLP_GRPC_ADDRESS": self.addresses["grpc"],
            "KAFKA_BROKER": broker.address,
            "KAFKA_TOPIC": topic,
            "KAFKA_ENCODING": encoding,
            "OTHER_TRACES_FILE": str(self.output),
        }
        if encoding == "otlp_json":
            self.env["KAFKA_BATCH_BYTES"] = "300000"

    def _configuration(self, folder):
        return SHIPPED


def attributes(span_or_event):
    return {item["key"]: _plain(item["value"]) for item in span_or_event.get("attributes", ())}


def _plain(value):
    ((kind, content),) = value.items()
    if kind == "arrayValue":
        return [_plain(item) for item in content.get("values", ())]
    return int(content) if kind == "intValue" else content
