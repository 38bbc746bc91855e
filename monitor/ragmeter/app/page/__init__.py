"""A comparison as one HTML page, with no script and nothing to load."""

from collections.abc import Sequence

import jinja2

from ragmeter.analysis.compare import Finding
from ragmeter.analysis.excerpt import Chunk, Excerpt
from ragmeter.app.page import charts
from ragmeter.app.terminal.retrieval import moment
from ragmeter.app.terminal.text import plain

TITLES = {
    "segment": "A label",
    "duplicates": "Duplicate chunks",
    "dominant_chunk": "One chunk is everywhere",
    "chunk_count": "The number of chunks",
    "chunk_length": "The length of chunks",
    "missing_documents": "Missing documents",
    "ranking": "A worse order",
    "unrelated_chunks": "Unrelated chunks",
    "repeated_question": "One repeated question",
    "question_mix": "New questions",
    "generator": "Changed answers",
}
HEADLINES = {
    "worse": "Retrieval got worse",
    "better": "Retrieval got better",
    "same": "Retrieval is as good as before",
    "unclear": "It is unclear whether retrieval changed",
}


def page_of(findings: Sequence[Finding]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.filters["moment"] = moment
    environment.tests["among"] = _is_among
    template = environment.get_template("page.html")
    return template.render(findings=findings, charts=charts, titles=TITLES, headlines=HEADLINES)


def _visible(value: object) -> object:
    """Control characters, such as those that reverse the text after them, are spelled out."""
    return value if hasattr(value, "__html__") else plain(value)


def _is_among(chunk: Chunk, excerpt: Excerpt) -> bool:
    return any(_same(chunk, other) for other in excerpt.chunks)


def _same(chunk: Chunk, other: Chunk) -> bool:
    return chunk.text == other.text if chunk.text and other.text else chunk.id == other.id
