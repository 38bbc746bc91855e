"""Why a pipeline changed.

One fault leaves several marks: shorter chunks are also new chunks, and less relevant ones. So the
causes are tried from the most specific to the least, and a vague one only if no other was found.
"""

from msgspec.structs import replace

from ragmeter.analysis.causes import relevance
from ragmeter.analysis.causes.documents import missing_documents
from ragmeter.analysis.causes.segments import worst_segment
from ragmeter.analysis.causes.shape import shape_causes
from ragmeter.analysis.report import Cause, Verdict
from ragmeter.analysis.traffic import Traffic

MAX_SEGMENTS = 3


def segment_causes(traffic: Traffic) -> tuple[list[Cause], Traffic]:
    """Each segment that carries a drop with what went wrong in it, and the rest of the traffic."""
    causes = []
    for _ in range(MAX_SEGMENTS):
        if not (found := worst_segment(traffic)):
            break
        cause, segment = found
        own = traffic.only(segment.events | (traffic.before & segment.new))
        reasons = retrieval_causes(own, "worse") if cause.harmful else relevance.generator(own)
        causes.append(cause)
        causes += [
            replace(
                each,
                summary=f"In that segment: {each.summary}",
                label=cause.label,
                value=cause.value,
            )
            for each in reasons[:1]
        ]
        traffic = traffic.only(~segment.events)
    return causes, traffic


def retrieval_causes(traffic: Traffic, verdict: Verdict) -> list[Cause]:
    """`verdict` is what the means alone say."""
    causes = shape_causes(traffic)
    if verdict == "better":
        return causes
    if not any(cause.kind == "chunk_length" for cause in causes):  # or all the old ones are gone
        causes += missing_documents(traffic)
    causes = causes or relevance.ranking(traffic)
    return causes or (relevance.unrelated_chunks(traffic) if verdict == "worse" else [])
