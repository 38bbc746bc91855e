"""Building a model that is ready to run, from the files that the hub keeps."""

import random
import shutil
import stat

import numpy as np
import pytest

from ragmeter.reranker.encoder import TEMPERATURE, CrossEncoder
from ragmeter.reranker.fetch import fetch
from ragmeter.reranker.folder import ModelError
from tests.reranker.checkpoints import WORDS, Checkpoint


@pytest.fixture
def source(tmp_path):
    return Checkpoint("bert").save(tmp_path / "source")


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_the_graph_computes_what_the_architecture_defines(tmp_path, family):
    checkpoint, rng = Checkpoint(family), random.Random(0)
    encoder = CrossEncoder(checkpoint.save(tmp_path))
    pairs = [[" ".join(rng.choices(WORDS, k=k)) for k in (5, 1 + n)] for n in range(55)]
    logits = np.array([checkpoint.logit(*pair) for pair in pairs])
    expected = 1 / (1 + np.exp(-logits / TEMPERATURE))
    verdicts = [encoder.verdicts(question, [chunk])[0] for question, chunk in pairs]
    assert np.abs(expected - verdicts).mean() < 0.005 < expected.std() / 10


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_long_texts_stay_within_the_models_positions(tmp_path, family):
    encoder = CrossEncoder(Checkpoint(family).save(tmp_path))
    assert 0 < encoder.verdicts(" ".join(WORDS), [" ".join(WORDS * 3)])[0] < 1


def test_a_built_folder_stands_alone_and_others_may_read_it(source, tmp_path):
    before = CrossEncoder(source)
    built = fetch(str(source), tmp_path / "built")
    shutil.rmtree(source)
    after = CrossEncoder(fetch(str(built), tmp_path / "copy"))
    assert after.verdicts("ba", ["be bi"]) == before.verdicts("ba", ["be bi"])
    assert after.manifest == before.manifest
    assert all(file.stat().st_mode & stat.S_IROTH for file in built.iterdir())


def test_other_weights_have_another_digest(source, tmp_path):
    tuned = Checkpoint("bert")
    tuned.weights["classifier.bias"] += 1
    digests = {CrossEncoder(each).manifest.digest for each in (source, tuned.save(tmp_path / "b"))}
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"architectures": ["BertModel"]}, "is a BertModel; a reranker has to be"),
        ({"architectures": None}, "a reranker has to be"),
        ({"hidden_act": "relu"}, "hidden_act is relu"),
        ({"position_embedding_type": "relative_key"}, "only absolute is supported"),
        ({"num_hidden_layers": 3}, "damaged or incomplete"),
    ],
)
def test_a_model_that_would_compute_something_else_is_refused(tmp_path, config, message):
    checkpoint = Checkpoint("bert")
    checkpoint.config |= config
    with pytest.raises(ModelError, match=message):
        CrossEncoder(checkpoint.save(tmp_path))


def test_a_classifier_is_refused(tmp_path):
    checkpoint = Checkpoint("bert")
    checkpoint.weights["classifier.bias"] = np.zeros(3, np.float32)
    with pytest.raises(ModelError, match="several scores"):
        CrossEncoder(checkpoint.save(tmp_path))


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_source_leaves_the_earlier_model_whole(source, tmp_path, name):
    built = fetch(str(source), tmp_path / "built")
    files = {file: file.read_bytes() for file in built.iterdir()}
    (source / name).write_bytes((source / name).read_bytes()[:50])
    with pytest.raises(ModelError, match="damaged or incomplete"):
        fetch(str(source), built)
    (source / name).unlink()
    with pytest.raises(ModelError, match=f"lacks {name}"):
        fetch(str(source), built)
    assert {file: file.read_bytes() for file in built.iterdir()} == files


@pytest.mark.parametrize("name", ["graph.onnx", "graph.data", "tokenizer.json", "ragmeter.json"])
def test_a_damaged_built_folder_is_named_as_such(source, tmp_path, name):
    file = fetch(str(source), tmp_path / "built") / name
    file.write_bytes(file.read_bytes()[:20])
    with pytest.raises(ModelError, match="damaged or incomplete"):
        CrossEncoder(file.parent)
