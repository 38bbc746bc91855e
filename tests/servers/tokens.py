"""An OIDC token server whose tokens a broker verifies with its published key."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote_plus

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT, SECRET = "monitor", "s3cret:+&never-shown"
AUDIENCE, ISSUER = "kafka", "tests"


class TokenServer(ThreadingHTTPServer):
    """The scope that a client asks for becomes its token's audience."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.lifetime = 300
        self.down = False
        self.issued = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def issue(self, audience=AUDIENCE, lifetime=None):
        now = int(time.time())
        claims = {"sub": CLIENT, "aud": audience, "iss": ISSUER, "iat": now - 600}
        claims["exp"] = now + (lifetime or self.lifetime)
        self.issued.append(jwt.encode(claims, self.key, "RS256", {"kid": "1"}))
        return self.issued[-1]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self.server.key.public_key(), as_dict=True)
        self._reply(200, {"keys": [key | {"kid": "1", "alg": "RS256", "use": "sig"}]})

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        login = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        if self.server.down:
            return
        if self.path != "/token" or form["grant_type"] != ["client_credentials"]:
            self._reply(200, "a page")
        elif list(map(unquote_plus, login.split(":"))) != [CLIENT, SECRET]:
            self._reply(401, {"error": "invalid_client", "error_description": login})
        else:
            token = self.server.issue(form["scope"][0])
            self._reply(200, {"access_token": token, "expires_in": self.server.lifetime})

    def _reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
