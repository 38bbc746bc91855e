"""How many records each partition has had lately, by which the replicas divide a budget.

Every replica asks the broker about the same stretch of time, so they agree without talking.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from ragmeter.model.record import Traffic

log = logging.getLogger(__name__)

STEP_SECONDS = 60
WINDOW_MINUTES = 15
# Records are stamped a little before they arrive.
SETTLE_SECONDS = 5
DEADLINE = 5


class TrafficWatch:
    def __init__(
        self, consumer: AIOKafkaConsumer, topics: Collection[str], tell: Callable[[Traffic], None]
    ) -> None:
        self._consumer = consumer
        self._topics = topics
        self._tell = tell
        self._rates: dict[TopicPartition, float] = {}

    async def run(self) -> None:
        while True:
            await asyncio.sleep(STEP_SECONDS - (time.time() - SETTLE_SECONDS) % STEP_SECONDS)
            await self.update()

    async def update(self) -> None:
        """Call it after each rebalance. If the broker does not answer, the last rates stand."""
        consumer = self._consumer
        partitions = consumer.assignment() | {
            TopicPartition(topic, number)
            for topic in self._topics
            for number in consumer.partitions_for_topic(topic) or ()
        }
        try:
            async with asyncio.timeout(DEADLINE):
                self._rates = await self._measure(partitions) if partitions else {}
        except (KafkaError, TimeoutError) as error:
            log.warning("could not measure the partitions' traffic", extra={"cause": repr(error)})
        own = consumer.assignment()
        rates = ([self._rates.get(each, 0) for each in part] for part in (own, partitions - own))
        self._tell(Traffic(*rates))

    async def _measure(self, partitions: set[TopicPartition]) -> dict[TopicPartition, float]:
        # A second early, in case the sleep was a little short by the wall clock.
        until = (time.time() - SETTLE_SECONDS + 1) // STEP_SECONDS * STEP_SECONDS
        ends = await self._consumer.end_offsets(partitions)

        async def offsets_at(moment: float) -> dict[TopicPartition, int]:
            times = dict.fromkeys(partitions, int(moment * 1000))
            found = await self._consumer.offsets_for_times(times)
            return {each: first.offset if first else ends[each] for each, first in found.items()}

        first, last = await offsets_at(until - 60 * WINDOW_MINUTES), await offsets_at(until)
        return {each: max(0, last[each] - first[each]) / WINDOW_MINUTES for each in partitions}
