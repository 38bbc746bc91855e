"""From two samples to a report on each pipeline."""

from typing import NamedTuple, get_args

import numpy as np
from more_itertools import take, unique_everseen

from ragmeter.analysis.causes import relevance, retrieval_causes, segment_causes
from ragmeter.analysis.causes.evidence import examples
from ragmeter.analysis.causes.questions import question_mix, repeated_questions
from ragmeter.analysis.causes.segments import switched_labels
from ragmeter.analysis.estimate import Estimate
from ragmeter.analysis.report import Cause, Difference, Example, Interval, Report
from ragmeter.analysis.sample import Sample
from ragmeter.analysis.traffic import Changes, Traffic
from ragmeter.analysis.verdict import Decision, decide
from ragmeter.metrics.suite import Suite
from ragmeter.model.metric import Metric, Use
from ragmeter.settings import Settings
from ragmeter.settings.hooks import Hooks

LOSSES = 10
LEAST_LOSS = 0.01
DIGITS = 6


class Finding(NamedTuple):
    pipeline: str
    report: Report
    traffic: Traffic
    """What it rests on, for charts."""


def suite_for(settings: Settings, hooks: Hooks = Hooks(), sampled: bool = True) -> Suite:  # noqa: B008
    """A comparison uses every metric that can run, unless `scoring.metrics` lists some."""
    return Suite(settings, hooks, get_args(Use), sampled)


def compare(before: Sample, after: Sample) -> list[Finding]:
    """Two samples of one pipeline each are compared whatever the pipelines are called."""
    if len(before.seen) == len(after.seen) == 1:
        before.rename(*before.seen, *after.seen)
    pipelines = sorted({*before.seen, *after.seen})
    return [finding_on(pipeline, before, after) for pipeline in pipelines]


def finding_on(pipeline: str, before: Sample, after: Sample) -> Finding:
    traffic = Traffic(before.rows(pipeline), after.rows(pipeline))
    loose = Traffic(before.loose[pipeline], after.loose[pipeline])
    # Published verdicts and later feedback are a sample of their own. The larger sample is used.
    apart = {m: c for m, c in loose.changes.items() if loose.count(m) >= traffic.count(m)}
    sources = dict.fromkeys(traffic.metrics, traffic) | dict.fromkeys(apart, loose)
    if traffic.rows_before and traffic.rows_after:
        decision, causes = _explain(traffic, apart)
    else:
        side = "after" if traffic.rows_before else "before"
        decision, causes = Decision("unclear", f"It has no events {side}."), []
    report = Report(
        verdict=decision.verdict,
        summary=decision.reason,
        events_before=len(traffic.rows_before),
        events_after=len(traffic.rows_after),
        shared_questions=len(traffic.pairs),
        metric=traffic.lead.name if traffic.lead else None,
        metrics={metric.name: _difference(source, metric) for metric, source in sources.items()},
        causes=causes,
        losses=_losses(traffic),
        disliked=examples(
            traffic, (row for row in traffic.rows_after if row.excerpt.disliked), count=LOSSES
        ),
    )
    return Finding(pipeline, report, traffic)


def _explain(traffic: Traffic, published: Changes) -> tuple[Decision, list[Cause]]:
    floods, traffic = repeated_questions(traffic)
    mix, new_questions = question_mix(traffic)
    changes = traffic.changes | ({} if floods else published)
    decision = decide(traffic, changes, new_questions)
    if floods:
        decision = decision._replace(
            reason=f"{decision.reason} That leaves out the repeated question."
        )
    segments, rest = segment_causes(traffic)
    others = decide(rest, rest.changes, new_questions).verdict if segments else decision.verdict
    faults = segments + retrieval_causes(rest, others)
    harms = [cause for cause in faults if cause.harmful]
    # Only references outweigh a fault: copies of a good chunk even raise the other scores.
    outweighed = decision.verdict == "better" if segments else decision.by_references
    if outweighed:
        # The stream never judges an empty retrieval, so its verdicts miss a rise in those.
        blind = any(metric.side == "reference" for metric in published)
        harms = [cause for cause in harms if blind and cause.kind == "chunk_count"]
    if harms and decision.verdict != "worse":
        decision = Decision("worse", harms[0].summary)
    answers = [] if faults or decision.verdict == "worse" else relevance.generator(traffic)
    switches = switched_labels(traffic) if decision.verdict == "worse" or answers else []
    return decision, faults + floods + mix + answers + switches


def _difference(traffic: Traffic, metric: Metric) -> Difference:
    change, scored = traffic.changes[metric], ~np.isnan(traffic.scores(metric))
    overall, paired = _interval(change.overall), change.paired.clusters > 1
    return Difference(
        difference=overall.difference,
        low=overall.low,
        high=overall.high,
        before=change.before,
        after=change.after,
        events_before=int(scored[traffic.before].sum()),
        events_after=int(scored[traffic.after].sum()),
        retrieval=_interval(change.paired) if paired else None,
        questions=_interval(change.overall - change.paired) if paired else None,
    )


def _interval(estimate: Estimate) -> Interval:
    # Adding 0 turns -0.0 into 0.0.
    return Interval(*(round(each, DIGITS) + 0.0 for each in (estimate.value, *estimate.interval)))


def _losses(traffic: Traffic) -> list[Example]:
    """By each question's mean. Its best retrieval before is shown beside its worst one after."""
    if not traffic.lead:
        return []
    scores = traffic.scores(traffic.lead)
    means = [traffic.question_means(scores, side) for side in (traffic.before, traffic.after)]
    loss = means[0] - means[1]
    order = np.lexsort((scores, -loss))
    order = order[(loss[order] >= LEAST_LOSS) & ~np.isnan(scores[order])]
    rows = traffic.rows
    best = {rows[index].question: rows[index] for index in order[traffic.before[order]]}
    worst = (rows[index] for index in order[traffic.after[order]])
    return [
        Example(row.excerpt, best[row.question].excerpt)
        for row in take(LOSSES, unique_everseen(worst, key=lambda row: row.question))
    ]
