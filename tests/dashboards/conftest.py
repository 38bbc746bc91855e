"""A real stack on which one pipeline's retrieval gets worse, with a second install beside it."""

import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime

import pytest

from ragmeter.rules.options import Options
from tests.dashboards.viewer import Viewer, rule_files
from tests.servers.collector import Collector
from tests.servers.judge import ScriptedJudge, data_of, verdicts
from tests.servers.monitor import Monitor
from tests.servers.process import in_background, wait_for
from tests.servers.prometheus import Prometheus

RULES = Options(selector='job=~".+"', speed=60)
BATCHES_PER_SECOND = 5
GARBLED = "a question that the judge garbles"
# A starved machine misses scrapes and evaluations that are a second apart, and its monitors fall
# behind. The tests read counts, so they look at a window in which little of either happened.
UNDISTURBED = """
    min(min_over_time(up[18s])) == 1
    and min(count_over_time(up[18s])) >= 17
    and max(count_over_time(ragmeter:sums:per_minute[18s])) >= 16
    and max(max_over_time(ragmeter_consumer_lag_records[18s])) < 50
"""
# The default window holds nothing from before the drop, not even a verdict that came late.
ONLY_THE_BAD_INDEX = 'sum(increase(ragmeter_label_scores_total{index="v1"}[20s])) == 0'
numbers = itertools.count()


def retrieval(pipeline, ids, **fields):
    """Only chunk `a` is relevant, by the references and by the judge."""
    texts = ["useful" if name == "a" else f"other {name} {next(numbers)}" for name in ids]
    chunks = {"retrieved_context_ids": list(ids), "retrieved_contexts": texts}
    return {"pipeline": pipeline, **chunks, "reference_context_ids": ["a"], **fields}


def batch(bad):
    """15 records. The mean AP of `support` is 0.9, or 0.3 with the bad index."""
    asked = {"user_input": "why?", "labels": {"index": "v2" if bad else "v1"}}
    return [
        *(retrieval("support", "xya" if bad else "axy", **asked) for _ in range(9)),
        retrieval("support", "", **asked),
        retrieval("search", "ax"),
        retrieval("poor", "xya"),
        retrieval("backlog", "a", timestamp=time.time() - 1000),
        {"pipeline": "backlog", "retrieved_contexts": ["nothing to score it by"]},
        b"not an event",
    ]


def other_batch():
    """The other install also has a `support`, but no references, judge or labels."""
    text = "The first ferry leaves the north pier at dawn."
    return [{"pipeline": "support", "response": text, "retrieved_contexts": [text, "Dogs bark."]}]


@contextmanager
def traffic(kafka, topic, other_topic, bad):
    producer, done = kafka.producer(), threading.Event()

    def send():
        start = time.monotonic()
        for number in itertools.count():
            records = batch(bad.is_set())
            if number % 10 == 0:
                records[0]["user_input"] = GARBLED
            for name, values in {topic: records, other_topic: other_batch()}.items():
                for value in values:
                    producer.produce(name, value if isinstance(value, bytes) else json.dumps(value))
            if done.wait(start + (number + 1) / BATCHES_PER_SECOND - time.monotonic()):
                return

    with in_background(send, done):
        yield


def script(body):
    return "no verdict" if GARBLED in data_of(body).values() else verdicts(body)


@dataclass
class Stack:
    prometheus: Prometheus
    collector: Collector
    replicas: list
    start: float
    drop: float
    end: float

    def view(self, board, end=None, **chosen):
        ours = {"job": "ragmeter", "namespace": "prod"}
        return Viewer(self.prometheus, RULES, board, self.start, end or self.end, **ours | chosen)


def scrapes(replicas, other):
    def job(name, *groups):
        targets = [{"targets": addresses, "labels": labels} for addresses, labels in groups]
        return {"job_name": name, "static_configs": targets}

    prod = {"namespace": "prod"}
    # The other install stands for three: in another namespace, another job, and outside Kubernetes.
    return [
        job("ragmeter", (replicas, prod), ([other], {"namespace": "staging"})),
        job("second", ([other], prod)),
        job("plain", ([other], {})),
    ]


def last_evaluation(prometheus):
    """The time by which every rule group has finished a run."""
    groups = prometheus.api("rules")["groups"]
    return min(datetime.fromisoformat(group["lastEvaluation"]) for group in groups).timestamp()


@pytest.fixture(scope="module")
def stack(kafka, tmp_path_factory):
    folder, bad = tmp_path_factory.mktemp("stack"), threading.Event()
    topic, other_topic = kafka.topic(), kafka.topic()
    golden = folder / "golden.jsonl"
    golden.write_text('{"user_input": "unasked", "reference": "unused"}\n')
    with ExitStack() as running:
        run = running.enter_context
        judge, collector = run(ScriptedJudge(script)), run(Collector(folder))
        budget = {"events_per_minute": 1200, "usd_per_day": 5000, "sample_rate": 0.2}
        settings = {
            "judge": judge.settings(price={"input": 1, "output": 10}, **budget),
            "prometheus": {"labels": ["index"]},
            "scoring": {"golden_set": str(golden)},
        }
        env = collector.variables()
        monitors = [Monitor(folder, kafka, topic, env, **settings) for _ in range(2)]
        monitors.append(Monitor(folder, kafka, other_topic))
        with ThreadPoolExecutor() as together:
            *replicas, other = (monitor.address for monitor in together.map(run, monitors))
        config = {"scrape_configs": scrapes(replicas, other), **rule_files(folder, RULES)}
        prometheus = run(Prometheus(folder, config=config))

        def until(query):
            """The time at which the query first gives a series."""
            found = wait_for(lambda: prometheus.api("query", query=query)["result"], 150, 0.5)
            return found[0]["value"][0]

        ours = 'job="ragmeter", namespace="prod"'
        start = time.time()
        with traffic(kafka, topic, other_topic, bad):
            # Until the judged metric, and the pipeline with the fewest events, can show drift.
            until(f'ragmeter:drift:detectable_drop{{{ours}, pipeline="search"}}')
            drop = until(f'ragmeter:drift:detectable_drop{{{ours}, metric="context_relevance"}}')
            bad.set()
            until(f'ALERTS{{{ours}, alertname="RagmeterPrecisionDrift", alertstate="firing"}}')
            end = until(f"{ONLY_THE_BAD_INDEX} and {UNDISTURBED}")
            # A scrape or an evaluation is stored some time after its timestamp.
            until(f"min(timestamp(up)) > {end}")
            wait_for(lambda: last_evaluation(prometheus) > end, interval=0.5)
        yield Stack(prometheus, collector, replicas, start, drop, end)
