"""Whether the reranker's model is there and loads."""

from typing import TYPE_CHECKING

from ragmeter.app.terminal.findings import Finding
from ragmeter.metrics.reranked import RERANKED, RerankedScorer
from ragmeter.reranker.folder import ModelError, locate
from ragmeter.settings import Settings

if TYPE_CHECKING:
    from ragmeter.reranker.encoder import CrossEncoder


def absent_model(settings: Settings) -> str | None:
    """One line on how to get the model, if it is wanted and not there."""
    if _wanted(settings) and (step := RerankedScorer.missing(settings)):
        return f"no model yet; {step} to get {settings.reranker.model}"
    return None


def check_reranker(settings: Settings) -> tuple[Finding, "CrossEncoder | None"]:
    if not _wanted(settings):
        return Finding("off", "reranker", "reranker.model or scoring.metrics leaves it out"), None
    if not (folder := locate(settings.reranker.model)):
        return Finding("warn", "reranker", absent_model(settings) or ""), None
    from ragmeter.reranker.encoder import CrossEncoder

    try:
        return Finding("ok", "reranker", f"{settings.reranker.model} loads"), CrossEncoder(folder)
    except ModelError as error:
        return Finding("FAIL", "reranker", f"{folder}: {error}"), None


def _wanted(settings: Settings) -> bool:
    listed = settings.scoring.metrics
    return settings.reranker.model is not None and (not listed or RERANKED.name in listed)
