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

# The seconds that one of the rules' minutes lasts, and so the time that a scrape may take.
MINUTE = 2
RULES = Options(selector='job=~".+"', speed=60 // MINUTE)
BATCHES_PER_MINUTE = 5
BATCHES_PER_SECOND = BATCHES_PER_MINUTE / MINUTE
NOISE = "Dogs bark at postmen, and at much else that passes."
GARBLED = " Eh?"  # ends the questions that the judge garbles
# A starved machine misses scrapes and evaluations, and its monitors fall behind. The tests read
# counts, so they look at a window in which little of either happened.
UNDISTURBED = f"""
    min(min_over_time(up[{RULES.time(18)}])) == 1
    and min(count_over_time(up[{RULES.time(18)}])) >= 17
    and max(count_over_time(ragmeter:sums:per_minute[{RULES.time(18)}])) >= 16
    and max(max_over_time(ragmeter_consumer_lag_records[{RULES.time(18)}])) < 50
"""
# The default window holds nothing from before the drop, not even a verdict that came late.
ONLY_THE_BAD_INDEX = (
    f'sum(increase(ragmeter_label_scores_total{{index="v1"}}[{RULES.time(20)}])) == 0'
)
numbers = itertools.count()


def retrieval(pipeline, ids, **fields):
    """Only chunk `a` is relevant, by every signal. The others are duplicates of one another."""
    texts = [fields.get("response", "useful") if name == "a" else NOISE for name in ids]
    return {
        "pipeline": pipeline,
        "retrieved_context_ids": list(ids),
        "retrieved_contexts": texts,
        "reference_context_ids": ["a"],
        **fields,
    }


def support(ids, index):
    """Each has its own question, since the rules count a repeated one for less."""
    ferry = f"ferry {next(numbers):06}"
    answer = f"The useful {ferry} leaves the north pier at dawn."
    said = {"user_input": f"When does {ferry} leave the north pier?", "response": answer}
    scores = [0.8, 0.5, 0.2][: len(ids)]
    return retrieval("support", ids, **said, retrieved_scores=scores, labels={"index": index})


def batch(bad):
    """16 records. The mean AP of `support` is 0.9, or 0.3 with the bad index."""
    ids, index = ("xya", "v2") if bad else ("axy", "v1")
    return [
        *(support(ids, index) for _ in range(9)),
        support("", index),
        retrieval("search", "ax"),
        retrieval("poor", "xya", labels={"index": "old"}),
        retrieval("poor", "xyz", labels={"index": "canary"}),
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
                records[0]["user_input"] += GARBLED
            for name, values in {topic: records, other_topic: other_batch()}.items():
                for value in values:
                    producer.produce(name, value if isinstance(value, bytes) else json.dumps(value))
            if done.wait(start + (number + 1) / BATCHES_PER_SECOND - time.monotonic()):
                return

    with in_background(send, done):
        yield


def script(body):
    return "no verdict" if data_of(body)["question"].endswith(GARBLED) else verdicts(body)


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
def stack(kafka, reranker_model, tmp_path_factory):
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
            # Never asked, since the events are JSON.
            "events": {"schema_registry": {"url": judge.url}},
            "reranker": {"model": str(reranker_model)},
            "prometheus": {"labels": ["index"]},
            "scoring": {"golden_set": str(golden)},
        }
        env = collector.variables()
        monitors = [Monitor(folder, kafka, topic, env, **settings) for _ in range(2)]
        monitors.append(Monitor(folder, kafka, other_topic))
        with ThreadPoolExecutor() as together:
            *replicas, other = (monitor.address for monitor in together.map(run, monitors))
        config = {"scrape_configs": scrapes(replicas, other), **rule_files(folder, RULES)}
        config["global"] = {"scrape_interval": RULES.time(1)}
        prometheus = run(Prometheus(folder, config=config))

        def until(query):
            """The time at which the query first gives a series."""
            found = wait_for(lambda: prometheus.api("query", query=query)["result"], 240, 1)
            return found[0]["value"][0]

        ours = 'job="ragmeter", namespace="prod"'
        start = time.time()
        with traffic(kafka, topic, other_topic, bad):
            # Until the judged metric, and the pipeline with the fewest events, can show drift.
            until(f'ragmeter:drift:detectable_drop{{{ours}, pipeline="search"}}')
            drop = until(f'ragmeter:drift:detectable_drop{{{ours}, metric="context_utilization"}}')
            bad.set()
            until(f'ALERTS{{{ours}, alertname="RagmeterPrecisionDrift", alertstate="firing"}}')
            end = until(f"{ONLY_THE_BAD_INDEX} and {UNDISTURBED}")
            # A scrape or an evaluation is stored some time after its timestamp.
            until(f"min(timestamp(up)) > {end}")
            wait_for(lambda: last_evaluation(prometheus) > end, interval=0.5)
        yield Stack(prometheus, collector, replicas, start, drop, end)
