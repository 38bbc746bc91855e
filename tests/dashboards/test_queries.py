"""Every query, on a real Prometheus with the real rules, fed by real monitors."""

import math

import pytest

from tests.dashboards.conftest import BATCHES_PER_MINUTE, BATCHES_PER_SECOND, MINUTE
from tests.dashboards.viewer import BOARDS, HEALTH, QUALITY, panels, rate_interval_minutes

pytestmark = pytest.mark.timeout(600)

AP, SET, JUDGED = "id_based_average_precision", "id_based_context_precision", "context_utilization"
OVERLAP = "overlap_context_utilization"
LEXICAL, RERANKED = "lexical_context_relevance", "reranker_context_relevance"
OTHER_INSTALLS = [("ragmeter", "staging"), ("second", "prod"), ("plain", "")]


def near(expected, margin=0.03):
    return pytest.approx(expected, abs=margin)


def per_second(in_a_batch):
    return pytest.approx(in_a_batch * BATCHES_PER_SECOND, rel=0.3)


@pytest.fixture
def quality(stack):
    return stack.view(QUALITY, pipeline="support", metric=AP)


@pytest.fixture
def three_metrics(stack):
    return stack.view(QUALITY, pipeline="support", metric=f"{AP}|{SET}|{JUDGED}")


@pytest.fixture
def health(stack):
    return stack.view(HEALTH)


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_every_query_gives_numbers(stack, board):
    """Over the whole run, since some, such as a score above its floor, hold for only part of it.

    At the rules' speed, the scrapes are a minute apart, which is the slowest that we allow.
    """
    view = stack.view(board, pipeline="support")
    for panel in panels(board):
        for target in panel["targets"]:
            view.values["__rate_interval"] = view.rules.time(rate_interval_minutes(target))
            series = view.range(target["expr"])
            assert series, (panel["title"], target["legendFormat"])
            assert all(math.isfinite(float(v)) for each in series for _, v in each["values"])
            assert {each["metric"]["job"] for each in series} == {"ragmeter"}


def test_variables_offer_what_the_install_has(stack, three_metrics):
    assert three_metrics.choices == {
        "job": ["plain", "ragmeter", "second"],
        "namespace": ["prod", "staging"],
        "instance": sorted(stack.replicas),
        "pipeline": ["backlog", "poor", "search", "support"],
        "metric": [JUDGED, AP, SET, LEXICAL, OVERLAP, RERANKED],
        "label": ["index"],
    }
    assert stack.view(QUALITY, job="plain").choices["namespace"] == []


def test_status(stack, quality):
    def status(pipeline, end=None):
        return stack.view(QUALITY, end, pipeline=pipeline).words("Status")

    assert status("support", stack.drop) == status("search") == "Steady"
    assert status("support") == "Drifting"
    assert status("poor") == "Below floor"
    assert status("backlog") == "No scores"
    history = quality.lines("Every pipeline")
    assert history.keys() == {"backlog", "poor", "search", "support"}
    assert set(history["backlog"].values()) == {2}
    assert [*dict.fromkeys(history["support"].values())][-3:] == [1, 0, 4]


def test_scores_now(stack, three_metrics):
    assert three_metrics.now("Scores now") == {
        f"{AP}, below floor": near(0.3),
        f"{JUDGED}, below floor": near(0.3, 0.06),
        f"{SET}, no floor": near(1 / 3),  # it skips empty retrievals
    }
    assert stack.view(QUALITY, pipeline="search").now("Scores now") == {
        AP: near(1),
        f"{SET}, no floor": near(0.5),
    }


def test_the_alert_and_the_annotation_say_since_when(stack, quality, health):
    for view in (quality, health):
        alerts = view.now("Firing alerts")
        assert stack.drop - 1 < alerts["RagmeterPrecisionDrift support"] / 1000 < stack.end
        assert "RagmeterPrecisionDrift search" not in alerts
    assert stack.drop < min(quality.drift_times()) < max(quality.drift_times()) == near(stack.end)


def test_the_trend_has_its_interval_baseline_and_floor(stack, quality):
    before = stack.view(QUALITY, stack.drop, pipeline="support", metric=AP).now("$metric")
    assert before["mean"] == near(0.9)
    now = quality.now("$metric")
    assert (now["mean"], now["baseline"], now["floor"]) == (near(0.3), near(0.9), 0.5)
    assert now["mean"] - 0.02 < now["lower 95%"] < now["mean"] < now["upper 95%"] < 0.35
    share = quality.now("Share of relevant chunks")
    assert (share["mean"], share["baseline"]) == (near(0.3), near(0.3))
    assert share["lower 95%"] < share["mean"] < share["upper 95%"]


def test_the_table_shows_what_fell(three_metrics):
    rows = three_metrics.rows("Against the baseline", "metric", "measure")
    assert 0.05 < rows[AP, "score"].pop("drifted by") < 0.65
    assert rows[AP, "score"] == {
        "now": near(0.3),
        "± 95%": near(0.008, 0.004),
        "baseline": near(0.9),
        "change": near(-0.6, 0.05),
        "floor": 0.5,
        "events": pytest.approx(15 * 10 * BATCHES_PER_MINUTE, rel=0.3),
    }
    assert rows[AP, "relevant_share"]["change"] == near(0)
    assert "drifted by" not in rows[SET, "score"]


def test_a_shorter_window_reveals_less(stack, three_metrics):
    history = three_metrics.now("History in the baseline")
    assert history.keys() == {AP, SET, JUDGED}
    assert 0 < history[AP] <= 60 * ((stack.drop - stack.start) / MINUTE + 15)
    least = three_metrics.now("Smallest drop that would alert")
    short = stack.view(QUALITY, pipeline="support", window="5m").now(
        "Smallest drop that would alert"
    )
    assert 0.05 <= least[f"{AP} at best"] <= least[f"{AP} in 15m"] < short[f"{AP} in 5m"] < 0.6
    assert 0.05 <= least[f"{JUDGED} at best"] <= least[f"{JUDGED} in 15m"] < 0.6


def test_passes_empties_and_coverage(stack, three_metrics):
    before = stack.view(QUALITY, stack.drop, pipeline="support")
    assert before.now("Pass rate") == {AP: near(0.9), JUDGED: near(0.9, 0.12)}
    assert three_metrics.now("Pass rate") == {AP: 0, JUDGED: 0}
    assert three_metrics.now("Empty retrievals") == {"empty": near(0.1), "usual": near(0.1)}
    assert three_metrics.now("Events scored") == {
        AP: near(1),
        SET: near(0.9),
        JUDGED: near(0.2, 0.08),
    }


def test_the_heatmaps_exemplars_are_exported_traces(stack, quality):
    buckets = quality.now("Distribution of scores")
    assert buckets["+Inf"] / 60 == per_second(10)
    shares = [buckets[edge] / buckets["+Inf"] for edge in ("0.0", "0.3", "0.4")]
    assert shares == near([0.1, 0.1, 1])
    (target,) = quality.panel("Distribution of scores")["targets"]
    assert target["exemplar"]
    found = stack.prometheus.api(
        "query_exemplars", query=quality.promql(target["expr"]), end=stack.drop
    )
    traces = {each["labels"]["trace_id"] for series in found for each in series["exemplars"]}
    assert traces
    assert traces <= {span["traceId"] for span in stack.collector.spans()}


def test_ranks_and_labels_show_where_it_fell(stack, quality):
    before = stack.view(QUALITY, stack.drop, pipeline="support", metric=AP)
    assert before.now("Relevance by rank") == near({"rank 1": 1, "rank 2": 0, "rank 3": 0})
    assert quality.now("Relevance by rank") == near({"rank 1": 0, "rank 2": 0, "rank 3": 1})
    assert before.now("Mean by $label") == {"v1": near(0.9)}
    assert quality.now("Mean by $label") == {"v2": near(0.3)}
    assert list(quality.now("Worst by $label").items()) == [("v2", near(0.3)), ("v1", near(0.9))]


def test_the_sides_fall_together_whichever_metric_is_chosen(stack, quality):
    change = quality.now("Change by side")
    assert change.pop(f"question: {LEXICAL}") < -0.3
    fallen = [
        f"reference: {AP}",
        f"answer: {JUDGED}",
        f"answer: {OVERLAP}",
        f"question: {RERANKED}",
    ]
    assert change == near({f"reference: {SET}": 0, **dict.fromkeys(fallen, -0.6)}, 0.12)
    way = quality.now("Way to the limit")
    assert way[f"reference: {SET}"] < 0.5 < 1 < way[f"reference: {AP}"]
    before = stack.view(QUALITY, stack.drop, pipeline="support").now("Way to the limit")
    assert max(before.values()) < 1


@pytest.mark.parametrize(
    ("title", "mean"),
    [
        ("Duplicate chunks", 1 / 3),
        ("Most frequent chunk", 1),
        ("Answers that decline", 0),
        ("Chunks per event", 2.7),
        ("Chunk length", 53),
        ("Retriever's top score", 0.8),
    ],
)
def test_the_shape(quality, title, mean):
    assert quality.now(title) == pytest.approx({"now": mean, "usual": mean}, rel=0.1)


def test_the_worst_segment_comes_first(stack):
    poor = stack.view(QUALITY, pipeline="poor")
    (which, worst), *others = poor.rows("Worst segments", "label", "value", "against").items()
    assert which == ("index", "canary", "others")
    assert (worst["now"], worst["behind by"]) == (0, near(1 / 3))
    assert worst["% of limit"] == near(100 * worst["behind by"] / worst["limit"], 0.6)
    assert [value for (_, value, _), _ in others] == ["old"]
    assert "RagmeterSegmentDrift poor index canary" in poor.now("Firing alerts")


def test_the_reranker(health):
    assert health.now("Reranker's sample rate") == {"support": 1}
    assert sum(health.now("Reranked events").values()) == per_second(9)


def test_the_monitors_state(stack, health):
    assert health.now("Replicas up") == {"ragmeter": 2}
    lights = [health.words(title) for title in ("Kafka", "Output topics", "Judge", "Golden set")]
    assert lights == ["Connected", "Not blocked", "Running", "Loaded"]
    assert health.words("Schema Registry") == "Not waiting"
    cpu, memory = health.now("CPU"), health.now("Memory")
    for replica in stack.replicas:
        assert 0 < cpu[replica] < 1
        assert 2e7 < memory[replica] < 2e9
    # A span per event, and one per judge call: a fifth of nine events, with two new chunks each.
    assert health.now("Spans")["exported"] == per_second(15 + 0.2 * 9 * 2)


def test_the_stream(stack, health):
    outcomes = {"scored": per_second(14), "unscorable": per_second(1), "invalid": per_second(1)}
    assert health.now("Throughput") == outcomes
    assert stack.view(HEALTH, pipeline="search").now("Throughput")["scored"] == per_second(1)
    one = stack.view(HEALTH, instance=stack.replicas[0]).now("Throughput")["scored"]
    assert 0 < one < health.now("Throughput")["scored"]
    lag = health.now("Lag")
    assert 0 <= lag["worst partition"] <= lag["all partitions"] < 200
    age = health.now("Event age")
    assert age["median"] < 5 < 900 < age["95th percentile"]
    assert health.now("Refusals by reason") == {"not_json": per_second(1)}
    assert health.now("Skips by reason")[f"{AP}: no_reference"] == per_second(1)
    missed = health.now("Events that alerts miss")
    assert missed.pop("late") == per_second(1)
    assert set(missed.values()) == {0}


def test_the_judge(health):
    assert health.now("Sample rate") == {"support": near(0.2)}
    sampled = health.now("Sampled events a minute")
    assert sampled["budget"] == pytest.approx(1200)
    assert sampled["judged"] == pytest.approx(60 * 0.2 * 9 * BATCHES_PER_SECOND, rel=0.5)
    requests = health.now("Requests and failures")["requests"]
    tokens = {"input": 100 * requests, "output": 10 * requests}
    assert health.now("Tokens") == pytest.approx(tokens, rel=0.01)
    calls = health.prometheus.value(f"sum(ragmeter_judge_calls_total @ {health.end})")
    spend = {"spent": pytest.approx(calls * 200e-6, rel=0.3), "budget": pytest.approx(5000)}
    assert health.now("Spend in 24 hours") == spend
    # One of an event's three chunks is a duplicate.
    assert health.now("Cache hits") == {"saved": near(1 / 3, 0.08)}
    latency = health.now("Judge latency")
    assert 0 < latency["median"] < latency["95th percentile"] < 8


@pytest.mark.parametrize(("job", "namespace"), OTHER_INSTALLS)
def test_installs_do_not_mix_and_empty_panels_say_why(stack, job, namespace):
    quality, health = (stack.view(b, job=job, namespace=namespace) for b in (QUALITY, HEALTH))
    assert quality.words("Status") == "Steady"
    assert quality.now("Scores now").keys() == {f"{OVERLAP}, no floor"}
    assert health.now("Throughput") == {"scored": per_second(1), "unscorable": 0, "invalid": 0}
    assert health.now("Replicas up") == {job: 1}
    reasons = {
        panel["title"]: panel["fieldConfig"]["defaults"]["noValue"]
        for view in (quality, health)
        for panel in panels(view.board)
        if not any(view.instant(target["expr"]) for target in panel["targets"])
    }
    causes = {
        "No alert": ["Firing alerts"],
        "references or a judge": ["Pass rate"],
        "prometheus.labels": ["Mean by $label", "Worst by $label"],
        "schema_registry": ["Schema Registry"],
        "fetch-model": ["Reranker's sample rate", "Reranked events"],
        "retrieved_scores": ["Retriever's top score"],
        "–": ["Worst segments"],
        "scoring.golden_set": ["Golden set"],
        "Nothing was refused": ["Refusals by reason"],
        "OTEL_EXPORTER_OTLP_ENDPOINT": ["Spans"],
        "judge.model": [
            *["Judge", "Sample rate", "Sampled events a minute", "Spend in 24 hours"],
            *["Judge latency", "Cache hits", "Requests and failures", "Tokens"],
        ],
    }
    for cause, titles in causes.items():
        assert all(cause in reasons.pop(title) for title in titles)
    assert not reasons


def test_two_jobs_chosen_together_stay_apart(stack):
    both = stack.view(HEALTH, job="(ragmeter|second)")
    assert both.now("Replicas up") == {"ragmeter": 2, "second": 1}
