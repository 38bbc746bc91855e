"""Which chunks a response draws on, told from their shared wording alone. See docs/metrics.md."""

import os
import threading
from collections.abc import Sequence
from functools import cache

from ragmeter.metrics.scorer import CheapScorer
from ragmeter.metrics.text.ngrams import SHORTEST, similarities
from ragmeter.metrics.text.spelling import SPACE, contains_whole, respell
from ragmeter.model.event import Event
from ragmeter.model.metric import Metric, Skip, Verdicts
from ragmeter.settings import Settings

OVERLAP = Metric(
    name="overlap_context_utilization",
    side="answer",
    needs=("retrieved_contexts", "response"),
    # Its level depends on how much the generator quotes.
    pass_mark=None,
    floor=None,
    sensitivity=0.3,
)

# Raise it whenever verdicts change, also through the spelling or the n-grams: it starts a new
# baseline.
VERSION = "1"

# The similarity that gives a verdict of 0.5, and the power at which the odds grow with it.
# Both are fitted by benchmarks/overlap.py.
MIDPOINT, STEEPNESS = 0.033, 2.5

# In respelled bytes.
LONGEST_QUOTE = 120
_LONGEST_QUESTION = 160

_QUESTION_POWER = 4


@cache
def _turn(process: int) -> threading.Lock:
    """Overlap makes many short NumPy calls. Threads that made them side by side would swap the
    interpreter lock at each one, and be slower than one thread. A fork needs a lock of its own.
    """
    return threading.Lock()


class OverlapScorer(CheapScorer):
    metrics = (OVERLAP,)

    @classmethod
    def baseline(cls, settings: Settings, metric: Metric) -> list[object]:
        return [VERSION]

    def verdicts(self, events: Sequence[Event]) -> list[Verdicts | Skip]:
        with _turn(os.getpid()):
            return list(map(_of_event, events))


def _of_event(event: Event) -> Verdicts | Skip:
    if not (chunks := event.retrieved_contexts):
        return []
    return verdicts(event.response or "", chunks, event.user_input) or "nothing_to_match"


def verdicts(response: str, chunks: Sequence[str], question: str | None) -> list[float] | None:
    """For each chunk, the chance that the response draws on it; None if it has nothing to match."""
    answer = respell(response).strip()
    if not answer:
        return None
    if len(answer) > LONGEST_QUOTE:
        passages = [respell(chunk, spaces=False) for chunk in chunks]
    else:
        passages = list(map(respell, chunks))
        sources = [answer in text and contains_whole(text, answer) for text in passages]
        if question and sources.count(True) > 1:
            return _weigh_by_question(sources, passages, question)
        if True in sources:
            return list(map(float, sources))
        passages = [text.translate(None, SPACE) for text in passages]
    nearness = similarities(answer.translate(None, SPACE), passages)
    odds = [(similarity / MIDPOINT) ** STEEPNESS for similarity in nearness]
    return [round(1000 * each / (1 + each)) / 1000 for each in odds]


def _weigh_by_question(sources: list[bool], passages: list[bytes], question: str) -> list[float]:
    """A short answer can turn up by chance. Its likeliest source has most of the question too."""
    asked = respell(question).strip()[-_LONGEST_QUESTION:]
    starts = range(0, len(asked) - SHORTEST + 1, SHORTEST)
    pieces = [asked[start : start + SHORTEST] for start in starts]
    support = [
        1 + sum(piece in passage for piece in pieces) if source else 0
        for source, passage in zip(sources, passages, strict=True)
    ]
    best = max(support)
    return [round((each / best) ** _QUESTION_POWER, 3) for each in support]
