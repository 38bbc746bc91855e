"""Real events through Kafka to Prometheus and a Collector, checked against `ragmeter score`."""

import json
import subprocess
from collections import defaultdict

import pytest

from tests.corpora import make_events
from tests.servers.monitor import RAGMETER, Monitor
from tests.servers.process import get, program, wait_for
from tests.servers.prometheus import Prometheus

TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"


@pytest.mark.parametrize("count", [1_000, pytest.param(100_000, marks=pytest.mark.long)])
def test_prometheus_holds_what_score_computes(apache_kafka, collector, tmp_path, count):
    lines, topic = make_events("mtrag", count), apache_kafka.topic()
    command = [RAGMETER, "score", "-", "--output", "-"]
    expected = defaultdict(list)
    for line in subprocess.check_output(command, input=b"\n".join(lines)).splitlines():
        for metric, score in json.loads(line)["scores"].items():
            expected[metric].append(score["value"])
    assert [len(values) for values in expected.values()] == [count] * 5
    with (
        Monitor(tmp_path, apache_kafka, topic, collector.variables()) as monitor,
        Prometheus(tmp_path, [monitor.address]) as prometheus,
    ):
        apache_kafka.send(topic, lines, headers={"traceparent": f"00-{TRACE_ID}-{'1' * 16}-01"})
        wait_for(lambda: prometheus.value("sum(ragmeter_events_total)") == count, timeout=600)
        for metric, values in expected.items():
            series = f'metric="{metric}"'
            squares = f'ragmeter_score_sums_total{{{series},measure="score",term="yy"}}'
            assert prometheus.value(f"ragmeter_score_count{{{series}}}") == count
            assert prometheus.value(f"ragmeter_score_sum{{{series}}}") == pytest.approx(
                sum(values), rel=1e-9
            )
            assert prometheus.value(squares) == pytest.approx(sum(v * v for v in values), rel=1e-9)
        wait_for(lambda: monitor.total("spans_total") == count)
        wait_for(lambda: len(collector.spans()) == monitor.total("spans_total", outcome="exported"))
        found = wait_for(lambda: prometheus.api("query_exemplars", query="ragmeter_score_bucket"))
        wait_for(lambda: prometheus.value("sum(ragmeter_consumer_lag_records)") == 0)
        page = get(f"{monitor.url}/metrics").encode()
    assert {span["links"][0]["traceId"] for span in collector.spans()} == {TRACE_ID}
    named = {exemplar["labels"]["trace_id"] for series in found for exemplar in series["exemplars"]}
    assert named <= {span["traceId"] for span in collector.spans()}
    subprocess.run([program("promtool", "prometheus"), "check", "metrics"], input=page, check=True)
