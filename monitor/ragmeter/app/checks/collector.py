"""An export without spans, which a collector accepts and stores nothing for."""

import asyncio

from opentelemetry.sdk.trace.export import SpanExportResult

from ragmeter.app.terminal.findings import Finding
from ragmeter.settings.base import SettingsError
from ragmeter_exporters.spans.otlp import otlp_exporter

ADVICE = (
    "check OTEL_EXPORTER_OTLP_ENDPOINT and _HEADERS, and that _PROTOCOL fits the port: "
    "http/protobuf is usually on 4318 and grpc on 4317"
)


async def check_collector() -> Finding:
    try:
        exporter = otlp_exporter()
    except SettingsError as error:
        return Finding("FAIL", "collector", str(error))
    if not exporter:
        return Finding("off", "collector", "set OTEL_EXPORTER_OTLP_ENDPOINT to export spans")
    try:
        result = await asyncio.to_thread(exporter.export, [])
    finally:
        exporter.shutdown()
    if result is SpanExportResult.SUCCESS:
        return Finding("ok", "collector", "accepts spans")
    return Finding("FAIL", "collector", f"did not accept an export; {ADVICE}")
