"""`ragmeter check --prometheus`."""

import asyncio
import re
import subprocess
import time

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from ragmeter.app.checks.prometheus import _retention, check_prometheus
from tests.paths import ROOT
from tests.servers.monitor import Monitor
from tests.servers.process import get, wait_for
from tests.servers.prometheus import Prometheus, tool

HOUR = 3_600


def states(url, selector=""):
    return {found.subject: found.state for found in asyncio.run(check_prometheus(url, selector))}


def backfill(folder, hours):
    """Gives the Prometheus of this folder a first scrape so many hours ago."""
    then = (int(time.time()) // HOUR - hours) * HOUR
    file = folder / "old.txt"
    file.write_text(f'up{{job="other"}} 1 {then}\n# EOF\n')
    command = [tool("promtool"), "tsdb", "create-blocks-from", "openmetrics"]
    subprocess.run([*command, file, folder / "prometheus"], check=True, capture_output=True)


def test_a_prometheus_that_has_everything(kafka, tmp_path):
    for name in ("recording-rules", "prometheus-alerts"):
        rules = (ROOT / f"grafana/generated/{name}.yaml").read_text()
        (tmp_path / f"{name}.rules").write_text(rules.replace("interval: 30s", "interval: 1s"))
    backfill(tmp_path, 7 * 24)
    with (
        Monitor(tmp_path, kafka, kafka.topic()) as monitor,
        Prometheus(tmp_path, [monitor.address], {"rule_files": ["*.rules"]}) as prometheus,
    ):
        good = dict.fromkeys(("target", "rules", "retention", "history"), "ok")
        wait_for(lambda: states(prometheus.url) == good, interval=0.5)
        assert states(prometheus.url, 'job="ragmeter"') == good
        assert states(prometheus.url, 'job="other"') == good | {"target": "FAIL", "rules": "FAIL"}
        assert states(monitor.url) == {"prometheus": "FAIL"}
        monitor.kill()
        wait_for(lambda: states(prometheus.url)["rules"] == "warn", interval=0.5)


def test_a_prometheus_that_has_nothing(tmp_path):
    with Prometheus(tmp_path, flags=["--storage.tsdb.retention.time=24h"]) as prometheus:
        failed = dict.fromkeys(("target", "rules", "retention"), "FAIL")
        assert states(prometheus.url) == failed | {"history": "warn"}


async def test_a_prometheus_that_lost_its_history(tmp_path):
    backfill(tmp_path, 50)
    with Prometheus(tmp_path) as prometheus:
        *_, retention, history = await check_prometheus(prometheus.url)
    assert (retention.state, history.state) == ("ok", "warn")
    assert re.search("holds only 2d[23]h .* persistent volume", history.text)


@pytest.mark.parametrize("runtime", [{"CWD": "/"}, None], ids=["as Thanos", "without the page"])
async def test_a_server_that_names_no_retention_keeps_its_other_findings(tmp_path, runtime):
    async def answer(request):
        if not request.path.endswith("runtimeinfo"):
            page = get(prometheus.url + request.raw_path)
            return web.Response(text=page, content_type="application/json")
        return web.json_response({"data": runtime}) if runtime else web.Response(status=404)

    application = web.Application()
    application.router.add_get("/{path:.*}", answer)
    backfill(tmp_path, 7 * 24)
    with Prometheus(tmp_path) as prometheus:
        async with TestServer(application, host="127.0.0.1") as front:
            found = {f.subject: f.state for f in await check_prometheus(str(front.make_url("")))}
    assert found == {"target": "FAIL", "rules": "FAIL", "retention": "warn", "history": "ok"}


@pytest.mark.parametrize(
    ("limits", "state"),
    [
        ("1w", "warn"),
        ("8d", "ok"),
        ("1y", "ok"),
        ("10d or 5GiB", "ok"),
        ("6d23h", "FAIL"),
        ("512MiB", "warn"),
    ],
)
def test_retention_as_prometheus_spells_it(limits, state):
    assert _retention({"storageRetention": limits}).state == state
