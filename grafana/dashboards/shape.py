"""The shape of the retrievals, and the answers that decline."""

from grafana_foundation_sdk.builders import timeseries
from grafana_foundation_sdk.builders.dashboard import Row

from grafana.dashboards.board import Board
from grafana.dashboards.chosen import BASELINE, of_pipeline
from grafana.dashboards.panels import colored, dashed, graph
from grafana.dashboards.promql import across

# The rules keep fewer windows for the shape than the dashboard offers.
WINDOW = "15m"
NO_TEXTS = "No events with the chunks' texts"
NO_CHUNKS = "No events with chunks"


def _measure(title: str, about: str, measure: str, *, unit: str, empty: str) -> timeseries.Panel:
    def mean(window: str) -> str:
        return across("max", of_pipeline("shape:mean", f'measure="{measure}"', window))

    queries = {"now": mean(f'window="{WINDOW}"'), "usual": mean(BASELINE)}
    about = f"{about} Over {WINDOW}, and what is usual over a week."
    panel = graph(title, about, queries, unit=unit, empty=empty, from_zero=measure != "top_score")
    panel.with_override(*colored(["now"], "blue")).with_override(*dashed("usual", "text"))
    return panel.axis_soft_max(0.1) if unit == "percentunit" else panel


def shape(board: Board) -> None:
    board.with_row(Row("Shape of the retrievals"))
    board.line(
        7,
        _measure(
            "Duplicate chunks",
            "The share of chunks that repeat, or nearly repeat, another in the same retrieval.",
            "duplicate_share",
            unit="percentunit",
            empty=NO_CHUNKS,
        ),
        _measure(
            "Most frequent chunk",
            "The share of distinct questions that get the single most frequent chunk.",
            "dominant_chunk_share",
            unit="percentunit",
            empty=NO_CHUNKS,
        ),
        _measure(
            "Answers that decline",
            "The share of answers that match `scoring.declining_patterns`.",
            "declined_share",
            unit="percentunit",
            empty="No events with a response",
        ),
    )
    board.line(
        7,
        _measure(
            "Chunks per event",
            "The mean number of chunks in a retrieval.",
            "chunk_count",
            unit="short",
            empty=NO_CHUNKS,
        ),
        _measure(
            "Chunk length",
            "The mean length of a chunk, in characters.",
            "chunk_length",
            unit="short",
            empty=NO_TEXTS,
        ),
        _measure(
            "Retriever's top score",
            "The mean of the retriever's own score for its first chunk, on its own scale.",
            "top_score",
            unit="none",
            empty="No events with retrieved_scores",
        ),
    )
