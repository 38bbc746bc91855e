"""The OTLP exporter that the standard OTEL_* variables describe."""

import os
from collections import Counter
from collections.abc import Sequence

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from ragmeter.settings.base import SettingsError


def _setting(name: str) -> str | None:
    return os.getenv(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.getenv(f"OTEL_EXPORTER_OTLP_{name}")


def otlp_exporter() -> SpanExporter | None:
    """None without an endpoint, or when export is switched off."""
    disabled = os.getenv("OTEL_SDK_DISABLED", "").lower() == "true"
    if disabled or os.getenv("OTEL_TRACES_EXPORTER") == "none" or not _setting("ENDPOINT"):
        return None
    if any(part.strip() and "=" not in part for part in (_setting("HEADERS") or "").split(",")):
        raise SettingsError("OTEL_EXPORTER_OTLP_HEADERS: expected name=value, separated by commas")
    match _setting("PROTOCOL") or "http/protobuf":
        case "http/protobuf":
            from opentelemetry.exporter.otlp.proto.http import trace_exporter as http

            return http.OTLPSpanExporter()
        case "grpc":
            from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc

            return grpc.OTLPSpanExporter()
    raise SettingsError("OTEL_EXPORTER_OTLP_PROTOCOL: expected http/protobuf or grpc")


class CountingExporter(SpanExporter):
    def __init__(self, exporter: SpanExporter, outcomes: Counter[str]) -> None:
        self._exporter = exporter
        self._outcomes = outcomes

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = SpanExportResult.FAILURE
        try:
            result = self._exporter.export(spans)
        finally:
            succeeded = result is SpanExportResult.SUCCESS
            self._outcomes["exported" if succeeded else "export_failed"] += len(spans)
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()
