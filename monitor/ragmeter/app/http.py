"""/metrics, /healthz and /readyz. They share the stream's event loop, so a stuck one shows."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiohttp import web
from prometheus_client.exposition import choose_encoder

from ragmeter.settings.base import SettingsError
from ragmeter.settings.outputs import HttpSettings
from ragmeter_exporters.prometheus.families import Scrape


class Pages(NamedTuple):
    scrape: Callable[[], Scrape]
    alive: Callable[[], bool]
    ready: Callable[[], bool]


@asynccontextmanager
async def serve(settings: HttpSettings, pages: Pages) -> AsyncIterator[int]:
    """Gives the port."""

    async def metrics(request: web.Request) -> web.Response:
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        body = await asyncio.to_thread(encode, pages.scrape())
        return web.Response(body=body, headers={"Content-Type": content_type})

    async def healthz(_: web.Request) -> web.Response:
        return _probe(pages.alive(), "scoring is stuck")

    async def readyz(_: web.Request) -> web.Response:
        return _probe(pages.ready(), "not in the consumer group")

    app = web.Application()
    app.add_routes(web.get(f"/{page.__name__}", page) for page in (metrics, healthz, readyz))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise SettingsError(f"http.host and http.port: {error.strerror}") from None
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


def _probe(good: bool, fault: str) -> web.Response:
    return web.Response(text="ok\n") if good else web.Response(status=503, text=f"{fault}\n")
