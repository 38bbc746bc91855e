"""What each signal sees without references, where the answers depend on what was retrieved.

Usage: python -m benchmarks.signals answers [MODEL]...
       python -m benchmarks.signals faults CORPUS [EVENTS [MODEL]]
       python -m benchmarks.signals places [MODEL]
"""

import json
import random
import sys
import time
import zlib

import numpy as np

from ragmeter.metrics import overlap
from ragmeter.metrics.text.declining import Declining
from ragmeter.metrics.text.passages import respell_all
from ragmeter.metrics.text.terms import shares
from ragmeter.model.ranking import average_precision
from ragmeter.reranker.encoder import CrossEncoder
from ragmeter.reranker.fetch import fetch
from ragmeter.settings.reranker import RerankerSettings
from tests.corpora import make_events, shared

DEFAULT_MODEL = RerankerSettings().model
FAULTS = ("wrong_embedding", "half_index", "topic_missing", "no_reranker", "boilerplate")
# Every choice was made on world 1 and seed 1.
WORLD, SEED = 7, 7


def score(verdicts):
    return average_precision(verdicts) if isinstance(verdicts, list) else np.nan


def by_overlap(event):
    texts = event["response"], event["retrieved_contexts"], event["user_input"]
    return score(overlap.verdicts(*texts))


def by_words(event):
    return score(shares(event["user_input"], respell_all(event["retrieved_contexts"])))


def by_model(encoder):
    return lambda event: score(encoder.verdicts(event["user_input"], event["retrieved_contexts"]))


def by_labels(event):
    gold = event["reference_context_ids"]
    return average_precision([key in gold for key in event["retrieved_context_ids"]])


def held_out_answers():
    """Half of the conversations, less the questions that the generated streams ask too."""
    streams = map(json.loads, make_events("mtrag", 10_000, "--repeats", "--k=1"))
    seen = {event["user_input"].strip() for event in streams}
    events = map(json.loads, shared("data/mtrag/answered.jsonl").read_bytes().splitlines())
    return [
        event
        for event in events
        if zlib.crc32(event["question_id"].partition("<")[0].encode()) % 2
        and event["user_input"].strip() not in seen
    ]


def separation(signal, events):
    """The AUC, the mean on hits and on misses, and the gain."""
    truths = np.array([average_precision(event["relevant"]) for event in events])
    scores = np.array(list(map(signal, events)), float)
    scores, truths = scores[~np.isnan(scores)], truths[~np.isnan(scores)]
    hits, misses = scores[truths > 0], scores[truths == 0]
    auc = (1 + np.sign(hits[:, None] - misses).mean()) / 2
    return auc, hits.mean(), misses.mean(), 1 / (1 - np.corrcoef(scores, truths)[0, 1] ** 2)


def answers(*models):
    events, declines = held_out_answers(), Declining()
    signals = {"overlap": by_overlap, "lexical": by_words}
    signals["answered"] = lambda event: not declines(event["response"])
    signals |= {name: by_model(CrossEncoder(fetch(name))) for name in models or [DEFAULT_MODEL]}
    print(f"{len(events)} events, {sum(not any(event['relevant']) for event in events)} misses")
    print("| Signal | AUC | Hits | Misses | Gain | CPU ms per event |")
    for name, signal in signals.items():
        start = time.process_time()
        figures = " | ".join(f"{figure:.2f}" for figure in separation(signal, events))
        cost = 1000 * (time.process_time() - start) / len(events)
        print(f"| {name} | {figures} | {cost:.2f} |", flush=True)


def incident(corpus, change, count):
    options = [change, f"--world={WORLD}", f"--seed={SEED}", "--references"]
    return list(map(json.loads, make_events(corpus, count, *options, generator="make_incident")))


def mean_and_error(scores, events):
    """For each column. The events of a conversation count as one observation."""
    _, conversation = np.unique([event["session_id"] for event in events], return_inverse=True)
    means = np.nanmean(scores, axis=0)
    totals = [np.bincount(conversation, column) for column in np.nan_to_num(scores - means).T]
    return means, np.linalg.norm(totals, axis=1) / len(events)


def changes(signals, corpus, count):
    """The healthy mean of each signal, then its move with each change, with standard errors."""

    def scored(change):
        events = incident(corpus, change, count)
        return np.array([[signal(event) for signal in signals] for event in events]), events

    before, healthy = scored("none")
    level, noise = mean_and_error(before, healthy)
    yield "none", level, noise
    for fault in FAULTS:  # these leave the questions as they are, so events pair up
        yield fault, *mean_and_error(scored(fault)[0] - before, healthy)
    new_level, new_noise = mean_and_error(*scored("generator"))
    yield "generator", new_level - level, np.hypot(noise, new_noise)


def faults(corpus, count=1000, model=DEFAULT_MODEL):
    signals = [by_labels, by_overlap, by_words, by_model(CrossEncoder(fetch(model)))]
    print(f"| {corpus} | Labels' AP | Overlap | Lexical | {model} |")
    for change, means, errors in changes(signals, corpus, int(count)):
        cells = (f"{mean:+.3f} ± {error:.3f}" for mean, error in zip(means, errors, strict=True))
        print(f"| {change} | {' | '.join(cells)} |", flush=True)


def places(model=DEFAULT_MODEL):
    """The mean verdict on a chunk of XQuAD paragraphs, by the place of the one that answers."""
    encoder, rng = CrossEncoder(fetch(model)), random.Random(SEED)
    articles = json.loads(shared("data/xquad/xquad.en.json").read_bytes())["data"]
    layouts = {layout: [] for layout in ("A", "Ax", "xA", "Axxxxxx", "xxxAxxx", "xxxxxxA", "x" * 7)}
    for article in articles:
        others = [p["context"] for a in articles if a is not article for p in a["paragraphs"]]
        for paragraph in article["paragraphs"][:2]:
            for layout, verdicts in layouts.items():
                parts = (paragraph["context"] if x == "A" else rng.choice(others) for x in layout)
                verdicts += encoder.verdicts(paragraph["qas"][0]["question"], [" ".join(parts)])
    for layout, verdicts in layouts.items():
        print(f"{layout:8} {np.mean(verdicts):.2f}")


if __name__ == "__main__":
    {"answers": answers, "faults": faults, "places": places}[sys.argv[1]](*sys.argv[2:])
