"""Numbered events, and their reconciliation with the results topic."""

import itertools
import json
import threading
import time
from collections import Counter

from tests.faults.mixed import number_of
from tests.ranked import by_ids
from tests.servers.process import wait_for


def event(event_id, **fields):
    return by_ids("xa", "a", event_id=event_id, **fields)


def copies(kafka, results):
    """How often each event id has a result."""
    found = (json.loads(record.value()) for record in kafka.records(results))
    return Counter(number_of(result) for result in found if result["kind"] == "scored")


class Feeder(threading.Thread):
    """Sends events at `per_second`, which may be changed, while the context lasts.

    `make(number)` gives the values of an event's records.
    """

    def __init__(self, kafka, topic, per_second, make=lambda n: [json.dumps(event(n))]):
        super().__init__(daemon=True)
        self.per_second = per_second
        self.sent = self._records = 0
        self._kafka, self._topic, self._make = kafka, topic, make
        self._producer = kafka.producer({"message.timeout.ms": 0, "compression.type": "lz4"})
        self._turn = threading.Lock()
        self._done = threading.Event()

    def send(self, count, make=None):
        with self._turn:
            for number in itertools.islice(itertools.count(self.sent), count):
                while len(self._producer) > 20_000:
                    self._producer.poll(0.05)
                for value in (make or self._make)(number):
                    self._producer.produce(self._topic, value, key=str(number))
                    self._records += 1
            self.sent += count
            self._producer.poll(0)

    def run(self):
        last = time.monotonic()
        while not self._done.wait(0.1):
            elapsed, last = min(1, time.monotonic() - last), time.monotonic()
            self.send(round(self.per_second * elapsed))

    def settle(self):
        """Holds the traffic until the group has committed all of it, and gives its count."""
        with self._turn:
            assert self._producer.flush(300) == 0
            group = topic = self._topic
            wait_for(lambda: self._kafka.committed(group, topic) == self._records, 600, interval=1)
            return self.sent

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self.join()
