"""Runs the cheap scorers. No I/O happens here."""

from collections.abc import Collection, Sequence

from ragmeter.metrics import registry
from ragmeter.metrics.golden.questions import GoldenSet
from ragmeter.metrics.scorer import CheapScorer
from ragmeter.metrics.text.declining import Declining
from ragmeter.metrics.text.reasoning import without_reasoning
from ragmeter.model.event import Event
from ragmeter.model.metric import Metric
from ragmeter.model.result import Result, Scored
from ragmeter.settings import Settings
from ragmeter.settings.hooks import Hooks


class CheapScoring:
    """Gives each event every cheap metric that is asked for. Several threads may use it at once."""

    def __init__(self, settings: Settings, hooks: Hooks, asked: Collection[Metric]) -> None:
        self.golden_set = GoldenSet()
        self._top_k = settings.scoring.top_k
        patterns = settings.scoring.declining_patterns
        self._declines = Declining(None if patterns is None else [p.pattern for p in patterns])
        self._scorers = [
            (scorer(settings, hooks), [(m, settings.scoring.pass_marks(m)) for m in metrics])
            for scorer in registry.scorers()
            if issubclass(scorer, CheapScorer)
            and (metrics := [metric for metric in scorer.metrics if metric in asked])
        ]

    def score(self, events: Sequence[Event]) -> list[Scored]:
        """Also changes each event, for every later reader.

        It is cut to `top_k`, completed from the golden set, and rid of reasoning in its response.
        """
        scored = [(event, self._prepare(event)) for event in events]
        retrievals = [pair for pair in scored if pair[1].kind == "scored"]
        rated = [pair for pair in scored if pair[0].feedback is not None or pair[0].bad_feedback]
        for scorer, metrics in self._scorers:
            due = rated if metrics[0][0].side == "user" else retrievals
            obstacles = [metrics[0][0].obstacle(event) for event, _ in due]
            allowed = [event for (event, _), skip in zip(due, obstacles, strict=True) if not skip]
            found = iter(scorer.verdicts(allowed) if allowed else ())
            for (event, result), obstacle in zip(due, obstacles, strict=True):
                verdicts = obstacle or next(found)
                for metric, pass_marks in metrics:
                    metric.record(result, event, verdicts, pass_marks[event.pipeline])
        for event in events:
            event.respelled_contexts = None
        return scored

    def _prepare(self, event: Event) -> Result:
        if self._top_k:
            for ranking in (
                event.retrieved_contexts,
                event.retrieved_context_ids,
                event.retrieved_scores,
            ):
                if ranking:
                    del ranking[self._top_k :]
        if self.golden_set:
            self.golden_set.complete(event)
        if event.response:
            event.response = without_reasoning(event.response)
        return Result(
            event_id=event.event_id,
            pipeline=event.pipeline,
            kind="feedback" if event.feedback_only else "scored",
            scores={},
            skipped={},
            source=event.source,
            trace_id=event.trace.trace_id if event.trace else None,
            chunk_ids=event.retrieved_context_ids,
            declined=self._declines(event.response) if event.response else None,
        )
