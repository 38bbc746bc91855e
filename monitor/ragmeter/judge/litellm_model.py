"""A model reached through litellm. Importing this takes seconds and 200 MB."""

import logging
import os
import re
import warnings
from collections.abc import Mapping
from datetime import date
from typing import Any

# Read on import: no download of price lists or tokenizers, and no .env file.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import litellm
from litellm import exceptions

from ragmeter.judge import provider_errors
from ragmeter.judge.credentials import sign_in_options
from ragmeter.judge.model import JudgeError, Reply, Request
from ragmeter.judge.reply import ONLY_REASONING
from ragmeter.settings.base import SettingsError
from ragmeter.settings.judge import JudgeSettings, Price

log = logging.getLogger(__name__)
litellm.suppress_debug_info = True
# About litellm's own types. The second kind can quote a reply.
warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier|Pydantic serializer warnings")

PROVIDER_ALIASES = {"google": "gemini", "ollama": "ollama_chat"}


def resolve(name: str, api_base: str | None) -> tuple[str, str]:
    """litellm's provider and the provider's own name for the model."""
    prefix, separator, rest = re.split("([:/]|$)", name, maxsplit=1)
    if separator == ":":
        prefix = PROVIDER_ALIASES.get(prefix, prefix)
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
        facts = _facts(self.provider, self.name)
        local = self.provider.startswith("ollama") and not self.name.endswith("cloud")
        self.price = settings.price or (Price(input=0, output=0) if local else _price(facts))
        if self.provider.startswith("ollama") and not facts:
            # Or else litellm asks the server about the model, and blocks the event loop meanwhile.
            litellm.model_cost[route] = {"litellm_provider": self.provider, "mode": "chat"}
        self.reasons_first = bool(facts.get("supports_reasoning"))
        deprecation = facts.get("deprecation_date")
        self.deprecated_from = date.fromisoformat(deprecation) if deprecation else None
        self._refused: set[str] = set()
        self._options: dict[str, Any] = {
            "model": route,
            "api_base": settings.api_base,
            "timeout": settings.timeout,
            "drop_params": True,
            "num_retries": 0,
            "max_retries": 0,
            **sign_in_options(self.provider, self.name, settings.api_base),
        }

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
            if disputed := provider_errors.refused_parameter(error, sent):
                request.disputed.add(disputed)
                raise JudgeError("unsupported_parameter") from None
            cause, wait = provider_errors.cause(error), provider_errors.retry_after(error)
            raise JudgeError(cause, wait) from None
        # Only now, since an error that echoes a chunk can name a parameter by chance.
        if confirmed := request.disputed - self._refused:
            self._refused |= confirmed
            log.info("the judge does without %s", ", ".join(sorted(confirmed)))
        tokens = (usage.prompt_tokens, usage.completion_tokens) if usage.prompt_tokens else None
        content, finish_reason = choice.message.content or "", choice.finish_reason
        reasoning = getattr(choice.message, "reasoning_content", None)
        if finish_reason == "stop" and reasoning and not content.strip():
            finish_reason = ONLY_REASONING
        return Reply(content, finish_reason, tokens)


async def close_connections() -> None:
    await litellm.close_litellm_async_clients()  # type: ignore[attr-defined,no-untyped-call]


def _facts(provider: str, name: str) -> Mapping[str, Any]:
    """The model's entry in litellm's list. Its own look-up can call the provider."""
    listed = litellm.model_cost
    if facts := listed.get(f"{provider}/{name}") or listed.get(name):
        return dict(facts)
    # A route or a region may come before the model, as in bedrock/converse/….
    bare = name.rpartition("/")[2]
    facts = listed.get(f"{provider}/{bare}") or listed.get(bare) or {}
    return facts if facts.get("litellm_provider", "").startswith(provider) else {}


def _price(facts: Mapping[str, Any]) -> Price | None:
    per_input, per_output = facts.get("input_cost_per_token"), facts.get("output_cost_per_token")
    # The list has zeros for models that are billed in some other way.
    return (
        Price(input=per_input * 1e6, output=per_output * 1e6) if per_input and per_output else None
    )
