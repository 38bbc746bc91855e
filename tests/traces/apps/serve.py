"""A FastAPI service that knows nothing of ragmeter, under a real tracer.

Usage: serve.py FRAMEWORK TRACER PORT. It runs in the environment of requirements.txt. Spans go to
OTEL_EXPORTER_OTLP_ENDPOINT and model calls to OPENAI_BASE_URL. A request to /ask/SCENARIO brings
the question and the chunks that the index is to find.
"""

import importlib
import sys

import uvicorn
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor


def stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        raise OSError(f"a library asked for {arguments[0]}")


def main(framework, tracer, port):
    sys.addaudithook(stay_on_loopback)
    provider = TracerProvider()
    trace.set_tracer_provider(provider)
    if tracer not in ("langfuse", "mlflow"):  # these bring an exporter of their own
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    module = importlib.import_module(f"on_{framework}")
    module.instrument(tracer, provider)
    app = FastAPI()

    @app.post("/ask/{scenario}")
    def ask(scenario: str, request: dict):
        reply = getattr(module, scenario)(request["user_input"], request["retrieved_contexts"])
        return reply if isinstance(reply, str) else StreamingResponse(reply)

    if tracer in ("openinference", "openllmetry"):  # the others get FastAPI's own spans
        FastAPIInstrumentor.instrument_app(app, tracer_provider=provider)
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
