"""One metric's sums in one pipeline: over all events, and with repeats counting for less."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Generic, TypeVar

from ragmeter.model.metric import Metric
from ragmeter.model.ranking import relevant_share
from ragmeter.model.result import Score
from ragmeter_exporters.prometheus.families import Scrape
from ragmeter_exporters.prometheus.predictor import Predictor
from ragmeter_exporters.prometheus.sums import JudgedSums, ScoreSums

MEASURES: dict[str, Callable[[Score], float]] = {
    "score": lambda score: score.value,
    "relevant_share": lambda score: relevant_share(score.verdicts),
}
# What guesses a judged score until there are verdicts to choose by.
FIRST_PREDICTOR = "overlap_context_utilization"
# So that a probe at night does not choose the predictor.
LEAST_TO_LEARN_FROM = 0.1

Sums = TypeVar("Sums", ScoreSums, JudgedSums)


class Tally(Generic[Sums]):
    """The sums of all events are `full` + `repeats`, and the distinct ones `full` + `discounted`.

    So an event that counts in full, as most do, is added only once.
    """

    def __init__(self, kind: type[Sums]) -> None:
        self.full: Sums = kind()
        self.repeats: Sums = kind()
        self.discounted: Sums = kind()

    def parts(self, times: float) -> tuple[tuple[Sums, float], ...]:
        """Where an event that counts `times` is added, and how many times there."""
        return ((self.full, 1),) if times == 1 else ((self.repeats, 1), (self.discounted, times))

    def report(self, scrape: Scrape, family: str, guesses: bool, **labels: str) -> None:
        """Without `guesses`, it leaves out the terms that hold the guess f."""
        full = {term: n for term, n in asdict(self.full).items() if guesses or "f" not in term}
        for name, rest in (family, self.repeats), ("distinct_sums", self.discounted):
            terms = {term: total + getattr(rest, term) for term, total in full.items()}
            scrape.add_each(name, terms, "term", **labels)


def _measures(metric: Metric) -> list[str]:
    return list(MEASURES) if metric.ranked else ["score"]


class CheapSums:
    def __init__(self, metric: Metric) -> None:
        self._tallies = {measure: Tally(ScoreSums) for measure in _measures(metric)}

    def add(self, score: Score, times: float) -> None:
        for measure, tally in self._tallies.items():
            y = MEASURES[measure](score)
            if times == 1:
                tally.full.add(y)
            else:
                tally.repeats.add(y)
                tally.discounted.add(y, times)

    def report(self, scrape: Scrape, **labels: str) -> None:
        for measure, tally in self._tallies.items():
            tally.report(scrape, "score_sums", guesses=False, measure=measure, **labels)


class SampledSums:
    def __init__(self, metric: Metric, metrics: Mapping[str, Metric]) -> None:
        self._name = metric.name
        # Not those of its own scorer, which only the sampled events have.
        self._predicting = {
            n for n, other in metrics.items() if other.sampled_by != metric.sampled_by
        }
        self._tallies = {measure: Tally(JudgedSums) for measure in _measures(metric)}
        # The reranker gets no predictor: its sample is large, and it must check the other scores.
        guessed = [] if metric.sampled_by == "reranker" else self._tallies
        self._predictors = {measure: Predictor(FIRST_PREDICTOR) for measure in guessed}

    def add(self, scores: Mapping[str, Score], weight: float | None, times: float) -> None:
        """Takes all of an event's scores, and its weight in the sample if it has this metric's."""
        for measure, tally in self._tallies.items():
            value_of, f = MEASURES[measure], 0.0
            if predictor := self._predictors.get(measure):
                others = {name: value_of(scores[name]) for name in scores.keys() & self._predicting}
                f = predictor.guess(others)
            for sums, part in tally.parts(times):
                sums.add_eligible(f, False, part)
            if weight is not None:
                y = value_of(scores[self._name])
                for sums, part in tally.parts(times):
                    sums.add_judged(y, f, weight, part)
                if predictor and times > LEAST_TO_LEARN_FROM:
                    predictor.learn(others, y)

    def add_empty(self, times: float) -> None:
        for tally in self._tallies.values():
            for sums, part in tally.parts(times):
                sums.add_eligible(0, True, part)

    def report(self, scrape: Scrape, **labels: str) -> None:
        guesses = bool(self._predictors)
        for measure, tally in self._tallies.items():
            tally.report(scrape, "judged_sums", guesses, measure=measure, **labels)
