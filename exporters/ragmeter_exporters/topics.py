"""The results topic and the dead-letter topic."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, MessageSizeTooLargeError, RecordListTooLargeError
from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from ragmeter.model.event import Refusal
from ragmeter.model.fields import MAX_RECORD_BYTES
from ragmeter.model.observation import Sample
from ragmeter.model.result import Result, Score
from ragmeter.model.sink import Reading, Sink
from ragmeter.settings.kafka import KafkaSettings

log = logging.getLogger(__name__)

BLOCKED_AFTER = 5
CLOSE_SECONDS = 5
# The producer retries some faults for ever, in silence. After this long it is replaced.
ACKNOWLEDGE_DEADLINE = 60
MAX_WAITING_VERDICTS = 20_000
TOO_LARGE = (MessageSizeTooLargeError, RecordListTooLargeError)
SHORT_LETTER = 1_000


@dataclass
class Record:
    topic: str
    key: bytes | None
    value: bytes
    about: Result | Refusal
    headers: list[tuple[str, bytes]] = field(default_factory=list)

    def shrink(self) -> bool:
        """Leaves out detail that the topic has no room for. False if there is none left."""
        before = len(self.value) + len(self.key or b"")
        if isinstance(self.about, Result):
            scores = {m: Score(s.value, s.passed, []) for m, s in self.about.scores.items()}
            brief = msgspec.structs.replace(self.about, scores=scores, chunk_ids=None)
            self.value = msgspec.json.encode(brief)
        elif max(len(self.value), len(self.key or b"")) > SHORT_LETTER:
            self.headers.append(("ragmeter.truncated_from", str(len(self.value)).encode()))
            self.key, self.value = str(self.about.source).encode(), self.value[:SHORT_LETTER]
        return len(self.value) + len(self.key or b"") < before


class Topics(Sink):
    """Writes results and dead letters, to whichever of the two topics are set.

    `client_options` says how to reach the brokers, and `close_client` ends a producer.
    """

    def __init__(
        self,
        settings: KafkaSettings,
        client_options: Callable[[], dict[str, Any]],
        close_client: Callable[[AIOKafkaProducer], Awaitable[None]],
    ) -> None:
        self._client_options = client_options
        self._close_client = close_client
        self.blocked = False
        self.dropped = 0
        self._last_fault: str | None = None
        self._settings = settings
        self._producer: AIOKafkaProducer | None = None
        self._turn = asyncio.Lock()
        self._flushing = asyncio.Lock()
        self._verdicts: list[Result] = []

    async def store(self, results: Iterable[Result], refusals: Iterable[Refusal] = ()) -> None:
        """Returns when every record is acknowledged, however long that takes."""
        if records := [*self._results(results), *self._dead_letters(refusals)]:
            async with self._turn:
                alarm = asyncio.get_running_loop().call_later(BLOCKED_AFTER, self._block)
                try:
                    await AsyncRetrying(
                        retry=retry_if_exception_type((KafkaError, TimeoutError)),
                        wait=wait_exponential(0.1, max=5),
                    )(self._send_all, records)
                finally:
                    alarm.cancel()
                    self.blocked, self._last_fault = False, None

    def add_sample(self, sample: Sample) -> None:
        if not self._settings.results_topic:
            return
        judged = sample.result
        # Half of the room is kept for verdicts, which are paid for.
        if len(self._verdicts) < MAX_WAITING_VERDICTS / (1 if judged.scores else 2):
            self._verdicts.append(judged)
        else:
            self.dropped += 1
            log.warning("the results topic is behind, so a judged result is left out of it")

    async def run(self) -> None:
        while self._settings.results_topic:
            await asyncio.sleep(0.25)
            await asyncio.shield(self._flush())  # so that a stop lets it finish

    async def close(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._flush(), CLOSE_SECONDS)
        await self._disconnect()

    def readings(self) -> Iterator[Reading]:
        yield Reading("output_blocked", self.blocked)

    async def _flush(self) -> None:
        """Publishes the judged results that are waiting."""
        async with self._flushing:
            waiting, self._verdicts = self._verdicts, []
            await self.store(waiting)

    async def _disconnect(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            await self._close_client(producer)

    def _block(self) -> None:
        self.blocked = True
        topics = {self._settings.results_topic, self._settings.dead_letter_topic} - {None}
        cause = self._last_fault or "no answer; do the topics exist?"
        log.error("waiting for an output topic", extra={"topics": list(topics), "cause": cause})

    def _results(self, results: Iterable[Result]) -> Iterable[Record]:
        if topic := self._settings.results_topic:
            for result in results:
                yield Record(
                    topic, str(result.event_id).encode(), msgspec.json.encode(result), result
                )

    def _dead_letters(self, refusals: Iterable[Refusal]) -> Iterable[Record]:
        topic = self._settings.dead_letter_topic
        for refusal in refusals:
            if topic and refusal.original is not None:
                source = refusal.source
                facts = {
                    "topic": source.topic,
                    "partition": source.partition,
                    "offset": source.offset,
                    "reason": refusal.reason,
                    "message": refusal.message,
                }
                headers = [(f"ragmeter.{name}", str(fact).encode()) for name, fact in facts.items()]
                # A compacted topic refuses a record without a key.
                key = str(source).encode() if refusal.key is None else refusal.key
                letter = Record(topic, key, refusal.original, refusal, headers)
                if len(refusal.original) > MAX_RECORD_BYTES:
                    letter.shrink()  # a broker hangs up on a huge request instead of refusing it
                yield letter

    async def _send_all(self, records: list[Record]) -> None:
        """Leaves in `records` those that are not acknowledged."""
        try:
            async with asyncio.timeout(ACKNOWLEDGE_DEADLINE):
                if not self._producer:
                    self._producer = AIOKafkaProducer(
                        **self._client_options(),
                        enable_idempotence=True,
                        max_request_size=2**31 - 1,  # the topic's own limit decides
                    )
                    await self._producer.start()
                with suppress(*TOO_LARGE):
                    await _send(self._producer, records)
                # The broker refuses a whole batch, so the records that are left go one by one.
                while records:
                    await _send_alone(self._producer, records[0])
                    del records[0]
        except (KafkaError, TimeoutError) as error:
            self._last_fault = repr(error)
            log.warning("could not write to an output topic", extra={"cause": self._last_fault})
            await self._disconnect()
            raise


async def _send(producer: AIOKafkaProducer, records: list[Record]) -> None:
    """Removes the records that are acknowledged, and raises the first error of the others."""
    receipts, failed, errors = [], [], []
    try:
        for r in records:
            receipts.append(await producer.send(r.topic, r.value, r.key, headers=r.headers))
    except KafkaError as error:  # such as a missing topic; what is queued still arrives
        errors.append(error)
    for record, receipt in zip(records, receipts, strict=False):
        try:
            await receipt
        except KafkaError as error:
            failed.append(record)
            errors.append(error)
    records[: len(receipts)] = failed
    if errors:
        raise errors[0]


async def _send_alone(producer: AIOKafkaProducer, record: Record) -> None:
    while True:
        try:
            return await _send(producer, [record])
        except TOO_LARGE:
            if not record.shrink():
                raise
            source = str(record.about.source)
            log.warning("shortened a record to fit its topic", extra={"position": source})
