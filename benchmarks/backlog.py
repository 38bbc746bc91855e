"""Times monitors as they work through a topic."""

import re
import time
import uuid
from contextlib import ExitStack
from typing import NamedTuple

import psutil

from tests.servers.monitor import RAGMETER, Monitor
from tests.servers.process import get

EVENTS = re.compile(r'^ragmeter_events_total.*outcome="(\w+)".* (\S+)$', re.MULTILINE)


class Speed(NamedTuple):
    per_second: float
    per_cpu_second: float
    resident_mb: list[float]


def events_of(monitor):
    counts = [(outcome, float(n)) for outcome, n in EVENTS.findall(get(f"{monitor.url}/metrics"))]
    assert all(outcome == "scored" or not n for outcome, n in counts), "some events get no score"
    return sum(n for _, n in counts)


def work_through(monitors, count):
    """The steady speed, from when all monitors have begun until just before the end."""
    readings, interval = [], 0.2
    with ExitStack() as running:
        for monitor in monitors:
            running.callback(monitor.launch().kill)
        processes = [psutil.Process(monitor.process.pid) for monitor in monitors]
        deadline = time.monotonic() + 900
        while time.monotonic() < deadline:
            time.sleep(interval)
            before = time.perf_counter()
            cpu = sum(sum(process.cpu_times()[:2]) for process in processes)
            try:
                done = [events_of(monitor) for monitor in monitors]
            except OSError:
                assert all(m.process.poll() is None for m in monitors), monitors[0].log
                continue
            # Reading many series is work for the monitor too, so it is done less often.
            interval = min(1, max(0.2, 10 * (time.perf_counter() - before)))
            if sum(done) >= count:
                break
            if all(done):
                readings.append((before, cpu, sum(done), processes[0].memory_info().rss / 1e6))
    assert len(readings) >= 4, "too few events to time"
    (start, cpu_start, first, _), (end, cpu_end, last, _) = readings[0], readings[-1]
    events = last - first
    return Speed(events / (end - start), events / (cpu_end - cpu_start), [r[3] for r in readings])


def on_cores(folder, kafka, topic, count, cores, **settings):
    """Events a second of a group with a replica on each set of cores."""
    group = {"group_id": uuid.uuid4().hex}
    commands = [["taskset", "--cpu-list", each, RAGMETER] for each in cores]
    monitors = [
        Monitor(folder, kafka, topic, command=each, kafka=group, **settings) for each in commands
    ]
    return work_through(monitors, count).per_second
