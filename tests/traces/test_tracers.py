"""Real frameworks under real tracers, through the shipped Collector and Kafka."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import sleep
from urllib.error import HTTPError

import pytest

from ragmeter import Meter
from tests.metric_names import OVERLAP
from tests.servers.collector import ShippedCollector
from tests.servers.monitor import Monitor
from tests.servers.process import wait_for
from tests.traces.services import Service, scripted_model
from tests.traces.spans import as_json, llm, retriever, span
from tests.traces.test_collector import DEFAULT_LIMIT, events_in

pytestmark = pytest.mark.long

ANSWER = "On Saturdays the sauna is open from noon until eight."
CHUNKS = [
    'Towels can be hired at the "front" desk for two crowns each.\nZoë’s café sells soap.',
    "The sauna is open from noon until eight on Saturdays, and closed on other days.",
    "The pool is twenty-five metres long and has six lanes for swimmers.",
]
WHOLE = (CHUNKS, ANSWER)
# A name that ends in 0 is that scenario with no chunks.
LANGCHAIN = {
    **dict.fromkeys(("chain", "streamed", "plain_calls", "hybrid", "cutoff"), (WHOLE,)),
    **dict.fromkeys(("afterthoughts", "agent"), (WHOLE,)),
    **dict.fromkeys(("chain0", "cutoff0"), (([], ANSWER),)),
    "twenty": [WHOLE, (CHUNKS[::-1], ANSWER)] * 10,
    "search": [(CHUNKS, "no_response")],
    "outage": [(CHUNKS, "answer_failed")],
    "unnamed_answer": [(CHUNKS, "ambiguous_answer")],
}
LLAMA_INDEX = {
    **dict.fromkeys(("chain", "streamed", "refine", "cutoff"), (WHOLE,)),
    **dict.fromkeys(("chain0", "cutoff0"), (([], "Empty Response"),)),
}
FUNCTIONS = {"chain": [WHOLE], "chain0": [([], ANSWER)]}
UNANSWERED = [(CHUNKS, "no_response")]
EXPECTED = {
    **{("langchain", t): LANGCHAIN for t in ("openinference", "openllmetry", "langfuse")},
    # It reports a failed call as a good one at times, so the reason for that skip varies.
    ("langchain", "langsmith"): {name: LANGCHAIN[name] for name in LANGCHAIN if name != "outage"},
    ("langchain", "mlflow"): LANGCHAIN | {"plain_calls": UNANSWERED},
    ("langchain", "openlit"): LANGCHAIN
    | {
        "streamed": UNANSWERED,
        "cutoff": [("truncated_span", ANSWER)],
        "cutoff0": [("not_in_prompt", "no_response")],
        "afterthoughts": [(CHUNKS, "ambiguous_answer")],
    },
    ("llama_index", "openinference"): LLAMA_INDEX,
    ("llama_index", "openllmetry"): LLAMA_INDEX | {"streamed": UNANSWERED},
    **{("haystack", t): FUNCTIONS | {"hybrid": [WHOLE]} for t in ("haystack", "openinference")},
    **{("decorators", t): FUNCTIONS for t in ("langfuse", "mlflow", "langsmith")},
}
QUICK = {"OTEL_BSP_SCHEDULE_DELAY": "200", "LANGFUSE_FLUSH_INTERVAL": "0.2"}


def question(scenario):
    return f"When is the sauna open ({scenario})?"


def by_question(events):
    found = {}
    for event in events:
        chunks = event.text_gap if event.retrieved_contexts is None else event.retrieved_contexts
        pair = (chunks, event.response or event.response_gap)
        found.setdefault(event.user_input, Counter())[repr(pair)] += 1
    return found


@pytest.mark.parametrize(("framework", "tracer"), EXPECTED)
def test_each_scenario_gives_the_plain_event(apache_kafka, tmp_path, framework, tracer):
    scenarios = EXPECTED[framework, tracer]
    wanted = {question(name): Counter(map(repr, events)) for name, events in scenarios.items()}
    topic = apache_kafka.topic(partitions=1, config=DEFAULT_LIMIT)
    with (
        scripted_model(dict.fromkeys(wanted, ANSWER)) as model,
        ShippedCollector(tmp_path, apache_kafka, topic, "otlp_proto") as collector,
        Service(tmp_path, framework, tracer, collector.endpoints["http"], model, QUICK) as service,
    ):
        for name in scenarios:
            chunks = [] if name.endswith("0") else CHUNKS
            request = {"user_input": question(name), "retrieved_contexts": chunks}
            with suppress(HTTPError):  # the outage
                service.ask(name.removesuffix("0"), request)
        with suppress(AssertionError):  # the next line shows the difference
            wait_for(lambda: by_question(events_in(apache_kafka, topic)) == wanted, 30, interval=1)
        assert by_question(events_in(apache_kafka, topic)) == wanted
        elsewhere = wait_for(collector.output.read_text)
    assert not [word for word in ("sauna", "Towels", "Lockers") if word in elsewhere]


REQUEST = {"user_input": question(""), "retrieved_contexts": CHUNKS}


@pytest.fixture
def monitored(apache_kafka, tmp_path):
    """A LangChain service with the SDK's default delays, and a way to wait for its scores."""
    kafka = apache_kafka
    topic, results = kafka.topic(config=DEFAULT_LIMIT), kafka.topic(partitions=1)

    def scores(count):
        return sorted(each["scores"][OVERLAP]["value"] for each in kafka.results(results, count))

    with (
        scripted_model({question(""): ANSWER}) as model,
        ShippedCollector(tmp_path, kafka, topic, "otlp_proto") as collector,
        Service(tmp_path, "langchain", "openinference", collector.endpoints["http"], model) as app,
        Monitor(tmp_path, kafka, topic, kafka={"results_topic": results}),
    ):
        yield app, scores


def plain_score(chunks):
    event = REQUEST | {"retrieved_contexts": chunks, "response": ANSWER}
    return Meter().score(event).scores[OVERLAP].value


@pytest.mark.parametrize("scenario", ["slow", "slow_streamed"])
def test_slow_answers_at_five_requests_a_second_are_all_scored(monitored, scenario):
    """The SDK exports every five seconds, so most traces come in several records."""
    app, scores = monitored
    with ThreadPoolExecutor(100) as users:
        for _ in range(100):
            users.submit(app.ask, scenario, REQUEST)
            sleep(0.2)
    assert scores(100) == pytest.approx([plain_score(CHUNKS)] * 100)


def test_a_thousand_questions_in_one_trace(monitored):
    app, scores = monitored
    app.ask("thousand", REQUEST)
    assert scores(1_000) == pytest.approx(sorted(map(plain_score, [CHUNKS, CHUNKS[::-1]] * 500)))


@pytest.mark.parametrize(("megabytes", "all_fit"), [(4, True), (0.5, False)])
def test_unrelated_traces_and_a_full_memory(apache_kafka, tmp_path, megabytes, all_fit):
    kafka, chunks = apache_kafka, [chunk * 10 for chunk in CHUNKS]
    topic, results = kafka.topic(1, config=DEFAULT_LIMIT), kafka.topic(partitions=1)
    settings = {"kafka": {"results_topic": results}, "events": {"trace_memory_mb": megabytes}}
    with (
        ShippedCollector(tmp_path, kafka, topic, "otlp_proto") as collector,
        Monitor(tmp_path, kafka, topic, **settings),
    ):
        kafka.send(topic, [{"user_input": "q", "retrieved_contexts": chunks, "response": ANSWER}])
        (plain,) = kafka.results(results, 1)
        for n in range(1, 201):
            noise = [span(1, 0, (0, 1), trace=1_000 + 99 * n + k) for k in range(99)]
            collector.send(as_json([span(2, 1, (1, 2), retriever(chunks), n), *noise]))
        for n in range(1, 201):
            collector.send(
                as_json([span(3, 1, (3, 4), llm(ANSWER), n), span(1, 0, (0, 5), trace=n)])
            )
        _, *traced = kafka.results(results, 201)
    found = Counter(
        result["scores"] == plain["scores"] or result["skipped"][OVERLAP] for result in traced
    )
    assert found.keys() == ({True} if all_fit else {True, "trace_memory"})
