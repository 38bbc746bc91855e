"""What the parts of the benchmark share."""

from functools import cache

import numpy as np

from benchmarks.alerts.incidents import answered
from benchmarks.alerts.pools import scored_answers
from ragmeter.model.ranking import average_precision, relevant_share
from ragmeter.rules.options import DAY, HOUR
from ragmeter_exporters.prometheus.metric_sums import FIRST_PREDICTOR, MEASURES
from ragmeter_exporters.prometheus.predictor import Predictor
from tests.rules.simulation import Pool


@cache
def labelled_precision():
    return np.array([average_precision(row["relevant"]) for row in answered()])


@cache
def judged_answers():
    """answered.jsonl for a judge that repeats the labels, with the product's guess at each score.

    An event is guessed before it is learned from, as in the monitor.
    """
    truth = {
        "score": labelled_precision(),
        "relevant_share": np.array([relevant_share(row["relevant"]) for row in answered()]),
    }
    guesses = {measure: np.zeros(len(answered())) for measure in truth}
    for measure, value_of in MEASURES.items():
        predictor, pool = Predictor(FIRST_PREDICTOR), scored_answers()
        for row in np.random.default_rng(0).permutation(len(pool)):
            _, result, reranked = pool[row]
            scores = {name: value_of(s) for name, s in (result.scores | reranked.scores).items()}
            guesses[measure][row] = predictor.guess(scores)
            predictor.learn(scores, truth[measure][row])
    return Pool(truth, guesses)


def crossings(breached):
    """The number of alerts in these minutes, where those less than an hour apart are one."""
    return np.sum(np.diff(np.flatnonzero(breached), prepend=-DAY) > HOUR)
