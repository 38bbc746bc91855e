"""Names the way in which a score is made, so that only like is compared with like."""

import hashlib

from ragmeter import metrics
from ragmeter.judge import prompt
from ragmeter.metrics import MetricName
from ragmeter.scoring import overlap
from ragmeter.settings import Settings


def method_of(settings: Settings, metric: MetricName, pipeline: str) -> str:
    """A change here gives every user a new baseline."""
    scoring, judge = settings.scoring, settings.judge
    own = scoring.pipelines.get(pipeline)
    parts: list[object] = [metric, scoring.top_k, own.baseline if own else ""]
    if metric == metrics.STRING_AP:
        parts += [scoring.similarity.distance, scoring.similarity.threshold]
    elif metric == metrics.OVERLAP:
        parts += [overlap.VERSION]
    elif metric in metrics.JUDGED:
        parts += [judge.model, prompt.instructions(judge), judge.chunks_per_call]
        parts += [pattern.pattern for pattern in judge.redact]
        # The combined estimate leans on the overlap score.
        parts += [overlap.VERSION, metrics.OVERLAP in (scoring.metrics or metrics.ALL)]
        # These decide which events the metric covers.
        parts += [sorted(judge.labels.items()), metric in (scoring.metrics or ())]
    return hashlib.blake2b(repr(parts).encode(), digest_size=4).hexdigest()
