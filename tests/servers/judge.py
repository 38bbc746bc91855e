"""A scripted model server for the OpenAI, Anthropic, Gemini, Bedrock and Ollama protocols."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = (100, 10)


@dataclass
class Answer:
    content: str = ""
    finish_reason: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    reasoning: str | None = None
    body: dict | None = None
    """Sent as it is, in place of the protocol's envelope."""


def data_of(body):
    """The question, answer and passages in a request from ragmeter."""
    content = (
        body["contents"][-1]["parts"] if "contents" in body else body["messages"][-1]["content"]
    )
    return json.loads(content if isinstance(content, str) else content[0]["text"])


def verdicts(body, useful=lambda data, text: "useful" in text):
    data = data_of(body)
    return json.dumps(
        {
            key: {"reason": f"because {key}", "verdict": useful(data, text)}
            for key, text in data["passages"].items()
        }
    )


def _envelope(path, answer):
    if answer.body:
        return answer.body
    if answer.status != 200:
        return {"error": {"message": answer.content, "type": "scripted", "code": answer.status}}
    message = {"role": "assistant", "content": answer.content}
    if answer.reasoning:
        message["reasoning_content"] = answer.reasoning
    read, written = USAGE
    if path.endswith("/converse"):
        usage = {"inputTokens": read, "outputTokens": written, "totalTokens": read + written}
        output = {"message": message | {"content": [{"text": answer.content}]}}
        return {"output": output, "stopReason": "end_turn", "usage": usage}
    if path.endswith("/api/chat"):
        return {"message": message, "done": True, "prompt_eval_count": read, "eval_count": written}
    if path.endswith("/messages"):
        usage = {"input_tokens": read, "output_tokens": written}
        content = [{"type": "text", "text": answer.content}]
        return {
            "id": "1",
            "model": "m",
            "content": content,
            "stop_reason": "end_turn",
            "usage": usage,
        }
    if "generateContent" in path:
        content = {"role": "model", "parts": [{"text": answer.content}]}
        usage = {"promptTokenCount": read, "candidatesTokenCount": written}
        return {
            "candidates": [{"content": content, "finishReason": "STOP"}],
            "usageMetadata": usage,
        }
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    choice = {"index": 0, "message": message, "finish_reason": answer.finish_reason}
    return {
        "id": "1",
        "object": "chat.completion",
        "model": "m",
        "choices": [choice],
        "usage": usage,
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.arrivals.append((time.monotonic(), self.path))
        self.server.authorizations.append(self.headers["Authorization"])
        answer = self.server.script(body)
        answer = Answer(answer) if isinstance(answer, str) else answer
        self.server.closing.wait(answer.delay)
        payload = json.dumps(_envelope(self.path, answer)).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(payload)}
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in (headers | answer.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        pass


class ScriptedJudge(ThreadingHTTPServer):
    """`script` takes a request's body, and gives the reply's text or an `Answer`.

    By default a passage is useful if it contains the word "useful".
    """

    request_queue_size = 256

    def __init__(self, script=verdicts):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests, self.arrivals, self.authorizations = [], [], []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def settings(self, **more):
        free = {"input": 0, "output": 0}
        return {"model": "scripted", "api_base": self.url, "price": free, **more}

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
