"""`explain` on a large topic of a real broker: the error of its start, its time and its memory.

    python -m benchmarks.explain [--events 1000000] [--changes half_index,tenant]

Six hours of `make_incident` traffic, with a change 40 minutes before the end. The events repeat a
pool, each time with new ids and conversations, and with new numbers on the one-off questions.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
import time
from datetime import datetime
from functools import cache
from itertools import count, islice
from pathlib import Path

import msgspec

from benchmarks.causes import EXPECTED
from benchmarks.incidents import incident
from tests.servers.kafka import Kafka
from tests.servers.monitor import RAGMETER

SECONDS, AFTER_SECONDS = 6 * 3600, 40 * 60
POOL, PARTITIONS = 20_000, 6
NUMBER = re.compile(rb' #\d+"')


def endless(events):
    encoded = list(map(msgspec.json.encode, events))
    for turn in count():
        for each in encoded:
            # These fields come before the long ones.
            each = each.replace(b'_id":"', b'_id":"%d-' % turn, 2)
            yield NUMBER.sub(b' #%d"' % random.randrange(10**9), each[:600], 1) + each[600:]


def send(client, topic, pool, total, start, end):
    producer = client.producer({"compression.type": "lz4", "linger.ms": 50})
    for number, value in enumerate(islice(endless(pool), total)):
        while len(producer) > 5_000:
            producer.poll(0.01)
        moment = start + (end - start) * number / total
        producer.produce(topic, value, timestamp=int(1000 * moment))
    assert producer.flush(300) == 0


def measure(client, topic, until):
    where = f"--set=kafka.bootstrap_servers={client.address}", f"--set=kafka.topic={topic}"
    command = [RAGMETER, "explain", f"--until={until}", "--format=json", *where]
    start = time.monotonic()
    # GNU time, since a child of this process would start with this one's peak memory.
    done = subprocess.run(["time", "--format=%U %S %M", *command], capture_output=True, check=True)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    [report] = json.loads(done.stdout)["pipelines"].values()
    return report, time.monotonic() - start, user + system, kilobytes / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--corpus", default="mtrag")
    parser.add_argument("--changes", default="half_index")
    parser.add_argument("--world", type=int, default=101)
    arguments = parser.parse_args()
    later = arguments.events * AFTER_SECONDS // SECONDS
    earlier, end = arguments.events - later, int(time.time())

    @cache
    def pool(change, seed, total):
        return incident(arguments.corpus, change, arguments.world, seed, min(POOL, total))[0]

    with tempfile.TemporaryDirectory() as folder, Kafka(Path(folder)) as broker:
        client, change_time = broker.client(), end - AFTER_SECONDS
        print("| Change | First cause | Start off by | Wall | CPU | Memory | Events compared |")
        for change in arguments.changes.split(","):
            topic = client.topic(PARTITIONS)
            send(client, topic, pool("none", 1, earlier), earlier, end - SECONDS, change_time)
            send(client, topic, pool(change, 2, later), later, change_time, end)
            report, wall, cpu, megabytes = measure(client, topic, end)
            found = report.get("changed_at")
            error = found and f"{datetime.fromisoformat(found).timestamp() - change_time:+.0f} s"
            kind = report["causes"][0]["kind"] if report["causes"] else None
            cause = f"{kind}{'' if kind == EXPECTED[change] else ' (wrong)'}"
            events = f"{report['events_before']:,} and {report['events_after']:,}"
            cells = change, cause, error, f"{wall:.0f} s", f"{cpu:.0f} s", f"{megabytes:.0f} MB"
            print("", *cells, events, "", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
