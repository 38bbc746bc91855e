"""Chunks that used to be retrieved, and that the index seems to have lost.

A broken retriever also stops returning some chunks. The difference is in the others: after a loss
they are retrieved as before, while a broken retriever disturbs them too.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from ragmeter.analysis.causes.evidence import SUPPORTING, chunk_of, examples, quoted
from ragmeter.analysis.report import Cause
from ragmeter.analysis.sample import Row
from ragmeter.analysis.traffic import MOSTLY, Pair, Traffic

# A chunk is established if it was retrieved so often that its absence has at most this chance.
ABSENCE_CHANCE = 0.002
# One that is still retrieved has faded if its rate fell to this part.
FADED = 1 / 3
LEAST_SHARE = 0.02
LEAST_CHUNKS, LEAST_PAIRS = 3, 5
CHUNKS_LISTED = 10


def missing_documents(traffic: Traffic) -> list[Cause]:
    before, after = _uses(traffic.rows_before), _uses(traffic.rows_after)
    gone = _gone_from_traffic(traffic, before, after) or _gone_from_pairs(traffic, set(after))
    if not gone:
        return []
    ranked = [key for key, _ in before.most_common() if key in gone]
    chunks = [chunk_of(key, traffic.rows_before) for key in ranked[:CHUNKS_LISTED]]
    hit = [row for row in traffic.rows_before if not gone.isdisjoint(row.chunks)]
    summary = (
        f"At least {len(gone):,} chunks, which were in {len(hit) / len(traffic.rows_before):.0%} "
        "of the retrievals, are never retrieved now, "
        f"such as {quoted(chunks[0].id or chunks[0].text)}."
    )
    asked = {row.question for row in hit}
    shown = examples(traffic, (row for row in traffic.rows_after if row.question in asked))
    harmful = any(change.z <= -SUPPORTING for change in traffic.changes.values())
    return [Cause("missing_documents", summary, shown, harmful, chunks=chunks)]


def _uses(rows: Sequence[Row]) -> Counter[int]:
    """How often each chunk was retrieved, counting a question or a conversation once."""
    questions, conversations = defaultdict(set), defaultdict(set)
    for row in rows:
        for key in row.chunks:
            questions[key].add(row.question)
            conversations[key].add(row.conversation or row.question)
    return Counter(
        {key: min(len(each), len(conversations[key])) for key, each in questions.items()}
    )


def _gone_from_traffic(traffic: Traffic, before: Counter[int], after: Counter[int]) -> set[int]:
    if not before or not after:
        return set()
    ratio = after.total() / before.total()
    often = math.log(1 / ABSENCE_CHANCE) / math.log1p(ratio)
    established = {key: uses for key, uses in before.items() if uses >= often}
    gone = {key for key in established if key not in after}
    faded = [key for key, uses in established.items() if 0 < after[key] < FADED * ratio * uses]
    share = sum(established[key] for key in gone) / max(1, sum(established.values()))
    enough = len(gone) >= max(LEAST_CHUNKS, len(faded)) and LEAST_SHARE <= share <= MOSTLY
    # Chunks also go out of use when nobody asks for them any more.
    unasked = traffic.retriever_held and all(
        gone.isdisjoint(pair.before.chunks) for pair in traffic.changed_pairs
    )
    return gone if enough and not unasked else set()


def _gone_from_pairs(traffic: Traffic, present: set[int]) -> set[int]:
    """Needs no chunk to be frequent, and so also serves a golden set or a large index."""
    gaps = [pair for pair in traffic.changed_pairs if _lost_a_higher_chunk(pair)]
    losses = [pair for pair in gaps if _closed_ranks(pair, present)]
    if len(losses) < max(LEAST_PAIRS, len(gaps) * 2 / 3):
        return set()
    return {key for pair in traffic.changed_pairs for key in pair.before.chunks} - present


def _lost_a_higher_chunk(pair: Pair) -> bool:
    """Whether a chunk left from above one that stayed. The last ranks change for any reason."""
    stayed = [key in pair.after.chunks for key in pair.before.chunks]
    return stayed != sorted(stayed, reverse=True)


def _closed_ranks(pair: Pair, present: set[int]) -> bool:
    """Whether exactly the chunks that still exist moved up, in their order."""
    remaining = tuple(key for key in pair.before.chunks if key in present)
    return pair.after.chunks[: len(remaining)] == remaining
