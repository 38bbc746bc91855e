"""A scripted OAuth token service, as the clouds run one for workload identity."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

ACCESS_TOKEN = "access-token"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.forms.append(dict(parse_qsl(form)))
        granted = {"access_token": ACCESS_TOKEN, "token_type": "Bearer", "expires_in": 3600}
        refusal = {"error": "invalid_grant", "error_description": "no such identity"}
        payload = json.dumps(refusal if self.server.refusing else granted).encode()
        self.send_response(400 if self.server.refusing else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


class TokenService(ThreadingHTTPServer):
    """Speaks TLS with `certificate`, and keeps the `forms` that it was sent."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.forms, self.refusing = [], False
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.certificate, key = folder / "tokens.crt", folder / "tokens.key"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        names = ["-subj", "/CN=tokens", "-addext", "subjectAltName=IP:127.0.0.1"]
        files = ["-keyout", key, "-out", self.certificate]
        subprocess.run([*request.split(), *names, *files], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
