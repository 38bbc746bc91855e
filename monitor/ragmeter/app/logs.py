"""Logs on standard error: ours and the libraries', rate-limited."""

import logging
import threading

from cachetools import TTLCache

BURST = 5
WINDOW_SECONDS = 30


class RateLimit(logging.Filter):
    """Lets a few warnings of each kind through per window. Metrics count them all."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: TTLCache[object, list[int]] = TTLCache(1_000, WINDOW_SECONDS)
        self._lock = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        kind = (record.pathname, record.lineno, getattr(record, "reason", None))
        with self._lock:
            count = self._seen.setdefault(kind, [0])
            count[0] += 1
            return count[0] <= BURST


def configure(json: bool) -> None:
    """JSON lines for the service, or bare warnings for a command that a person watches."""
    handler = logging.StreamHandler()
    handler.addFilter(RateLimit())
    if json:
        handler.setFormatter(_json_lines())
    logging.basicConfig(format="%(message)s", level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("aiokafka").setLevel(logging.WARNING if json else logging.CRITICAL)
    for name in ("LiteLLM", "opentelemetry.util.re"):  # their messages can hold a prompt or a key
        logging.getLogger(name).disabled = True
    for name in ("ragmeter", "ragmeter_exporters"):
        logging.getLogger(name).setLevel(logging.INFO if json else logging.WARNING)


def _json_lines() -> logging.Formatter:
    from structlog import processors, stdlib, typing

    steps: list[typing.Processor] = [
        processors.TimeStamper(fmt="iso"),
        stdlib.add_log_level,
        stdlib.add_logger_name,
        stdlib.ExtraAdder(),
        processors.format_exc_info,
    ]
    return stdlib.ProcessorFormatter(processors.JSONRenderer(), foreign_pre_chain=steps)
