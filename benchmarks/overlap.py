"""Fits the overlap curve on half of MTRAG's questions, and times the scorer.

Run as `python -m benchmarks.overlap`. It needs the labelled data of tests/corpora.py. Its
responses were written from the labelled passages, so accuracy is measured in signals.py instead.
"""

import json
import re
import time
import zlib
from typing import NamedTuple

import numpy as np

from ragmeter.metrics import overlap
from ragmeter.metrics.text import ngrams
from ragmeter.metrics.text.spelling import respell
from ragmeter.model.ranking import average_precision
from tests.corpora import make_events

CORPORA = ("mtrag", "xquad-en", "xquad-de", "xquad-zh")
NOISES = (0.1, 0.5)


class Case(NamedTuple):
    response: str
    chunks: list[str]
    question: str
    labels: list[int]

    @property
    def held_out(self):
        # The mark at the end differs between events that ask the same question.
        return zlib.crc32(re.sub(r" \[[\d.]+\]$", "", self.question).encode()) % 2 == 1

    def verdicts(self):
        return overlap.verdicts(self.response, self.chunks, self.question)


def load(corpus, noise, count):
    return [
        Case(
            event["response"],
            event["retrieved_contexts"],
            event["user_input"],
            [int(key in event["reference_context_ids"]) for key in event["retrieved_context_ids"]],
        )
        for event in map(json.loads, make_events(corpus, count, f"--noise={noise}"))
    ]


def fit(cases):
    """The midpoint and steepness, by logistic regression of the labels on the log similarity."""
    pairs = []
    for case in cases:
        if len(respell(case.response)) > overlap.LONGEST_QUOTE:
            answer, *passages = (respell(t, spaces=False) for t in [case.response, *case.chunks])
            pairs += zip(ngrams.similarities(answer, passages), case.labels, strict=True)
    similarity, labels = np.array([pair for pair in pairs if pair[0]]).T
    features = np.column_stack([np.ones_like(similarity), np.log(similarity)])
    weights = np.zeros(2)
    for _ in range(20):
        chances = 1 / (1 + np.exp(-features @ weights))
        curvature = features.T * chances * (1 - chances) @ features
        weights += np.linalg.solve(curvature, features.T @ (labels - chances))
    return np.exp(-weights[0] / weights[1]), weights[1]


def microseconds(cases, runs=7):
    """The CPU time of an event's verdicts and their AP, in the quickest of several runs."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        for case in cases:
            average_precision(case.verdicts() or [])
        times.append(time.process_time() - start)
    return min(times) / len(cases) * 1e6


def print_growth(cases):
    responses = " ".join(dict.fromkeys(case.response for case in cases))
    text = " ".join(chunk for case in cases for chunk in case.chunks)
    print("\nresponse  chunks of 20,000  ns per character")
    for length, count in (500, 2), (5_000, 20), (50_000, 200):
        chunks = [text[20_000 * rank :][:20_000] for rank in range(count)]
        cost = microseconds([Case(responses[:length], chunks, "", [])])
        print(f"{length:8}  {count:16}  {1000 * cost / (length + 20_000 * count):16.1f}")


def main():
    streams = {(corpus, noise): load(corpus, noise, 6000) for corpus in CORPORA for noise in NOISES}
    training = [case for noise in NOISES for case in streams["mtrag", noise] if not case.held_out]
    print("fitted midpoint {:.3f}, steepness {:.1f}".format(*fit(training)))
    print(f"in use midpoint {overlap.MIDPOINT:.3f}, steepness {overlap.STEEPNESS:.1f}")
    print("\ncorpus    noise  µs per event")
    for (corpus, noise), cases in streams.items():
        print(f"{corpus:8}  {noise:5}  {microseconds(cases[:1000]):12.0f}")
    print_growth(streams["mtrag", NOISES[0]])


if __name__ == "__main__":
    main()
