"""The files of a model, and where they are kept.

A folder holds a model either as the hub keeps it, or ready to run, with a manifest.
"""

import hashlib
from functools import cache
from pathlib import Path

import msgspec

CONFIG, TOKENIZER, CHECKPOINT = SOURCE_FILES = "config.json", "tokenizer.json", "model.safetensors"
GRAPH, WEIGHTS, MANIFEST = "graph.onnx", "graph.data", "ragmeter.json"


class ModelError(Exception):
    """The model cannot be fetched or used. The message is one line that says why."""

    @classmethod
    def damaged(cls, cause: Exception) -> "ModelError":
        return cls(f"the model's files are damaged or incomplete: {' '.join(str(cause).split())}")


class Manifest(msgspec.Struct, frozen=True):
    digest: str
    """Identifies the original weights and tokenizer, wherever they came from."""
    max_tokens: int
    scripts: frozenset[str]
    """The writing systems that the vocabulary covers."""


def locate(model: str | None) -> Path | None:
    """The folder that `reranker.model` stands for, or None if there is none yet."""
    if model is None:
        return None
    if (own := Path(model).expanduser()).is_dir():
        return own
    return fetched if is_ready(fetched := cached(model)) else None


def cached(name: str) -> Path:
    """Where `fetch-model` puts a model of the hub. It follows HF_HOME."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "ragmeter", name.replace("/", "--"))


def is_ready(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def manifest_of(folder: Path) -> Manifest:
    return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)


@cache
def digest_of(folder: Path) -> str:
    """As it was when first asked for, since a running monitor keeps the model that it loaded."""
    return manifest_of(folder).digest if is_ready(folder) else digest_of_source(folder)


def digest_of_source(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in (TOKENIZER, CHECKPOINT):
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
