import json
import time
from functools import partial

import psutil
import pytest

from tests.corpora import make_events
from tests.faults import mixed
from tests.faults.traffic import Feeder, copies
from tests.servers.monitor import Monitor

MINUTES, WARM_UP = 30, 5
PER_SECOND = 50


@pytest.mark.long
def test_memory_stays_flat_with_everything_on(
    apache_kafka, collector, judge_server, reranker_model, tmp_path
):
    """Every five minutes, ten minutes' traffic arrives at once.

    Those bursts are plain events. Traces would wait in memory, up to `events.trace_memory_mb`.
    """
    kafka, topic = apache_kafka, apache_kafka.topic()
    outputs = {"results_topic": kafka.topic(), "dead_letter_topic": kafka.topic()}
    events = list(map(json.loads, make_events("mtrag", 2_000)))

    def make(number, records_of=mixed.records_of):
        event = events[number % len(events)]
        fresh = {"event_id": number, "user_input": f"{event['user_input']} {number}"}
        labels = {"labels": {"tenant": number % 1_000}, "pipeline": f"p{number % 5}"}
        return [b"not an event"] if number % 100 == 0 else records_of(event | fresh | labels)

    settings = {
        "kafka": outputs,
        "events": mixed.SETTINGS,
        "reranker": {"model": str(reranker_model)},
        "judge": judge_server.settings(events_per_minute=60),
        "prometheus": {"labels": ["tenant"]},
    }
    resident, own = [], []
    with (
        Monitor(tmp_path, kafka, topic, collector.variables(), **settings) as monitor,
        Feeder(kafka, topic, PER_SECOND, make) as feeder,
    ):
        process, start = psutil.Process(monitor.process.pid), time.monotonic()
        for tick in range(MINUTES * 12):
            time.sleep(max(0, start + 5 * tick - time.monotonic()))
            if tick % 60 == 12:
                feeder.send(600 * PER_SECOND, partial(make, records_of=lambda e: [json.dumps(e)]))
            if tick % 3 == 0:
                assert monitor.total("broker_up") == 1
            judge_server.requests.clear()
            memory = process.memory_info()
            resident.append(memory.rss / 1e6)
            # Without the libraries' pages, which the kernel drops and reloads as it likes.
            own.append((memory.rss - memory.shared) / 1e6)
        feeder.per_second = 0
        time.sleep(1)
        sent = feeder.settle()
        judged = monitor.total("judge_events_total", outcome="judged")
        reranked = monitor.total("reranker_events_total", outcome="judged")
        spans = monitor.total("spans_total", outcome="exported")
    steady = own[WARM_UP * 12 :]
    print(f"{sent} events, {judged:.0f} judged, {reranked:.0f} reranked, {spans:.0f} spans")
    print("MB each minute:")
    print([round(mb) for mb in resident[::12]], f"at most {max(resident):.0f}; the process's own:")
    print([round(mb) for mb in own[::12]], f"from {min(steady):.0f} to {max(steady):.0f}")
    assert copies(kafka, outputs["results_topic"]) == {n: 1 for n in range(sent) if n % 100}
    assert min(judged, reranked) > 0
    assert max(steady) <= 1.1 * min(steady)
    assert max(resident) < 500
