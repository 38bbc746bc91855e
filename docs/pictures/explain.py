"""Takes docs/explain.png from the page of `compare`: `python -m docs.pictures.explain`.

The traffic is the demo's, with its bad index from 14:10.
"""

import asyncio
import json
import random
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from ragmeter.app.demo.traffic import UNLABELLED, make_event
from tests.servers.browser import chromium
from tests.servers.monitor import RAGMETER

CHANGE = datetime(2027, 1, 2, 14, 10, tzinfo=UTC).timestamp()
SECONDS_PER_EVENT = 3


def write_page(folder):
    rng = random.Random(0)
    for version, numbers in {"v1": range(-4000, 0), "v2": range(1600)}.items():
        events = (
            make_event(UNLABELLED, version, rng) | {"timestamp": CHANGE + SECONDS_PER_EVENT * n}
            for n in numbers
        )
        (folder / f"{version}.jsonl").write_text("\n".join(map(json.dumps, events)))
    command = [RAGMETER, "compare", "v1.jsonl", "v2.jsonl", "--html=page.html"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "page.html"


async def photograph(file, picture):
    async with chromium() as browser:
        page = await browser.new_page(
            viewport={"width": 1000, "height": 800}, device_scale_factor=1.5
        )
        await page.goto(file.as_uri())
        metrics = await page.locator("section:has(table)").bounding_box()
        top = {"x": 0, "y": 0, "width": 1000, "height": metrics["y"] + metrics["height"] + 11}
        await page.screenshot(path=picture, clip=top, full_page=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(
            photograph(write_page(Path(temporary)), Path(__file__).parents[1] / "explain.png")
        )
