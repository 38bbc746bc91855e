"""What the question-side metrics see in labelled data."""

import pytest

from benchmarks import signals
from ragmeter.reranker.encoder import CrossEncoder
from ragmeter.reranker.fetch import fetch

MULTILINGUAL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"


def test_real_misses_score_lower_than_hits(reranker_model):
    events = signals.held_out_answers()
    lexical, *_ = signals.separation(signals.by_words, events)
    reranked, *_ = signals.separation(signals.by_model(CrossEncoder(reranker_model)), events)
    assert reranked > 0.68
    assert lexical > 0.6


@pytest.mark.long
@pytest.mark.parametrize(
    ("corpus", "count", "model"),
    [
        ("mtrag", 1000, signals.DEFAULT_MODEL),
        ("xquad-en", 1000, signals.DEFAULT_MODEL),
        ("xquad-de", 150, MULTILINGUAL),
        ("xquad-zh", 150, MULTILINGUAL),
    ],
)
def test_faults_of_retrieval_show_and_a_new_generator_does_not(tmp_path, corpus, count, model):
    scorers = [signals.by_words, signals.by_model(CrossEncoder(fetch(model, tmp_path)))]
    moves = {
        name: (means, errors) for name, means, errors in signals.changes(scorers, corpus, count)
    }
    for fault in signals.FAULTS:
        means, errors = moves[fault]
        assert all(means < -3 * errors), fault
    means, errors = moves["generator"]
    assert all(abs(means) < 3 * errors)
