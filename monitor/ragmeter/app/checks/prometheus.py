"""Whether Prometheus scrapes the monitor, has its rules, and keeps enough history."""

from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp

from ragmeter.app.terminal.findings import Finding
from ragmeter.settings.base import to_seconds

DEADLINE = 10
HOUR, DAY = 3_600, 86_400
LABELS = "with the Prometheus Operator, give the chart the labels that it selects"
# Of any target, so that a new monitor on an old server is no cause for a warning.
HISTORY_SECONDS = "time() - min_over_time(timestamp(group(up))[8d:1h])"
FAULTS = (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError, AttributeError)


async def check_prometheus(url: str | None, selector: str = "") -> list[Finding]:
    if not url:
        return [Finding("skip", "prometheus", "give --prometheus URL to check it")]
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(DEADLINE)) as session:

        async def get(path: str, **query: str) -> Any:
            address = f"{url.rstrip('/')}/api/v1/{path}"
            async with session.get(address, params=query, raise_for_status=True) as reply:
                return (await reply.json())["data"]

        try:
            monitors = await get("query", query=f"ragmeter_build_info{{{selector}}}")
            target = _target(monitors["result"])
        except FAULTS as error:
            advice = "--prometheus takes an address such as http://prometheus:9090"
            return [Finding("FAIL", "prometheus", f"{_describe(error)}; {advice}")]
        return [
            target,
            await _if_answered(
                "rules", get("rules"), lambda data: _rules(data["groups"], selector)
            ),
            await _if_answered("retention", get("status/runtimeinfo"), _retention),
            await _if_answered("history", get("query", query=HISTORY_SECONDS), _history),
        ]


async def _if_answered(
    subject: str, data: Awaitable[Any], read: Callable[[Any], Finding]
) -> Finding:
    """Thanos, Mimir and others offer only a part of Prometheus's API."""
    try:
        return read(await data)
    except FAULTS as error:
        return Finding("warn", subject, f"not checked: asked for it, the server {_describe(error)}")


def _describe(error: Exception) -> str:
    """Not in the error's own words, which quote the address and any password in it."""
    if isinstance(error, aiohttp.ClientConnectionError | TimeoutError):
        return "cannot be reached"
    if isinstance(error, aiohttp.ClientResponseError):
        return f"gives status {error.status} and no answer from the API"
    return "does not answer as Prometheus does"


def _target(series: list[Any]) -> Finding:
    if not series:
        advice = f"add /metrics as a target and set http.host to an address it can reach; {LABELS}"
        return Finding("FAIL", "target", f"Prometheus scrapes no ragmeter; {advice}")
    jobs = {"/".join(filter(None, map(one["metric"].get, ("namespace", "job")))) for one in series}
    return Finding("ok", "target", f"Prometheus scrapes {', '.join(sorted(jobs))}")


def _rules(groups: list[Any], selector: str) -> Finding:
    matchers = selector.replace(" ", "").split(",")
    rules = [
        rule
        for group in groups
        for rule in group["rules"]
        if rule["name"].lower().startswith("ragmeter")
        and all(matcher in rule["query"].replace(" ", "") for matcher in matchers)
    ]
    alerts = [rule for rule in rules if rule["type"] == "alerting"]
    if len(alerts) == len(rules):
        advice = f"load recording-rules.yaml from `ragmeter rules`; {LABELS}"
        return Finding("FAIL", "rules", f"Prometheus lacks the recording rules; {advice}")
    if broken := next((rule for rule in rules if rule["health"] == "err"), None):
        return Finding("FAIL", "rules", f"{broken['name']} fails: {broken.get('lastError')}")
    if not alerts:
        advice = (
            "load prometheus-alerts.yaml from `ragmeter rules`, unless Grafana does the alerting"
        )
        return Finding("warn", "rules", f"Prometheus has no alerts; {advice}")
    if any(rule["name"] == "RagmeterMonitorDown" and rule["alerts"] for rule in alerts):
        advice = "their selector must match the target's job and namespace"
        return Finding("warn", "rules", f"some rules see no running monitor; {advice}")
    return Finding("ok", "rules", f"{len(rules) - len(alerts)} recording, {len(alerts)} alerting")


def _retention(runtime: Any) -> Finding:
    # A time, a size, or both, as in "15d or 50GiB".
    limits = runtime.get("storageRetention", "")
    time = limits.partition(" or ")[0]
    if not time or time.endswith(("B", "%")):
        return Finding("warn", "retention", "the server names no time; make sure that it keeps 8d")
    advice = "raise --storage.tsdb.retention.time, or the operator's spec.retention, to 8d"
    if (days := to_seconds(time) / DAY) < 7:
        return Finding("FAIL", "retention", f"{time} is less than the baseline's week; {advice}")
    if days < 8:
        return Finding("warn", "retention", f"{time} cuts hours off the baseline; {advice}")
    return Finding("ok", "retention", limits)


def _history(data: Any) -> Finding:
    seconds = max((float(series["value"][1]) for series in data["result"]), default=0)
    if seconds >= 7 * DAY:
        return Finding("ok", "history", "holds the baseline's week")
    held = f"{seconds // DAY:.0f}d{seconds % DAY // HOUR:.0f}h"
    advice = (
        "unless it is new, give it a persistent volume that fits 8d, or restarts erase baselines"
    )
    return Finding("warn", "history", f"the server holds only {held} of the week; {advice}")
