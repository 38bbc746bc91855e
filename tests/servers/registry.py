"""Apicurio Registry, which speaks Confluent's API, and a gate in front of it."""

import base64
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.servers.process import CACHE, Server, free_port, get, missing, program

USER, PASSWORD, TOKEN = "reader", "reg1stry:never-shown", "t0ken-never-shown"


class Registry(Server):
    def __init__(self, folder):
        jar = next((CACHE / "registry").glob("*-runner.jar"), None) or missing("registry")
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/apis/ccompat/v6"
        java = [
            program("java", "registry"),
            "-Xmx300m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
        ]
        env = {"QUARKUS_HTTP_HOST": "127.0.0.1", "QUARKUS_HTTP_PORT": str(port)}
        super().__init__([*java, "-jar", jar], folder, lambda: get(f"{self.url}/subjects"), env)


class Gate(ThreadingHTTPServer):
    """Adds a login and outages to a registry, which would lose its schemas if it were stopped.

    `fault` is a status to answer with, or "drop" to hang up.
    """

    def __init__(self, registry):
        super().__init__(("127.0.0.1", 0), _Forwarding)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.target = registry.url
        self.fault = None
        self.requests = 0
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Forwarding(BaseHTTPRequestHandler):
    def do_GET(self):
        gate, login = self.server, base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        gate.requests += 1
        if gate.fault == "drop":
            return
        if gate.fault or self.headers["Authorization"] not in (f"Basic {login}", f"Bearer {TOKEN}"):
            status, body = gate.fault or 401, str(self.headers).encode()
        else:
            try:
                status, body = 200, get(gate.target + self.path).encode()
            except urllib.error.HTTPError as error:
                status, body = error.code, error.read()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
