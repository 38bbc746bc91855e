"""Debian's Chromium, which contacts nobody."""

from contextlib import asynccontextmanager

from playwright.async_api import async_playwright

from tests.servers.process import program

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@asynccontextmanager
async def chromium():
    path = program("chromium", "chromium")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=path, args=OFFLINE)
        try:
            yield browser
        finally:
            await browser.close()
