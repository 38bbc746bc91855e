"""One real call to the judge, on text of our own."""

import asyncio
from datetime import date, timedelta

from ragmeter.app.terminal.findings import Finding
from ragmeter.decode.events import to_event
from ragmeter.judge import prompt
from ragmeter.judge.calls import Caller
from ragmeter.judge.judge import load_model
from ragmeter.judge.model import JudgeError, Model
from ragmeter.metrics.judged import UTILIZATION, JudgedScorer
from ragmeter.model.event import Position
from ragmeter.model.observation import Ledger
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError
from ragmeter.settings.judge import JudgeSettings

EXAMPLE = to_event(
    {
        "user_input": "How long may I keep a borrowed book?",
        "response": "Three weeks.",
        "reference": "Three weeks.",
        "retrieved_contexts": ["Books may be borrowed for three weeks."],
    },
    Position(row=1),
)
ADVICE = {
    "unauthorized": "check the provider's key or the pod's identity, and the account's credit",
    "model_not_found": "check judge.model, and whether judge.api_base should end in /v1",
    "rate_limited": "the key is over its quota; wait, or raise the quota",
    "timeout": "check judge.api_base and the network, or raise judge.timeout",
    "provider_error": "check judge.api_base, the network, and the provider's key or identity",
    "bad_request": "check that judge.model is a chat model, and the provider's key",
    "truncated": "raise judge.reasoning_tokens",
    "only_reasoning": "the reply had no answer; check the server's reasoning parser and template",
}
OTHERWISE = "the reply held no verdict; try another judge.model, or a simpler judge.prompt"
DEPRECATION_NOTICE = timedelta(days=90)


async def check_judge(settings: Settings) -> Finding:
    if not settings.judge.model:
        return Finding("off", "judge", "set judge.model to have a sample of events judged")
    listed = settings.scoring.metrics
    if listed and not any(metric.name in listed for metric in JudgedScorer.metrics):
        return Finding("off", "judge", "scoring.metrics lists no judged metric")
    try:
        model = load_model(settings.judge)
    except SettingsError as error:
        return Finding("FAIL", "judge", str(error))
    from ragmeter.judge.litellm_model import LitellmModel, close_connections

    try:
        finding = await _call(model, settings.judge)
    finally:
        await close_connections()
    end = model.deprecated_from if isinstance(model, LitellmModel) else None
    if not end or end > date.today() + DEPRECATION_NOTICE:
        return finding
    text = f"{finding.text}. litellm lists it as deprecated from {end}; choose another judge.model"
    return Finding("warn" if finding.state == "ok" else finding.state, "judge", text)


async def _call(model: Model, settings: JudgeSettings) -> Finding:
    (request,) = prompt.requests(settings, EXAMPLE, UTILIZATION)
    ledger = Ledger()
    try:
        async with asyncio.timeout(settings.timeout):
            (verdict,) = await Caller(model, settings).verdicts(request, ledger)
    except (JudgeError, TimeoutError) as error:
        failures = (call.failure for call in reversed(ledger.calls) if call.failure)
        cause = error.cause if isinstance(error, JudgeError) else next(failures, "timeout")
        advice = ADVICE.get(cause, OTHERWISE)
        return Finding("FAIL", "judge", f"{settings.model}: {cause}; {advice}")
    seconds = (ledger.calls[-1].end_ns - ledger.calls[-1].start_ns) / 1e9
    text = f"{settings.model} answered in {seconds:.1f} s for ${ledger.cost:.6f}"
    if not verdict.relevant:
        advice = "measure it with `ragmeter calibrate`"
        return Finding("warn", "judge", f"{text}, but rejected a relevant passage; {advice}")
    if not model.price:
        return Finding("warn", "judge", f"{text}, at an assumed price; set judge.price")
    return Finding("ok", "judge", text)
