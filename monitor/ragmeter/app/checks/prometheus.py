"""Whether Prometheus scrapes the monitor, has its rules, and keeps enough history."""

from typing import Any

import aiohttp

from ragmeter.app.terminal.findings import Finding
from ragmeter.settings.base import to_seconds

DEADLINE = 10
DAY = 86_400
LABELS = "with the Prometheus Operator, give the chart the labels that it selects"


async def check_prometheus(url: str | None, selector: str = "") -> list[Finding]:
    if not url:
        return [Finding("skip", "prometheus", "give --prometheus URL to check it")]
    try:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(DEADLINE)) as session:

            async def get(path: str, **query: str) -> Any:
                address = f"{url.rstrip('/')}/api/v1/{path}"
                async with session.get(address, params=query, raise_for_status=True) as reply:
                    return (await reply.json())["data"]

            monitors = await get("query", query=f"ragmeter_build_info{{{selector}}}")
            return [
                _target(monitors["result"]),
                _rules((await get("rules"))["groups"], selector),
                _retention((await get("status/runtimeinfo"))["storageRetention"]),
            ]
    # Not the errors' own words, which quote the address and any password in it.
    except (aiohttp.ClientConnectionError, TimeoutError):
        fault = "cannot be reached"
    except aiohttp.ClientResponseError as error:
        fault = f"gives status {error.status} and no answer from the API"
    except (aiohttp.ClientError, ValueError, LookupError, TypeError):
        fault = "does not answer as Prometheus does"
    advice = "--prometheus takes an address such as http://prometheus:9090"
    return [Finding("FAIL", "prometheus", f"{fault}; {advice}")]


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
        advice = f"load grafana/generated/recording-rules.yaml; {LABELS}"
        return Finding("FAIL", "rules", f"Prometheus lacks the recording rules; {advice}")
    if broken := next((rule for rule in rules if rule["health"] == "err"), None):
        return Finding("FAIL", "rules", f"{broken['name']} fails: {broken.get('lastError')}")
    if not alerts:
        advice = "load grafana/generated/prometheus-alerts.yaml, unless Grafana does the alerting"
        return Finding("warn", "rules", f"Prometheus has no alerts; {advice}")
    if any(rule["name"] == "RagmeterMonitorDown" and rule["alerts"] for rule in alerts):
        advice = "their selector must match the target's job and namespace"
        return Finding("warn", "rules", f"some rules see no running monitor; {advice}")
    return Finding("ok", "rules", f"{len(rules) - len(alerts)} recording, {len(alerts)} alerting")


def _retention(limits: str) -> Finding:
    """`limits` is a time, a size, or both, as in "15d or 50GiB"."""
    time = limits.partition(" or ")[0]
    if not time or time.endswith(("B", "%")):
        return Finding("warn", "retention", "no time is set; make sure that a week is kept")
    advice = "raise --storage.tsdb.retention.time, or the operator's spec.retention, to 8d"
    if (days := to_seconds(time) / DAY) < 7:
        return Finding("FAIL", "retention", f"{time} is less than the baseline's week; {advice}")
    if days < 8:
        return Finding("warn", "retention", f"{time} cuts hours off the baseline; {advice}")
    return Finding("ok", "retention", limits)
