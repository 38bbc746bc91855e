"""What the monitor sums for the rules: repeats, shape, segments, and the guess at the judge."""

import itertools
import random
from functools import partial

import numpy as np
import pytest

from ragmeter.decode.events import to_event
from ragmeter.metrics import registry
from ragmeter.model.event import Position
from ragmeter.model.observation import Observation, Sample
from ragmeter.model.result import Result, Score
from ragmeter.model.shape import duplicate_share
from ragmeter_exporters.prometheus import events
from ragmeter_exporters.prometheus.events import EventSeries
from ragmeter_exporters.prometheus.families import Scrape
from ragmeter_exporters.prometheus.repeats import REMEMBERED, Repeats
from tests.metric_names import ID_AP, OVERLAP, UTILIZATION
from tests.rules.series import LEXICAL, RERANKER

numbers = itertools.count()


def event(question=None, **fields):
    record = {"user_input": question or f"question {next(numbers)}", "retrieved_contexts": ["text"]}
    return to_event(record | fields, Position(row=next(numbers)))


def result(scores):
    scores = {name: Score(value, None, [value]) for name, value in scores.items()}
    return Result(
        event_id=0, pipeline="default", kind="scored", scores=scores, skipped={}, source=Position()
    )


class Sums:
    def __init__(self):
        settings = registry.settings_of({"prometheus": {"labels": ["tenant"]}})
        method_of = partial(registry.method_of, settings)
        self.sink = EventSeries(settings, registry.metrics(), method_of, ["judge", "reranker"])

    def add(self, event, cheap=None, eligible=(), **sampled):
        """`sampled` has each sampled metric's (score, weight), in the order of finishing."""
        metrics = tuple(registry.metrics()[name] for name in eligible or sampled)
        seen = Observation(event, result(cheap or {}), "p", eligible=metrics, pending=len(sampled))
        self.sink.add([seen], [])
        for name, (value, weight) in sampled.items():
            own, metric = result({name: value}), registry.metrics()[name]
            seen.result = seen.result.including(own)
            self.sink.add_sample(Sample(seen, metric.sampled_by, [metric], own, weight=weight))
        if sampled:
            self.sink.add_finished(seen)

    def terms(self, family, **labels):
        scrape = Scrape()
        self.sink.report(scrape)
        return {
            sample.labels["term"]: sample.value
            for each in scrape.collect()
            for sample in each.samples
            if each.name == f"ragmeter_{family}_sums" and labels.items() <= sample.labels.items()
        }

    def distinct(self, metric):
        return self.terms("distinct", metric=metric, measure="score")

    def shape(self, measure):
        terms = self.terms("shape", measure=measure)
        return (terms["y"] - terms.get("y_negative", 0)) / terms["n"]


@pytest.fixture
def sums(monkeypatch):
    monkeypatch.setattr(events, "SHAPES_PER_SECOND", 10**9)
    return Sums()


def test_a_bot_moves_the_plain_mean_and_not_the_distinct_one(sums):
    for _ in range(1500):
        sums.add(event(), {OVERLAP: 0.8})
        sums.add(event("ping"), {OVERLAP: 0})
    plain, distinct = sums.terms("score", measure="score"), sums.distinct(OVERLAP)
    assert plain == pytest.approx({"n": 3000, "y": 1200, "yy": 960})
    assert distinct["y"] / distinct["n"] == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("questions", [1, 5, 10])
def test_probes_alone_never_add_up_to_evidence(questions):
    repeats = Repeats()
    assert sum(repeats.weigh(event(f"probe {n % questions}")) for n in range(10_000)) < 20


def test_a_service_with_few_questions_is_still_watched():
    repeats, rng = Repeats(), random.Random(0)
    assert sum(repeats.weigh(event(f"faq {rng.randrange(60)}")) for _ in range(5000)) > 3000


def test_a_small_golden_set_counts_at_night(sums):
    for _ in range(1000):
        sums.add(event(), {OVERLAP: 1})
    for n in range(1000):
        sums.add(event(f"golden {n % 10}", reference_context_ids=["a"]), {ID_AP: 1})
    assert sums.distinct(ID_AP)["n"] == 1000


def test_a_client_among_many_counts_for_little_and_the_only_one_for_more():
    crowded, alone = Repeats(), Repeats()
    for n in range(1000):
        crowded.weigh(event(session_id=n))
    assert sum(crowded.weigh(event(session_id="client")) for _ in range(1000)) < 8
    assert sum(alone.weigh(event(session_id="client")) for _ in range(1000)) > 40


def test_an_event_counts_once_unless_only_its_id_is_the_same(sums):
    for _ in range(3):
        for n in range(500):
            sums.add(event(f"asked {n}", event_id=n), {OVERLAP: 1})
    assert sums.distinct(OVERLAP)["n"] == 500
    sums.add(event(event_id=0), {OVERLAP: 1})
    assert sums.distinct(OVERLAP)["n"] == 501


def test_what_is_forgotten_counts_as_new():
    repeats = Repeats()
    repeats.weigh(event(session_id="first"))
    for n in range(REMEMBERED):
        repeats.weigh(event(session_id=n))
    assert repeats.weigh(event(session_id="first")) == 1


@pytest.mark.parametrize("best", [OVERLAP, LEXICAL, RERANKER])
def test_the_judge_is_guessed_by_the_score_that_follows_it(sums, best):
    """The judge's verdict comes first, so the guess has to wait for the reranker's."""
    rng = np.random.default_rng(0)
    for y, *noise in rng.random((600, 4)):
        scores = dict(zip([OVERLAP, LEXICAL, RERANKER], noise, strict=True)) | {best: 0.6 + y / 10}
        sampled = {UTILIZATION: (y, 1), RERANKER: (scores.pop(RERANKER), 1)}
        sums.add(event(), scores, **sampled)
    terms = sums.distinct(UTILIZATION)
    assert terms["f"] == pytest.approx(terms["wf"])
    assert (terms["wyy"] - 2 * terms["wyf"] + terms["wff"]) / terms["w"] < 0.01


def test_empty_retrievals_lower_a_segments_sampled_mean_by_their_share(sums):
    tenant = {"labels": {"tenant": "a"}}
    for _ in range(50):
        sums.add(event(**tenant), **{RERANKER: (0.8, 4)})
        for _ in range(3):
            sums.add(event(**tenant), eligible=[RERANKER])
        sums.add(event(retrieved_contexts=[], **tenant), eligible=[RERANKER])
    terms = sums.terms("segment", value="a", metric=RERANKER)
    assert terms["y"] / terms["n"] == pytest.approx(0.8 * 4 / 5)
    assert sums.distinct(RERANKER)["empty"] == 50


def test_segments_use_the_answer_side_only_without_a_question_side(sums):
    sums.add(event(labels={"tenant": "asks"}), {OVERLAP: 1, LEXICAL: 1})
    sums.add(event(labels={"tenant": "only answers"}), {OVERLAP: 1})
    assert not sums.terms("segment", value="asks", metric=OVERLAP)
    assert sums.terms("segment", value="only answers", metric=OVERLAP)["n"] == 1


def test_the_shape_of_retrievals(sums):
    for n in range(2000):
        chunks = [
            "a cookie notice" if n % 5 < 2 else f"{n:015}",
            f"{n:025}",
            f"{n:025}",
            f"{n:035}",
        ]
        sums.add(event(retrieved_contexts=chunks, retrieved_scores=[-2 + n % 2 * 3, -3, -3, -4]))
    assert sums.shape("chunk_count") == 4
    assert sums.shape("chunk_length") == 25
    assert sums.shape("duplicate_share") == 0.25
    assert sums.shape("top_score") == -0.5
    assert sums.shape("dominant_chunk_share") == pytest.approx(0.4, abs=0.01)


def test_one_repeated_question_makes_no_chunk_dominant(sums):
    for n in range(2000):
        sums.add(event(retrieved_contexts=[f"chunk {n}"]))
        sums.add(event("ping", retrieved_contexts=["pong"]))
    assert sums.shape("dominant_chunk_share") < 0.05


WORDS = [f"{random.Random(n).getrandbits(24):x}" for n in range(300)]
TEXT, CHINESE = " ".join(WORDS[:150]), "".join(map(chr, range(0x4E00, 0x4F00)))


@pytest.mark.parametrize(
    ("first", "second", "duplicate"),
    [
        (TEXT, TEXT.upper().replace(" ", "\n"), True),
        (TEXT, f"Page 2. {TEXT}", True),
        (TEXT, TEXT.replace(WORDS[70], "edited"), True),
        (CHINESE, CHINESE[:100] + "。" + CHINESE[100:], True),
        ("Yes.", "yes.", True),
        ("The fee is 5 euros.", "The fee is 9 euros.", False),
        (TEXT, " ".join(WORDS[75:225]), False),
        (TEXT, " ".join(WORDS[150:]), False),
    ],
    ids=["spelling", "heading", "edit", "chinese", "short", "short edit", "neighbour", "other"],
)
def test_near_duplicates(first, second, duplicate):
    assert duplicate_share([first, "between", second]) == duplicate / 3
