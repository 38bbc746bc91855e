"""A model reached through litellm. Importing this takes seconds and 200 MB."""

import logging
import math
import os
import re
import time
import warnings
from collections.abc import Iterable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any

# Read on import: no download of price lists or tokenizers, and no .env file.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import litellm
from litellm import exceptions

from ragmeter.judge.model import JudgeError, Reply, Request
from ragmeter.settings.base import SettingsError
from ragmeter.settings.judge import JudgeSettings, Price

log = logging.getLogger(__name__)
litellm.suppress_debug_info = True
# About litellm's own types. The second kind can quote a reply.
warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier|Pydantic serializer warnings")

SPELLINGS = {"google": "gemini", "ollama": "ollama_chat"}
CAUSES = {
    401: "unauthorized",
    402: "unauthorized",
    403: "unauthorized",
    404: "model_not_found",
    408: "timeout",
    413: "too_long",
    429: "rate_limited",
    504: "timeout",
}
# How servers name an optional parameter when they refuse it.
COMPLAINTS = {
    "temperature": re.compile("temperature"),
    "max_tokens": re.compile("max_completion_tokens"),
    "response_format": re.compile("response.format|schema|structured.output|json.mode|grammar"),
}


def resolve(name: str, api_base: str | None) -> tuple[str, str]:
    """litellm's provider and the provider's own name for the model."""
    prefix, separator, rest = re.split("([:/]|$)", name, maxsplit=1)
    if separator == ":":
        prefix = SPELLINGS.get(prefix, prefix)
    if rest and prefix in litellm.provider_list:
        return prefix, rest
    if api_base:
        return "openai", name
    try:
        model, provider, _, _ = litellm.get_llm_provider(name)
    except exceptions.BadRequestError:
        message = "unknown provider; write provider/model, or set judge.api_base"
        raise SettingsError(f"judge.model: {message}") from None
    return provider, model


class LitellmModel:
    def __init__(self, name: str, settings: JudgeSettings) -> None:
        self.provider, self.name = resolve(name, settings.api_base)
        route = f"{self.provider}/{self.name}"
        if not settings.api_base:
            _require_key(route)
        facts = litellm.model_cost.get(route) or litellm.model_cost.get(self.name) or {}
        local = self.provider.startswith("ollama") and not self.name.endswith("cloud")
        self.price = settings.price or (Price(input=0, output=0) if local else _price(facts))
        if self.provider.startswith("ollama") and not facts:
            # Or else litellm asks the server about the model, and blocks the event loop meanwhile.
            litellm.model_cost[route] = {"litellm_provider": self.provider, "mode": "chat"}
        self.reasons_first = bool(facts.get("supports_reasoning"))
        self._refused: set[str] = set()
        self._options: dict[str, Any] = {
            "model": route,
            "api_base": settings.api_base,
            "timeout": settings.timeout,
            "drop_params": True,
            "num_retries": 0,
            "max_retries": 0,
        }
        if settings.api_base and self.provider == "openai" and not os.getenv("OPENAI_API_KEY"):
            self._options["api_key"] = "none"  # the client insists on one; the server may not

    async def complete(self, request: Request, max_tokens: int) -> Reply:
        schema = {"name": "verdicts", "schema": request.schema, "strict": True}
        optional: dict[str, Any] = {
            "temperature": 0,
            "max_tokens": max_tokens,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        left_out = self._refused | request.disputed
        sent = {name: value for name, value in optional.items() if name not in left_out}
        if "max_tokens" in left_out:
            sent["max_completion_tokens"] = max_tokens
        # litellm edits the messages that it is given.
        messages = [dict(message) for message in request.messages]
        try:
            response = await litellm.acompletion(messages=messages, **self._options, **sent)
            choice, usage = response.choices[0], response.usage
        except Exception as error:
            if disputed := _complained_of(error, sent):
                request.disputed.add(disputed)
                raise JudgeError("unsupported_parameter") from None
            raise JudgeError(_cause(error), _retry_after(error)) from None
        # Only now, since an error that echoes a chunk can name a parameter by chance.
        if confirmed := request.disputed - self._refused:
            self._refused |= confirmed
            log.info("the judge does without %s", ", ".join(sorted(confirmed)))
        tokens = (usage.prompt_tokens, usage.completion_tokens) if usage.prompt_tokens else None
        return Reply(choice.message.content or "", choice.finish_reason, tokens)


async def close_connections() -> None:
    await litellm.close_litellm_async_clients()  # type: ignore[attr-defined,no-untyped-call]


def _cause(error: Exception) -> str:
    if isinstance(error, exceptions.ContextWindowExceededError):
        return "too_long"
    if isinstance(error, exceptions.ContentPolicyViolationError):
        return "filtered"
    status = getattr(error, "status_code", 500)
    return CAUSES.get(status, "bad_request" if 400 <= status < 500 else "provider_error")


def _complained_of(error: Exception, sent: Iterable[str]) -> str | None:
    """The parameter that is named first, since an echo of the request may follow."""
    text = str(error).lower() if _cause(error) == "bad_request" else ""
    found = {name: COMPLAINTS[name].search(text) for name in sent if name in COMPLAINTS}
    places = {name: match.start() for name, match in found.items() if match}
    return min(places, key=places.__getitem__, default=None)


def _require_key(route: str) -> None:
    missing = litellm.validate_environment(route)["missing_keys"]
    # The clouds and a few others also accept a role or a token, which only a call can test.
    by_token = route.startswith("azure") or (
        route.startswith("anthropic") and os.getenv("ANTHROPIC_AUTH_TOKEN")
    )
    if missing and not by_token and all(name.endswith("_API_KEY") for name in missing):
        raise SettingsError(f"judge.model: set the provider's key in {' or '.join(missing)}")


def _price(facts: Mapping[str, Any]) -> Price | None:
    per_input, per_output = facts.get("input_cost_per_token"), facts.get("output_cost_per_token")
    # The list has zeros for models that are billed in some other way.
    return (
        Price(input=per_input * 1e6, output=per_output * 1e6) if per_input and per_output else None
    )


def _retry_after(error: Exception) -> float:
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    value = headers.get("retry-after") or "0"
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return 0
    return max(0, seconds) if math.isfinite(seconds) else 0
