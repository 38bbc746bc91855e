"""An OpenTelemetry Collector that writes the spans that it receives to a file."""

import json

import yaml

from tests.servers.process import Server, free_port, listening, program


class Collector(Server):
    def __init__(self, folder):
        ports = {"http": free_port(), "grpc": free_port()}
        self.endpoints = {name: f"http://127.0.0.1:{port}" for name, port in ports.items()}
        self.output = folder / "spans.jsonl"
        protocols = {name: {"endpoint": f"127.0.0.1:{port}"} for name, port in ports.items()}
        config = {
            "receivers": {"otlp": {"protocols": protocols}},
            "exporters": {"file": {"path": str(self.output), "flush_interval": "100ms"}},
            "service": {
                "telemetry": {"metrics": {"level": "none"}},
                "pipelines": {"traces": {"receivers": ["otlp"], "exporters": ["file"]}},
            },
        }
        (folder / "collector.yaml").write_text(yaml.safe_dump(config))
        command = [program("otelcol", "collector"), "--config", folder / "collector.yaml"]
        super().__init__(command, folder, lambda: all(map(listening, ports.values())))

    def variables(self, protocol="http"):
        return {
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.endpoints[protocol],
            "OTEL_EXPORTER_OTLP_PROTOCOL": {"http": "http/protobuf", "grpc": "grpc"}[protocol],
        }

    def spans(self):
        whole_lines = self.output.read_text().split("\n")[:-1]
        return [
            span
            for line in whole_lines
            for resource in json.loads(line)["resourceSpans"]
            for scope in resource["scopeSpans"]
            for span in scope["spans"]
        ]


def attributes(span_or_event):
    return {item["key"]: _plain(item["value"]) for item in span_or_event.get("attributes", ())}


def _plain(value):
    ((kind, content),) = value.items()
    if kind == "arrayValue":
        return [_plain(item) for item in content.get("values", ())]
    return int(content) if kind == "intValue" else content
