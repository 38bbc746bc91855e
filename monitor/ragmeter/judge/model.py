"""What the judge needs of a language model."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Protocol

from ragmeter.settings.hooks import Client, Messages
from ragmeter.settings.judge import JudgeSettings, Price

# Dearer than most models, so that the daily budget still means something.
ASSUMED_PRICE = Price(input=5, output=25)

# Causes that are the provider's state, not one event's, and that may pass by themselves.
TRANSIENT = ("rate_limited", "timeout", "provider_error")
OUTAGE = (*TRANSIENT, "unauthorized", "model_not_found")


class JudgeError(Exception):
    """Holds no text from the provider, which can echo the prompt or a key."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.retry_after = retry_after


@dataclass(frozen=True)
class Request:
    messages: Messages
    schema: dict[str, Any]
    """The JSON Schema of a good reply."""
    chunks: int
    disputed: set[str] = field(default_factory=set)
    """Optional parameters that the server seemed to refuse, and that a retry leaves out."""


@dataclass(frozen=True)
class Reply:
    content: str
    finish_reason: str = "stop"
    tokens: tuple[int, int] | None = None
    """Input and output, if the provider reports them."""


class Model(Protocol):
    """One language model. It neither retries nor caches; `Caller` does both."""

    name: str
    provider: str
    price: Price | None
    reasons_first: bool
    """It spends output tokens on reasoning before it answers."""

    async def complete(self, request: Request, max_tokens: int) -> Reply:
        """Makes one call. Every failure is a `JudgeError`, with a cause that fits a label."""


class ClientModel:
    """The user's own function as a `Model`."""

    provider = "custom"
    reasons_first = False

    def __init__(self, client: Client, name: str, settings: JudgeSettings) -> None:
        self.name = name
        self.price = settings.price
        self._client = client
        self._threads = ThreadPoolExecutor(settings.concurrency, thread_name_prefix="judge")

    async def complete(self, request: Request, max_tokens: int) -> Reply:
        try:
            # In a thread, in case it blocks. An async client only makes its coroutine there.
            reply = await asyncio.wrap_future(self._threads.submit(self._client, request.messages))
            content = await reply if inspect.isawaitable(reply) else reply
        except Exception as error:
            raise JudgeError("client_error") from error
        if not isinstance(content, str):
            raise JudgeError("unreadable")
        return Reply(content)
