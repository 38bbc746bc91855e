"""The page of `--html`, in Chromium."""

import json

import pytest
from click.testing import CliRunner

from ragmeter.app.cli import main
from tests.library import golden, traffic
from tests.ranked import by_ids
from tests.servers.browser import chromium

MARKUP = "</title></style><img src=x.png><script>document.title=1</script>{{7*7}}\u202e"
OVERFLOW = "document.documentElement.scrollWidth - innerWidth"


def page_of(folder, before, after):
    files = [folder / name for name in ("before.jsonl", "after.jsonl", "page.html")]
    for file, events in zip(files, (before, after), strict=False):
        file.write_text("\n".join(map(json.dumps, events)))
    run = CliRunner().invoke(main, ["compare", *map(str, files[:2]), f"--html={files[2]}"])
    assert run.exit_code == 0, run.output
    return files[2]


async def test_it_shows_everything_at_any_width_and_loads_nothing(tmp_path):
    events = [
        each | {"timestamp": 1.8e9 + 10 * n}
        for n, each in enumerate(traffic() + traffic("missing", 1, 600))
    ]
    file, requests, messages = page_of(tmp_path, events[:1200], events[1200:]), [], []
    async with chromium() as browser:
        page = await browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        await page.goto(file.as_uri())
        assert await page.inner_text("h1") == "Retrieval got worse"
        assert (await page.inner_text("h3")).startswith("1. Missing documents")
        assert await page.locator(".distributions svg").count() == 3
        boxes = [await each.bounding_box() for each in await page.locator(".trend path").all()]
        change, before, after = boxes
        assert before["x"] + before["width"] < change["x"] < after["x"]
        assert before["width"] / after["width"] == pytest.approx(2, abs=0.15)
        assert before["y"] < after["y"]
        sides = await page.locator("details[open] .retrieval").all()
        left, right = [await each.bounding_box() for each in sides]
        assert (left["y"], left["x"] + left["width"] < right["x"]) == (right["y"], True)
        assert "gone" in await sides[0].inner_text()
        for width in 1280, 375:
            await page.set_viewport_size({"width": width, "height": 800})
            assert await page.evaluate(OVERFLOW) <= 0
    assert (requests, messages) == ([file.as_uri()], [])


async def test_users_text_stays_text(tmp_path):
    def marked(event):
        lists = {k: [MARKUP + each for each in v] for k, v in event.items() if isinstance(v, list)}
        names = dict.fromkeys(("pipeline", "response", "event_id"), MARKUP)
        return (
            lists | names | {"user_input": MARKUP + event["user_input"], "labels": {MARKUP: MARKUP}}
        )

    file = page_of(tmp_path, *(map(marked, golden(fault)) for fault in (None, "missing")))
    shown = MARKUP.replace("\u202e", r"\u202e")
    async with chromium() as browser:
        page = await browser.new_page(bypass_csp=True)  # the escaping alone must do
        await page.goto(file.as_uri())
        assert await page.locator("img, script").count() == 0
        assert await page.title() == f"{shown}: worse · ragmeter"
        assert (await page.inner_text("body")).count(shown) > 30


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([by_ids()], [by_ids()]),
        ([by_ids(timestamp=1)], [by_ids("", timestamp=2)]),
        ([by_ids(pipeline="a"), by_ids()], [by_ids(pipeline="b"), by_ids()]),
        ([{"retrieved_contexts": [""]}], [{"retrieved_contexts": []}]),
        (
            [by_ids("a", retrieved_contexts=["\ud800"])] * 3,
            [by_ids("x", retrieved_contexts=[""])] * 3,
        ),
    ],
)
def test_little_data_still_gives_a_page(tmp_path, before, after):
    assert "<h1>" in page_of(tmp_path, before, after).read_text()
