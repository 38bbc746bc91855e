"""Starts traced_app.py, and talks to it."""

import json
import os
import subprocess
import sys
from pathlib import Path

QUIET = {"LANGSMITH_TRACING": "false", "TRACELOOP_TELEMETRY": "false"}
# Spans leave only when the app flushes them, so a trace is split only where a test says.
ON_FLUSH = {"OTEL_BSP_SCHEDULE_DELAY": "3600000"}


def traced_app(instrumentor, endpoint):
    script = Path(__file__).with_name("traced_app.py")
    command = [sys.executable, script, instrumentor, endpoint, "helpdesk"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | QUIET | ON_FLUSH, text=True, **pipes)


def tell(app, request):
    print(json.dumps(request), file=app.stdin, flush=True)
    return app.stdout.readline().strip()
