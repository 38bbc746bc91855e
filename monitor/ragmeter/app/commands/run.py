"""`ragmeter run`."""

import asyncio
import logging

from ragmeter.app.monitor import Monitor
from ragmeter.settings import Settings

log = logging.getLogger(__name__)


def run(settings: Settings) -> None:
    async def monitor() -> None:
        await Monitor(settings).run()

    try:
        asyncio.run(monitor())
    except ExceptionGroup:
        log.exception("stopped by an unexpected error")
        raise SystemExit(1) from None
