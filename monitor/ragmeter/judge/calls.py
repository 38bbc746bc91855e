"""One request's way to its verdicts: cache, allowance, deadline and retries."""

import asyncio
import hashlib
import logging
import time
from weakref import WeakValueDictionary

from cachetools import LRUCache
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from ragmeter.judge.model import ASSUMED_PRICE, TRANSIENT, JudgeError, Model, Request
from ragmeter.judge.reply import Verdict, read_verdicts
from ragmeter.model.observation import Call, Ledger
from ragmeter.sampling.budget import Allowance, OverBudgetError, now
from ragmeter.settings.judge import JudgeSettings

log = logging.getLogger(__name__)

CACHED_VERDICTS = 20_000
ATTEMPTS = 3
LONGEST_WAIT = 60
LONGEST_PAUSE = 3_600
TOKENS_PER_VERDICT = 200
FRAMING_TOKENS = 100


class Caller:
    """Gets the verdicts for requests to one model, and notes every call in the event's ledger."""

    def __init__(self, model: Model, settings: JudgeSettings) -> None:
        self.model = model
        self.quiet_until = 0.0
        """The end of the provider's latest Retry-After, which holds for every call."""
        self._settings = settings
        self.price = model.price or ASSUMED_PRICE
        # A caller has one model, so a key need only cover the prompt and the content.
        self._cache = LRUCache[bytes, list[Verdict]](CACHED_VERDICTS, getsizeof=len)
        self._in_flight = WeakValueDictionary[bytes, asyncio.Lock]()
        # The Python API can be called from one event loop after another.
        self._slots = WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore]()

    async def verdicts(
        self, request: Request, ledger: Ledger, usd: Allowance | None = None
    ) -> list[Verdict]:
        """Raises a `JudgeError`. With an allowance, each call first reserves its greatest cost."""
        key = hashlib.blake2b(repr(request.messages).encode(), digest_size=16).digest()
        async with self._in_flight.setdefault(key, asyncio.Lock()):
            if cached := self._cache.get(key):
                ledger.cache_hits += 1
                return cached
            try:
                verdicts = await self._with_room_to_reason(request, ledger, usd)
            except JudgeError as error:
                ledger.failure = ledger.failure or error.cause
                raise
            self._cache[key] = verdicts
            return verdicts

    def _greatest_cost(self, request: Request, reasoning: bool) -> float:
        # No token is shorter than a byte.
        texts = [str(request.schema), *(message["content"] for message in request.messages)]
        input_tokens = sum(len(text.encode(errors="replace")) for text in texts) + FRAMING_TOKENS
        return self.price.of(input_tokens, self._max_tokens(request, reasoning))

    def _max_tokens(self, request: Request, reasoning: bool) -> int:
        return TOKENS_PER_VERDICT * request.chunks + reasoning * self._settings.reasoning_tokens

    async def _with_room_to_reason(
        self, request: Request, ledger: Ledger, usd: Allowance | None
    ) -> list[Verdict]:
        """Room for reasoning makes a reservation large, so a model gets it once it needs it."""
        reasoning = self.model.reasons_first
        try:
            return await self._with_retries(request, ledger, usd, reasoning)
        except JudgeError as error:
            if error.cause != "truncated" or reasoning or not self._settings.reasoning_tokens:
                raise
        verdicts = await self._with_retries(request, ledger, usd, reasoning=True)
        self.model.reasons_first = True
        return verdicts

    async def _with_retries(
        self, request: Request, ledger: Ledger, usd: Allowance | None, reasoning: bool
    ) -> list[Verdict]:
        def worth_retrying(error: BaseException) -> bool:
            if not isinstance(error, JudgeError) or ledger.failure:
                return False
            return error.cause in TRANSIENT and error.retry_after <= LONGEST_WAIT

        retrying = AsyncRetrying(
            retry=retry_if_exception(worth_retrying),
            stop=stop_after_attempt(ATTEMPTS),
            wait=wait_random_exponential(min=0.5),
            reraise=True,
        )
        while True:
            try:
                return await retrying(self._attempt, request, ledger, usd, reasoning)
            except JudgeError as error:
                # Each retry leaves out one more parameter, so this ends.
                if error.cause != "unsupported_parameter":
                    raise

    async def _attempt(
        self, request: Request, ledger: Ledger, usd: Allowance | None, reasoning: bool
    ) -> list[Verdict]:
        slots = asyncio.Semaphore(self._settings.concurrency)
        async with self._slots.setdefault(asyncio.get_running_loop(), slots):
            greatest = self._greatest_cost(request, reasoning)
            reserved = 0.0
            if usd and not ledger.failure:
                try:
                    await usd.reserve(reserved := greatest)
                except OverBudgetError:
                    raise JudgeError("over_budget") from None
            call = Call(self.model.provider, self.model.name)
            try:
                await self._wait_for_provider(ledger)
                call.start_ns, call.usd = time.time_ns(), greatest
                ledger.calls.append(call)
                return await self._call(request, self._max_tokens(request, reasoning), call)
            finally:
                call.end_ns = time.time_ns()
                ledger.cost += call.usd
                if usd:
                    usd.settle(reserved, call.usd)

    async def _wait_for_provider(self, ledger: Ledger) -> None:
        while not ledger.failure and (wait := self.quiet_until - now()) > 0:
            if wait > LONGEST_WAIT:
                raise JudgeError("rate_limited", wait)
            await asyncio.sleep(wait)
        if ledger.failure:
            raise JudgeError(ledger.failure)

    async def _call(self, request: Request, max_tokens: int, call: Call) -> list[Verdict]:
        """The call keeps its greatest cost unless it is known to have cost less."""
        try:
            try:
                async with asyncio.timeout(self._settings.timeout):
                    reply = await self.model.complete(request, max_tokens)
            except TimeoutError:
                raise JudgeError("timeout") from None
            except JudgeError as error:
                if error.cause != "timeout":
                    call.usd = 0  # providers do not bill for errors
                raise
            if reply.tokens:
                call.tokens, call.usd = reply.tokens, self.price.of(*reply.tokens)
            return read_verdicts(reply, request.chunks)
        except JudgeError as error:
            call.failure = error.cause
            self.quiet_until = max(self.quiet_until, now() + min(error.retry_after, LONGEST_PAUSE))
            level = logging.DEBUG if error.cause == "unsupported_parameter" else logging.WARNING
            kind = f" ({type(error.__cause__).__name__})" if error.__cause__ else ""
            log.log(level, "a judge call failed: %s%s", error.cause, kind)
            if error.__cause__:  # from the user's own client, and it may quote a prompt or a key
                log.debug("the client raised", exc_info=error.__cause__)
            raise
