"""Turns a model as the hub keeps it into a folder that is ready to run."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import onnx
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from ragmeter.reranker import graph
from ragmeter.reranker.folder import (
    CHECKPOINT,
    CONFIG,
    GRAPH,
    MANIFEST,
    SOURCE_FILES,
    TOKENIZER,
    WEIGHTS,
    Manifest,
    ModelError,
    digest_of_source,
)
from ragmeter.reranker.reading import scripts_of

# Attention costs the square of this, and longer chunks are read in windows.
MAX_TOKENS = 512


def prepare(source: Path, target: Path) -> None:
    """Replaces the model in `target`. A failure leaves the earlier one whole."""
    if missing := [name for name in SOURCE_FILES if not (source / name).is_file()]:
        raise ModelError(f"the model lacks {' and '.join(missing)}")
    target.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target) as scratch:
        try:
            _write(source, Path(scratch))
        except (SafetensorError, KeyError, ValueError) as error:
            raise ModelError.damaged(error) from error
        for name in (WEIGHTS, GRAPH, TOKENIZER, MANIFEST):
            Path(scratch, name).replace(target / name)


def _write(source: Path, target: Path) -> None:
    config = json.loads((source / CONFIG).read_bytes())
    architecture = _architecture(config)
    with safe_open(source / CHECKPOINT, "np") as checkpoint:
        if len(checkpoint.get_tensor(f"{architecture.classifier}.bias")) != 1:
            raise ModelError("the model gives several scores for a pair; a reranker gives one")
        model = graph.build(architecture, config, checkpoint.get_tensor)
    # Weights in a file of their own are mapped into memory, and only the rows in use are read.
    onnx.save(model, target / GRAPH, save_as_external_data=True, location=WEIGHTS)
    shutil.copyfile(source / TOKENIZER, target / TOKENIZER)
    # onnx makes its file private, and an image is often built by one user and run by another.
    shutil.copymode(target / TOKENIZER, target / WEIGHTS)
    positions = config["max_position_embeddings"] - architecture.first_position
    manifest = Manifest(
        digest_of_source(source), min(MAX_TOKENS, positions), _scripts(source / TOKENIZER)
    )
    (target / MANIFEST).write_bytes(msgspec.json.encode(manifest, order="deterministic"))


def _architecture(config: dict[str, Any]) -> graph.Architecture:
    name = (config.get("architectures") or ["unnamed"])[0]
    if name not in graph.ARCHITECTURES:
        supported = " or ".join(graph.ARCHITECTURES)
        raise ModelError(f"the model is a {name}; a reranker has to be a {supported}")
    for key, supported in ("hidden_act", "gelu"), ("position_embedding_type", "absolute"):
        if config.get(key, supported) != supported:
            raise ModelError(f"the model's {key} is {config[key]}; only {supported} is supported")
    return graph.ARCHITECTURES[name]


def _scripts(tokenizer: Path) -> frozenset[str]:
    return scripts_of(Tokenizer.from_buffer(tokenizer.read_bytes()).get_vocab())
