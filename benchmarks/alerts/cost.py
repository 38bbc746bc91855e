"""How long a Prometheus server takes over the rules, with 50 pipelines and a week of history.

Synthetic counters of two replicas are scraped live. The rules' own past is backfilled with
constants, at the density at which the rules write it.
"""

import random
import subprocess
import tempfile
import threading
import time
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path

import numpy as np
import psutil

from ragmeter.rules.options import DAY, HOUR
from ragmeter_exporters.prometheus.sums import JudgedSums, ScoreSums
from tests.metric_names import ID_PRECISION, STRING_AP
from tests.rules.promtool import GENERATED, selector
from tests.rules.series import LEXICAL, RERANKER
from tests.rules.simulation import JUDGED, LABELLED, MEASURES, OVERLAP
from tests.servers.prometheus import Prometheus, tool

PIPELINES = [f"p{number}" for number in range(50)]
METRICS = [LABELLED, OVERLAP, ID_PRECISION, STRING_AP, LEXICAL, RERANKER, JUDGED]
SHAPES = ["duplicate_share", "dominant_chunk_share", "chunk_count", "chunk_length", "top_score"]
# 200 pairs of pipeline and value, which is the default cap.
TENANTS = "abcd"
SETTLE_MINUTES, MEASURE_MINUTES = 6, 4
# The names of a family's recorded sums and of its steps.
RECORDED = {
    "distinct": ("ragmeter:sums", "ragmeter:drift"),
    "shape": ("ragmeter:shape_sums", "ragmeter:shape"),
    "segment": ("ragmeter:segment_sums", "ragmeter:segment"),
}


def sums_a_minute():
    """For each series of sums: its family, its labels and its increase."""
    cheap, judged = ScoreSums(), JudgedSums()
    for number in range(600):
        y = random.random()
        cheap.add(y)
        judged.add_eligible(y * y)
        if number < 10:
            judged.add_judged(y, y * y, 60)
    cheap, judged = asdict(cheap), asdict(judged)
    reranked = {term: value for term, value in judged.items() if "f" not in term}
    series = [("shape", {"measure": measure}, cheap) for measure in [*SHAPES, "declined_share"]]
    for metric, measure in product(METRICS, MEASURES):
        sampled = {JUDGED: judged, RERANKER: reranked}.get(metric)
        for family in "distinct", "judged" if sampled else "score":
            series.append((family, {"metric": metric, "measure": measure}, sampled or cheap))
    for metric, tenant in product([LEXICAL, RERANKER], TENANTS):
        series.append(("segment", {"metric": metric, "label": "tenant", "value": tenant}, cheap))
    for pipeline, (family, labels, terms) in product(PIPELINES, series):
        for term, value in terms.items():
            yield family, labels | {"pipeline": pipeline, "method": "first", "term": term}, value


def history(sums):
    """(name, labels, value, minutes of past, minutes between samples)"""
    for family, labels, value in sums:
        if family not in RECORDED:
            continue
        name, step = RECORDED[family]
        yield f"{name}:per_minute", labels, value, 6 * HOUR, 1
        # Each slice is followed by a staleness marker, for which a second sample stands in.
        yield f"{name}:healthy", labels, 7.5 * value, 7 * DAY + 12 * HOUR, 7.5
        yield f"{name}:window", labels | {"window": "baseline"}, value, 2 * HOUR, 1
        if labels["term"] != "n":
            continue
        own = {key: text for key, text in labels.items() if key != "term"}
        yield f"{name}:healthy", own | {"term": "seconds"}, 450, 7 * DAY, 7.5
        yield f"{step}:state", own | ({"against": "past"} if family == "segment" else {}), 0, 420, 1
        for term in ["rises", "falls", "weight", *["squares", "minutes"] * (family == "distinct")]:
            yield f"{step}:noise", own | {"term": term}, 0.01 if "l" in term else 1000, 2 * HOUR, 1
        if family != "shape":
            yield f"{step}:frozen", own, 0, 2 * HOUR, 1
        if family != "segment":
            in_use = "ragmeter:shape:mean" if family == "shape" else "ragmeter:score:count"
            yield in_use, own | {"window": "5m"}, 5 * value, DAY, 1
    for pipeline, (kind, value) in product(PIPELINES, {"timely": 9000, "empty": 90}.items()):
        yield "ragmeter:events:healthy", {"pipeline": pipeline, "kind": kind}, value, 7 * DAY, 1
    for pipeline, kind in product(PIPELINES, ["read", "timely"]):
        yield "ragmeter:events:recent", {"pipeline": pipeline, "kind": kind}, 9000, 7 * DAY, 1
    for pipeline, metric in product(PIPELINES, METRICS):
        labels = {"pipeline": pipeline, "metric": metric}
        yield "ragmeter:metric_share:healthy", labels, 1, 7 * DAY, 7.5


def backfill(folder, sums):
    now, file = time.time(), folder / "history.txt"
    with file.open("w") as lines:
        for name, labels, value, past, step in history(sums):
            series = selector(name, job="ragmeter", **labels).replace(", ", ",")
            times = now - 60 * np.arange(past, 0, -step)
            # Noise keeps the samples from compressing better than real ones.
            values = value * np.random.default_rng(0).normal(1, 0.001, len(times))
            lines.writelines(f"{series} {v} {t:.0f}\n" for v, t in zip(values, times, strict=True))
        lines.write("# EOF\n")
    command = [tool("promtool"), "tsdb", "create-blocks-from", "--max-block-duration=54h"]
    command += ["openmetrics", file, folder / "prometheus"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def serve(counters):
    started = time.monotonic()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            minutes = (time.monotonic() - started) / 60
            page = "".join(
                f"{selector(name, **labels).replace(', ', ',')} {value * minutes / 2}\n"
                for name, labels, value in counters
            )
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(page.encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"127.0.0.1:{server.server_port}"


def measure():
    sums = list(sums_a_minute())
    events = [
        ("ragmeter_events_total", {"pipeline": p, "outcome": "scored"}, 600) for p in PIPELINES
    ]
    config = {
        "global": {"scrape_interval": "15s"},
        "rule_files": [
            str(GENERATED / f"{n}.yaml") for n in ("recording-rules", "prometheus-alerts")
        ],
    }
    with tempfile.TemporaryDirectory() as name:
        backfill(Path(name), sums)
        counters = [(f"ragmeter_{family}_sums_total", *rest) for family, *rest in sums] + events
        replicas = [serve(counters) for _ in range(2)]
        with Prometheus(Path(name), replicas, config) as prometheus:
            process = psutil.Process(prometheus.process.pid)
            time.sleep(60 * SETTLE_MINUTES)
            before, seconds = sum(process.cpu_times()[:2]), {}
            for _ in range(MEASURE_MINUTES):
                time.sleep(60)
                for group in prometheus.api("rules")["groups"]:
                    assert {rule["health"] for rule in group["rules"]} == {"ok"}
                    key = group["name"], group["interval"]
                    seconds.setdefault(key, []).append(group["evaluationTime"])
            cpu = (sum(process.cpu_times()[:2]) - before) / MEASURE_MINUTES
            watched = prometheus.value("count(ragmeter:drift:detectable_drop)")
            recorded = prometheus.value('count({__name__=~"ragmeter:.+"})')
            days = prometheus.value("min(ragmeter:baseline:seconds)") / 86400
    lines = [
        f"  {group}: median {np.median(times):.3f} s, most {max(times):.3f} s, every {interval} s"
        for (group, interval), times in seconds.items()
    ]
    title = (
        f"{len(PIPELINES)} pipelines, {days:.1f} d of baseline, {watched:.0f} windows tested, "
        f"{recorded:.0f} recorded series, {cpu:.1f} s of Prometheus's CPU a minute"
    )
    return "\n".join([title, *lines])


CASES = [measure]
