"""An Alertmanager, and the webhook that it notifies."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

from tests.servers.process import Server, free_port, get, program


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class Alertmanager(Server):
    """Groups by alert name and pipeline. `notifications` lists what its webhook has received."""

    def __init__(self, folder):
        self.address = f"127.0.0.1:{free_port()}"
        self._webhook = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.notifications = self._webhook.received = []
        hook = {"url": f"http://127.0.0.1:{self._webhook.server_port}", "send_resolved": True}
        timing = {"group_wait": "0s", "group_interval": "1s"}
        config = {
            "route": {"receiver": "test", "group_by": ["alertname", "pipeline"], **timing},
            "receivers": [{"name": "test", "webhook_configs": [hook]}],
        }
        (folder / "alertmanager.yaml").write_text(yaml.safe_dump(config))
        command = [
            program("prometheus-alertmanager", "prometheus"),
            f"--config.file={folder / 'alertmanager.yaml'}",
            f"--storage.path={folder / 'alertmanager'}",
            f"--web.listen-address={self.address}",
            "--cluster.listen-address=",
        ]
        super().__init__(command, folder, lambda: get(f"http://{self.address}/-/ready"))

    def __enter__(self):
        threading.Thread(target=self._webhook.serve_forever, daemon=True).start()
        return super().__enter__()

    def __exit__(self, *_):
        super().__exit__()
        self._webhook.shutdown()
        self._webhook.server_close()
