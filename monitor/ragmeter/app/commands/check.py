"""`ragmeter check`."""

import asyncio
import logging
from collections.abc import Callable

from ragmeter.app.checks.collector import check_collector
from ragmeter.app.checks.events import Survey
from ragmeter.app.checks.judge import EXAMPLE, check_judge
from ragmeter.app.checks.kafka import check_kafka
from ragmeter.app.checks.prometheus import check_prometheus
from ragmeter.app.checks.registry import check_registry
from ragmeter.app.checks.reranker import check_reranker
from ragmeter.app.terminal.findings import Finding, Report
from ragmeter.judge import prompt
from ragmeter.judge.model import JudgeError
from ragmeter.metrics.judged import UTILIZATION
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError
from ragmeter.sources.kafka.connection import client_options


def check(
    load: Callable[[], Settings], prometheus: str | None, selector: str, show_prompt: bool
) -> int:
    """Returns the exit status."""
    report = Report()
    try:
        settings = load()
        client_options(settings.kafka)
        survey = Survey(settings)
    except SettingsError as error:
        report.add(*(Finding("FAIL", "settings", line) for line in str(error).splitlines()))
        return 2
    report.add(Finding("ok", "settings", "valid"))
    # The findings say the same, and the exporter's log can quote an address with a password.
    logging.disable()
    asyncio.run(_try_everything(settings, prometheus, selector, survey, report))
    report.add_metrics(list(survey.by_metric()))
    if show_prompt:
        _show_prompt(settings, survey, report)
    return int(report.failed)


async def _try_everything(
    settings: Settings, prometheus: str | None, selector: str, survey: Survey, report: Report
) -> None:
    findings, cluster = await check_kafka(settings.kafka)
    report.add(*findings, *check_registry(settings.events.schema_registry))
    finding, survey.encoder = check_reranker(settings)
    report.add(finding)
    report.add(await check_judge(settings))
    report.add(await check_collector())
    report.add(*await check_prometheus(prometheus, selector))
    report.add(*await survey.read(cluster))


def _show_prompt(settings: Settings, survey: Survey, report: Report) -> None:
    event, metric = survey.judgeable or (EXAMPLE, UTILIZATION)
    about = f"the event at {event.source}" if survey.judgeable else "an example"
    try:
        requests = prompt.requests(settings.judge, event, metric)
    except JudgeError as error:
        report.add(Finding("warn", "judge", f"nothing would be sent of {about}: {error.cause}"))
        return
    for number, request in enumerate(requests, 1):
        lines = []
        for message in request.messages:
            lines += [f"[{message['role']}]", *message["content"].split("\n")]
        report.add_text(f"request {number} of {len(requests)} for {metric.name} of {about}", lines)
