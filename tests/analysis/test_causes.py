"""The verdict and the first cause, on a made-up help desk."""

from functools import cache

import pytest

from ragmeter import Meter
from ragmeter.analysis.compare import compare, suite_for
from ragmeter.analysis.sample import Sample
from ragmeter.app.demo.corpus import ARTICLES
from ragmeter.decode.events import to_event
from ragmeter.model.event import Position
from ragmeter.model.result import Result, Score
from ragmeter.settings import Settings
from tests import library
from tests.library import golden, traffic

LEXICAL = "lexical_context_relevance"
FAULTS = {
    "unrelated": "unrelated_chunks",
    "missing": "missing_documents",
    "reversed": "ranking",
    "footer": "dominant_chunk",
    "twice": "duplicates",
    "cut": "chunk_length",
    "empty": "chunk_count",
}


def compared(before, after, **options):
    [report] = Meter(**options).compare(before, after).pipelines.values()
    return report


@cache
def report_on(fault, popular=0.3):
    return compared(traffic(popular=popular), traffic(fault, seed=1, popular=popular))


def kinds(report):
    return [cause.kind for cause in report.causes]


def without(events, *fields):
    return [{key: value for key, value in each.items() if key not in fields} for each in events]


@pytest.mark.parametrize("popular", [0.3, 0], ids=["some repeats", "no question twice"])
@pytest.mark.parametrize(("fault", "kind"), FAULTS.items())
def test_a_fault_in_traffic_is_named(fault, kind, popular):
    report = report_on(fault, popular)
    assert (report.verdict, kinds(report)[0]) == ("worse", kind)
    assert report.causes[0].examples or (kind, popular) == ("missing_documents", 0)


@pytest.mark.parametrize("fault", ["unrelated", "missing", "reversed", "empty"])
def test_a_fault_in_a_golden_set_is_named_from_ids_alone(fault):
    texts = "retrieved_contexts", "reference_contexts", "response"
    report = compared(without(golden(), *texts), without(golden(fault), *texts))
    assert (report.verdict, kinds(report)) == ("worse", [FAULTS[fault]])


@pytest.mark.parametrize("popular", [0.3, 0])
def test_nothing_stands_out_when_nothing_changed(popular):
    report = report_on(None, popular)
    assert (report.verdict, report.causes, report.losses) == ("same", [], [])


@pytest.mark.parametrize("popular", [0.3, 0])
@pytest.mark.parametrize(
    ("change", "kind"),
    [("probe", "repeated_question"), ("strangers", "question_mix"), ("vague", "generator")],
)
def test_what_is_not_the_retrievers_fault_is_not_worse(change, kind, popular):
    report = report_on(change, popular)
    assert kinds(report) == [kind]
    assert report.verdict in ("same", "unclear")


def test_a_repair_is_better_and_has_no_fault():
    report = compared(traffic("unrelated"), traffic(seed=1))
    assert (report.verdict, report.causes) == ("better", [])


@pytest.mark.parametrize(
    ("fault", "label", "value", "reason"),
    [
        ("isles", "region", "isles", "unrelated_chunks"),
        ("canary", "build", "2", "missing_documents"),
    ],
)
def test_a_segment_is_named_with_what_went_wrong_in_it(fault, label, value, reason):
    report = report_on(fault)
    found = [(cause.kind, cause.label, cause.value) for cause in report.causes]
    assert (report.verdict, found) == ("worse", [("segment", label, value), (reason, label, value)])


def test_a_label_that_changed_for_everyone_comes_after_the_fault():
    after = [each | {"labels": {"build": 2}} for each in traffic("twice", seed=1)]
    _, switch = compared(traffic(), after).causes
    assert switch.summary == "At the same time, build went from “1” to “2”."


def test_new_questions_do_not_excuse_a_fault():
    after = traffic("unrelated", 1, popular=0) + traffic("strangers", 2, 900, popular=0)
    report = compared(traffic(popular=0), after)
    assert (report.verdict, kinds(report)) == ("worse", ["unrelated_chunks", "question_mix"])


def test_a_segment_that_was_always_weaker_is_no_cause():
    def split(parity):
        arms = zip(golden(), golden("unrelated"), strict=True)
        return [
            pair[(n + parity) % 2] | {"labels": {"arm": (n + parity) % 2}}
            for n, pair in enumerate(arms)
        ]

    assert "segment" not in kinds(compared(split(0), split(1)))


def test_a_flood_does_not_hide_a_fault():
    after = traffic("reversed", seed=1) + [library.traffic("probe", size=1)[0]] * 600
    assert kinds(compared(traffic(), after)) == ["ranking", "repeated_question"]


def test_the_evidence_is_the_planted_one():
    lost = report_on("missing").causes[0].chunks
    assert lost
    assert all(int(chunk.id.removeprefix("doc-")) % 4 == 0 for chunk in lost)
    assert [chunk.id for chunk in report_on("footer").causes[0].chunks] == ["footer"]
    assert set(report_on("strangers").causes[0].words) < set(library.UNCOVERED)
    assert "“Is anybody there?”, makes up 33% of the events" in report_on("probe").causes[0].summary
    assert "2.0 chunks on average, and had 4.0" in report_on("fewer").causes[0].summary


def test_a_change_is_split_into_retrieval_and_what_users_asked():
    asked, broken = (report_on(each).metrics[LEXICAL] for each in ("strangers", "unrelated"))
    assert (asked.retrieval.low, asked.retrieval.high) == (0, 0)
    assert asked.questions.difference == pytest.approx(asked.difference)
    assert asked.questions.high < -0.1
    assert broken.retrieval.high < -0.1
    assert broken.questions.low < 0 < broken.questions.high


def test_the_questions_that_lost_most_come_with_both_retrievals():
    report = compared(golden(), golden("missing"))
    assert len(report.losses) == 10
    for loss in report.losses:
        assert loss.before.question == loss.after.question
        assert loss.before.scores[report.metric].value == 1
        assert loss.after.scores[report.metric].value == 0


def test_a_new_chunker_is_not_worse_for_its_new_ids():
    after = golden()
    for event in after:
        event["retrieved_contexts"] = [text[40:] for text in event["retrieved_contexts"]]
        event["retrieved_context_ids"] = [f"new-{each}" for each in event["retrieved_context_ids"]]
    report = compared(golden(), after)
    assert report.metrics["id_based_hit_rate"].after == 0
    assert (report.verdict, report.metric) == ("same", "overlap_context_precision_with_reference")
    assert "missing_documents" not in kinds(report)


def test_references_that_held_outweigh_a_lexical_drop():
    before = without(golden(), "reference_contexts")
    after = [
        each | {"retrieved_contexts": [t[::-1] for t in each["retrieved_contexts"]]}
        for each in before
    ]
    report = compared(before, after)
    assert report.metrics[LEXICAL].high < -0.5
    assert report.verdict == "same"


def test_with_answers_alone_their_drop_is_worse():
    before, after = (without(traffic(f, s), "user_input") for f, s in ((None, 0), ("vague", 1)))
    assert compared(before, after).verdict == "worse"


def test_one_session_id_for_a_whole_run_does_not_hide_a_drop():
    runs = [[each | {"session_id": str(f)} for each in golden(f)] for f in (None, "missing")]
    assert compared(*runs).verdict == "worse"


def test_a_few_questions_are_the_same_only_if_their_chunks_are():
    assert compared(golden(size=5), golden(size=5)).verdict == "same"
    assert compared(golden(size=5), golden("fewer", size=5)[:4]).verdict != "same"
    assert compared(golden(size=1), golden("missing", size=1)).verdict == "unclear"


def test_a_pipeline_on_one_side_is_unclear():
    both = [each | {"pipeline": name} for each in golden(size=30) for name in "ab"]
    reports = Meter().compare(both, both[::2]).pipelines
    assert (reports["a"].verdict, reports["b"].verdict) == ("same", "unclear")
    assert reports["b"].summary == "It has no events after."


def test_the_reranker_reads_the_same_questions_on_both_sides(reranker_model, monkeypatch):
    monkeypatch.setattr("ragmeter.analysis.sample.COSTLY_CHARACTERS", 100_000)
    events = [
        {"user_input": f"{each.question} ({n})", "retrieved_contexts": [each.text] * 4}
        for each in ARTICLES
        for n in range(10)
    ]
    report = compared(events, events[::-1], reranker=reranker_model)
    reranked = report.metrics["reranker_context_relevance"]
    assert 20 < reranked.events_before == reranked.events_after < 100
    assert (reranked.low, reranked.high) == (0, 0)


def test_later_feedback_is_a_metric_and_shows_what_was_disliked():
    def rated(seed, every):
        events = [each | {"pipeline": "support"} for each in traffic(seed=seed, size=600)]
        names = [each["event_id"] for each in events[::4]]
        return events + [{"event_id": e, "feedback": n % every > 0} for n, e in enumerate(names)]

    after = rated(1, every=2)
    report = compared(rated(0, every=10), after)
    feedback = report.metrics["user_feedback"]
    assert (feedback.before, feedback.after) == pytest.approx((0.9, 0.5))
    assert (report.events_after, report.verdict, kinds(report)) == (600, "same", ["generator"])
    bad = {each["event_id"] for each in after if each.get("feedback") is False}
    assert len({each.after.event_id for each in report.disliked} & bad) == 10


def test_a_little_later_feedback_does_not_hide_the_feedback_on_events():
    def rated(seed, every):
        first, *rest = traffic(seed=seed, size=601)
        later = {"event_id": first["event_id"], "feedback": True}
        return [first, later, *(e | {"feedback": n % every > 0} for n, e in enumerate(rest))]

    feedback = compared(rated(0, every=10), rated(1, every=2)).metrics["user_feedback"]
    assert (feedback.events_before, feedback.events_after) == (601, 601)
    assert (feedback.before, feedback.after) == pytest.approx((0.9, 0.5), abs=0.01)


def test_published_verdicts_do_not_outweigh_the_empty_retrievals_that_they_leave_out():
    def judged(fault, seed):
        rows = enumerate(traffic(fault, seed))
        events = [to_event(each | {"reference": "Yes."}, Position(row=n)) for n, each in rows]
        scores = {"context_precision": Score(1, True, [1, 0, 0, 0])}
        same = {"pipeline": "default", "kind": "judged", "scores": scores, "skipped": {}}
        sample = Sample(suite_for(Settings(), sampled=False))
        sample.add(events)
        found = (each for each in events if not each.retrieved_nothing)
        sample.complete(Result(event_id=e.event_id, source=e.source, **same) for e in found)
        return sample

    [(_, report, _)] = compare(judged(None, 0), judged("empty", 1))
    assert (report.verdict, kinds(report)) == ("worse", ["chunk_count"])
