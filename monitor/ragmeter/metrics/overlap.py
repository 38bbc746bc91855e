"""Which chunks a response draws on, told from their shared wording alone. See docs/metrics.md."""

from collections.abc import Sequence

from stringzilla import Str

from ragmeter.metrics.scorer import CheapScorer
from ragmeter.metrics.text.ngrams import SHORTEST, similarities
from ragmeter.metrics.text.passages import passages_of, respell_all, turn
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


class OverlapScorer(CheapScorer):
    metrics = (OVERLAP,)

    @classmethod
    def baseline(cls, settings: Settings, metric: Metric) -> list[object]:
        return [VERSION]

    def verdicts(self, events: Sequence[Event]) -> list[Verdicts | Skip]:
        with turn():
            return list(map(_of_event, events))


def _of_event(event: Event) -> Verdicts | Skip:
    if not (chunks := event.retrieved_contexts):
        return []
    found = verdicts(event.response or "", chunks, event.user_input, passages_of(event))
    return found or "nothing_to_match"


def verdicts(
    response: str, chunks: Sequence[str], question: str | None, passages: list[bytes] | None = None
) -> list[float] | None:
    """For each chunk, the chance that the response draws on it; None if it has nothing to match.

    `passages` are the chunks respelled without spaces, if the caller has them.
    """
    answer = respell(response).strip()
    if not answer:
        return None
    passages, unspaced = passages or respell_all(chunks), answer.translate(None, SPACE)
    if len(answer) <= LONGEST_QUOTE:
        # Spaces tell where words end. Only chunks that have the answer's letters need them.
        sources = [
            _quoting(chunk, answer) if unspaced in Str(passage) else None
            for chunk, passage in zip(chunks, passages, strict=True)
        ]
        count = len(sources) - sources.count(None)
        if question and count > 1:
            return _weigh_by_question(sources, question)
        if count:
            return [float(source is not None) for source in sources]
    nearness = similarities(unspaced, passages)
    odds = [(similarity / MIDPOINT) ** STEEPNESS for similarity in nearness]
    return [round(1000 * each / (1 + each)) / 1000 for each in odds]


def _quoting(chunk: str, answer: bytes) -> bytes | None:
    """The chunk respelled, if it holds the answer as whole words."""
    text = respell(chunk)
    return text if contains_whole(text, answer) else None


def _weigh_by_question(sources: list[bytes | None], question: str) -> list[float]:
    """A short answer can turn up by chance. Its likeliest source has most of the question too."""
    asked = respell(question).strip()[-_LONGEST_QUESTION:]
    starts = range(0, len(asked) - SHORTEST + 1, SHORTEST)
    pieces = [asked[start : start + SHORTEST] for start in starts]
    support = [1 + sum(piece in source for piece in pieces) if source else 0 for source in sources]
    best = max(support)
    return [round((each / best) ** _QUESTION_POWER, 3) for each in support]
