import json

import pytest

from benchmarks.peer import SHARED_METRICS, ragas
from ragmeter import Meter
from ragmeter.metrics.similarity import DISTANCES
from tests.corpora import make_events


@pytest.mark.long
@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("options", [(), ("--rechunk",)], ids=["whole", "rechunked"])
@pytest.mark.parametrize("corpus", ["mtrag", "xquad-en", "xquad-de", "xquad-zh"])
def test_scores_equal_those_of_ragas(corpus, options, distance):
    lines = make_events(corpus, 2_000, *options)
    results = Meter(SHARED_METRICS, similarity=distance).score_many(map(json.loads, lines))
    for result, theirs in zip(results, ragas(lines, option=distance)["scores"], strict=True):
        ours = {metric: score.value for metric, score in result.scores.items()}
        assert ours == pytest.approx(theirs, abs=1e-9, rel=0)
