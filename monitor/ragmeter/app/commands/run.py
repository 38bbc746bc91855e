"""`ragmeter run`."""

import asyncio
import gc
import logging

from ragmeter.app.checks.reranker import absent_model
from ragmeter.app.monitor import Monitor
from ragmeter.settings import Settings
from ragmeter.sources.kafka.connection import client_options

log = logging.getLogger(__name__)


def run(settings: Settings) -> None:
    client_options(settings.kafka)  # an unreadable certificate is a wrong setting, not an outage
    if advice := absent_model(settings):
        log.warning("the reranker is off: %s", advice)

    async def monitor() -> None:
        assembled = Monitor(settings)
        gc.freeze()  # or each full collection would walk all of litellm
        await assembled.run()

    try:
        asyncio.run(monitor())
    except ExceptionGroup:
        log.exception("stopped by an unexpected error")
        raise SystemExit(1) from None
