"""How often `compare` names the cause that `make_incident` planted.

python -m benchmarks.causes [--worlds 101-110] [--corpora mtrag,xquad-en] [--no-reranker]
"""

import argparse
import sys
import time
from collections import defaultdict
from functools import cache

from benchmarks.incidents import incident
from ragmeter.analysis.compare import compare, suite_for
from ragmeter.analysis.sample import Sample
from ragmeter.decode.events import to_event
from ragmeter.model.event import Position
from ragmeter.settings import Settings

EXPECTED = {
    "wrong_embedding": "unrelated_chunks",
    "half_index": "missing_documents",
    "topic_missing": "missing_documents",
    "no_reranker": "ranking",
    "boilerplate": "dominant_chunk",
    "duplicates": "duplicates",
    "short_chunks": "chunk_length",
    "tenant": "segment",
    "canary": "segment",
    "bot": "repeated_question",
    "mix": "question_mix",
    "generator": "generator",
    "none": None,
    "better": None,
}


@cache
def suite(reranker):
    return suite_for(Settings(), sampled=reranker)


def side(corpus, change, world, seed, count, reranker):
    events, planted = incident(corpus, change, world, seed, count)
    sample = Sample(suite(reranker))
    sample.add(to_event(event, Position(row=row)) for row, event in enumerate(events))
    sample.complete()
    return sample, planted


def is_right(report, change, planted):
    if not EXPECTED[change]:
        return not report.causes and report.verdict != "worse"
    first = report.causes[0] if report.causes else None
    named = {first.label: first.value} if first and first.label else {}
    return bool(first) and first.kind == EXPECTED[change] and named == planted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", default="101-110")
    parser.add_argument("--corpora", default="mtrag,xquad-en")
    parser.add_argument("--changes", default=",".join(EXPECTED))
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--reranker", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    how = arguments.count, arguments.reranker
    first, last = map(int, arguments.worlds.split("-"))
    runs = defaultdict(list)
    for world in range(first, last + 1):
        for corpus in arguments.corpora.split(","):
            before, _ = side(corpus, "none", world, 2 * world, *how)
            for change in arguments.changes.split(","):
                after, planted = side(corpus, change, world, 2 * world + 1, *how)
                start = time.process_time()
                [(_, report, _)] = compare(before, after)
                right = is_right(report, change, planted)
                runs[change, corpus].append((right, report.verdict))
                kinds, seconds = [c.kind for c in report.causes], time.process_time() - start
                facts = corpus, world, change, right, report.verdict, kinds, f"{seconds:.1f} s"
                print(*facts, file=sys.stderr, flush=True)
    print("| Change | Corpus | Right | Verdicts |\n|---|---|---|---|")
    for (change, corpus), found in sorted(runs.items()):
        rights, verdicts = zip(*found, strict=True)
        counts = ", ".join(f"{verdicts.count(each)} {each}" for each in sorted(set(verdicts)))
        print(f"| {change} | {corpus} | {sum(rights)} of {len(rights)} | {counts} |")


if __name__ == "__main__":
    main()
