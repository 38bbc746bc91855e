"""Starts the services in apps/, and the scripted model that they call."""

import json
import os
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from tests.paths import ROOT
from tests.servers.process import Server, free_port, listening

PYTHON = Path(os.getenv("RAGMETER_TEST_TRACERS", ROOT / ".venv-tracers")) / "bin/python"
SLOW_SECONDS = 3
ASIDES = {
    "Grade": "yes",
    "Title": "A chat about opening hours",
    "Suggest": "You could ask about the towels next, or about the price of a ticket.",
}


class Model(BaseHTTPRequestHandler):
    """OpenAI's chat API. It gives the answer of the question that the prompt holds."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request["model"] == "broken":
            return self.send_error(503)
        time.sleep(SLOW_SECONDS * (request["model"] == "slow"))
        message = {"role": "assistant"} | self._reply(request)
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        reply = {"id": "1", "created": 1, "model": request["model"], "usage": usage}
        choice = {"index": 0, "finish_reason": "stop" if message["content"] else "tool_calls"}
        if request.get("stream"):
            reply |= {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
            kind, body = "text/event-stream", f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n"
        else:
            reply |= {"object": "chat.completion", "choices": [choice | {"message": message}]}
            kind, body = "application/json", json.dumps(reply)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        return self.wfile.write(body.encode())

    def _reply(self, request):
        prompt = "".join(str(message["content"]) for message in request["messages"])
        if aside := ASIDES.get(prompt.split()[0]):
            return {"content": aside}
        question = next(question for question in self.server.answers if question in prompt)
        if request.get("tools") and request["messages"][-1]["role"] != "tool":
            call = {"name": "look_up", "arguments": json.dumps({"query": question})}
            return {
                "content": "",
                "tool_calls": [{"id": "1", "type": "function", "function": call}],
            }
        return {"content": self.server.answers[question]}

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model(answers):
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.answers = answers
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


class Service(Server):
    def __init__(self, folder, framework, tracer, collector, model, env=None):
        if not PYTHON.exists():
            pytest.skip("the tracers are not installed: run make .venv-tracers")
        self.port = free_port()
        variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector,
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{collector}/v1/traces",
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
            "OTEL_SERVICE_NAME": "helpdesk",
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), model),
            **dict.fromkeys(("OPENAI_API_KEY", "LANGSMITH_API_KEY"), "none"),
            **dict.fromkeys(("LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY"), "none"),
            **dict.fromkeys(("LANGFUSE_BASE_URL", "LANGSMITH_ENDPOINT"), collector),
            **dict.fromkeys(("HAYSTACK_TELEMETRY_ENABLED", "TRACELOOP_TELEMETRY"), "false"),
            **dict.fromkeys(("MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK"), "true"),
            "MLFLOW_TRACKING_URI": collector,
            "MLFLOW_MODEL_CATALOG_URI": "",
            "HAYSTACK_CONTENT_TRACING_ENABLED": "true",
            "LANGSMITH_TRACING": "false",
        }
        command = [PYTHON, Path(__file__).with_name("apps") / "serve.py", framework, tracer]
        super().__init__(
            [*command, self.port], folder, lambda: listening(self.port), variables | (env or {})
        )

    def ask(self, scenario, event):
        url, headers = f"http://127.0.0.1:{self.port}/ask/", {"Content-Type": "application/json"}
        with urlopen(
            Request(url + scenario, json.dumps(event).encode(), headers), timeout=900
        ) as r:
            return r.read()
