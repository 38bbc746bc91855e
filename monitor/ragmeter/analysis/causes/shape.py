"""Causes that show in the chunks themselves, whatever their relevance."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ragmeter.analysis.causes.evidence import CLEAR, chunk_of, examples, quoted
from ragmeter.analysis.report import Cause
from ragmeter.analysis.sample import Row
from ragmeter.analysis.traffic import Change, Traffic

# The least rise that matters in a share, and the least change in a size as a part of itself.
DUPLICATES_RISE, EMPTY_RISE, DOMINANT_RISE = 0.05, 0.02, 0.1
COUNT_PART, LENGTH_PART = 0.15, 0.2
DOMINANT_FACTOR = 3


def shape_causes(traffic: Traffic) -> list[Cause]:
    finders = (_duplicates, _dominant_chunk, _chunk_count, _chunk_length)
    return [cause for find in finders for cause in find(traffic)]


def _change(traffic: Traffic, measure: str) -> Change:
    return traffic.change(traffic.column(lambda row: row.shape.get(measure)))


def _duplicates(traffic: Traffic) -> Iterator[Cause]:
    share = _change(traffic, "duplicate_share")
    if share.z >= CLEAR and share.overall.value >= DUPLICATES_RISE:
        summary = (
            f"{share.after:.0%} of the chunks repeat another chunk of the same retrieval, "
            f"up from {share.before:.0%}."
        )
        rows = (row for row in traffic.rows_after if row.shape.get("duplicate_share"))
        yield Cause("duplicates", summary, examples(traffic, rows), harmful=True)


def _dominant_chunk(traffic: Traffic) -> Iterator[Cause]:
    before, after = _reach(traffic.rows_before), _reach(traffic.rows_after)
    rises = {key: share - before.get(key, 0) for key, share in after.items()}
    key = max(rises, key=rises.__getitem__, default=0)
    # One that took the place of an equally common chunk, as after an edit, is nothing new.
    replaced = max((share for old, share in before.items() if old not in after), default=0)
    # With more chunks in a retrieval, every chunk reaches more questions.
    growth = max(1, sum(after.values()) / (sum(before.values()) or 1))
    earlier = growth * max(replaced, before.get(key, 0))
    if after.get(key, 0) < max(earlier + DOMINANT_RISE, DOMINANT_FACTOR * earlier):
        return
    if traffic.retriever_held:  # then it is what users ask that has narrowed
        return
    if traffic.change(traffic.column(lambda row: key in row.chunks)).z >= CLEAR:
        rows = [row for row in traffic.rows_after if key in row.chunks]
        chunk = chunk_of(key, rows)
        summary = (
            f"One chunk, {quoted(chunk.text or chunk.id)}, is retrieved for {after[key]:.0%} of "
            f"the distinct questions, up from {before.get(key, 0):.0%}."
        )
        yield Cause("dominant_chunk", summary, examples(traffic, rows), True, chunks=[chunk])


def _reach(rows: Sequence[Row]) -> dict[int, float]:
    """For each chunk, the share of the distinct questions that get it."""
    distinct = {row.question: row for row in rows}.values()
    counts = Counter(key for row in distinct for key in dict.fromkeys(row.chunks))
    return {key: count / len(distinct) for key, count in counts.items()}


def _chunk_count(traffic: Traffic) -> Iterator[Cause]:
    empty = traffic.change(traffic.column(lambda row: not row.chunks))
    count = _change(traffic, "chunk_count")
    if empty.z >= CLEAR and empty.overall.value >= EMPTY_RISE:
        summary = f"{empty.after:.0%} of the retrievals find nothing, up from {empty.before:.0%}."
        rows = [row for row in traffic.rows_after if not row.chunks]
        yield Cause("chunk_count", summary, examples(traffic, rows), not traffic.retriever_held)
    elif _resized(count, COUNT_PART):
        summary = (
            f"A retrieval has {count.after:.1f} chunks on average, and had {count.before:.1f}."
        )
        yield Cause("chunk_count", summary, examples(traffic, traffic.rows_after))


def _chunk_length(traffic: Traffic) -> Iterator[Cause]:
    length = _change(traffic, "chunk_length")
    if _resized(length, LENGTH_PART) and not traffic.retriever_held:
        summary = (
            f"A chunk has {length.after:,.0f} characters on average, and had {length.before:,.0f}."
        )
        yield Cause("chunk_length", summary, examples(traffic, traffic.rows_after))


def _resized(size: Change, part: float) -> bool:
    return abs(size.z) >= CLEAR and abs(size.overall.value) >= part * size.before
